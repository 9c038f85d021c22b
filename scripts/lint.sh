#!/usr/bin/env bash
# Checks the format of all code, and runs each language's linter. With --fix, formats it instead.
# Debian's clang-tidy cannot parse current CUDA, so .cu files rely on nvcc's warnings.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$ROOT"

# Other versions of clang's tools format and warn differently.
install_packages clang-format-14 clang-tidy-22 shellcheck shfmt black flake8 mypy
command -v npx >/dev/null || install_packages nodejs npm

files() {
  find include backend cuda bindings workloads tuning cli benchmarks examples scripts tests \
    \( -name target -o -name node_modules \) -prune -o -type f -regex ".*\.\($1\)" -print
}
mapfile -t cpp < <(files 'h\|c\|hpp\|cpp\|cuh\|cu')
mapfile -t shell < <(echo .ci/run && files sh)
mapfile -t python < <(files py)
mapfile -t javascript < <(files mjs)
readonly -a SHFMT=(shfmt --indent 2 --case-indent) BLACK=(black --quiet --line-length 100)
readonly -a BIOME=(npx --yes --prefer-offline @biomejs/biome@1.9.4)

if [[ $* == --fix ]]; then
  clang-format-14 -i "${cpp[@]}"
  "${SHFMT[@]}" --write "${shell[@]}"
  "${BLACK[@]}" "${python[@]}"
  "${BIOME[@]}" format --write "${javascript[@]}"
  exec scripts/lint_rust.sh --fix
fi

clang-format-14 --dry-run --Werror "${cpp[@]}"
scripts/check_layers.py
"${SHFMT[@]}" --diff "${shell[@]}"
shellcheck --external-sources "${shell[@]}"
"${BLACK[@]}" --check --diff "${python[@]}"
# The formatter decides about spaces in slices.
flake8 --max-line-length 100 --extend-ignore E203 "${python[@]}"
mypy --strict --cache-dir "$BUILD/mypy" "${python[@]}"
"${BIOME[@]}" ci "${javascript[@]}"

configure
# Side by side, because checking the tfhe crate takes minutes on one core.
scripts/lint_rust.sh &
rust=$!
status=0
scripts/tidy.py "$BUILD" || status=1
wait "$rust" || status=1
((status == 0)) || exit 1
echo "Format and lint checks passed."
