#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

readonly USAGE="Usage: scripts/test.sh [--full | --sanitize | --tfhe-rs]
Installs what is missing, builds, and runs the tests. Those for a GPU are skipped if there is none.
  --full      adds the long tests: every parameter set at full size, and a build by FetchContent
  --sanitize  runs the kernels' tests under compute-sanitizer's memcheck and racecheck instead
  --tfhe-rs   builds a Rust program on the published TFHE-rs 1.6 and 1.7 instead, which takes long,
              and runs it if there is a GPU"

sanitize() {
  if ! command -v compute-sanitizer >/dev/null; then
    echo "compute-sanitizer is not on PATH; it comes with the CUDA Toolkit." >&2
    return 1
  fi
  local -r suites='Gpu/Arithmetic*:Gpu/ModulusSwitch*:Gpu/OtherShapes*:Gpu/Bootstrap*:Gpu/Keyswitch*'
  local -r stages='Gpu/Shapes*:Gpu/Squashing.Follows*:Gpu/Packing*:Gpu/NarrowKeyswitch*:Gpu/FewStreams*'
  local tool
  for tool in memcheck racecheck; do
    CISTERN_TEST_SMALL=1 compute-sanitizer --tool "$tool" --error-exitcode 1 "$BUILD/cistern_tests" \
      --gtest_filter="$suites:$stages"
  done
}

case "$*" in
  "" | --full | --sanitize | --tfhe-rs) ;;
  -h | --help) echo "$USAGE" && exit 0 ;;
  *) echo "$USAGE" >&2 && exit 2 ;;
esac

if [[ $* == --tfhe-rs ]]; then
  install_packages make pkg-config
  configure
  build cistern_program
  build cistern_tfhe_rs_static
  exec "$ROOT/tests/bindings/tfhe_rs/published_test.sh" "$BUILD"
fi

# For the tests of the package, of the docs, of MPI, of TFHE-rs's client and of the report in a browser.
install_packages abigail-tools dpkg-dev file git libopenmpi-dev openmpi-bin pkg-config python3
command -v npm >/dev/null || install_packages nodejs npm
# Ubuntu's package only points to a snap. Without a browser, that one test is skipped.
if ! command -v chromium >/dev/null && grep -qsx 'ID=debian' /etc/os-release; then
  install_packages chromium
fi
configure
build all
# Some tests fill the GPU, so with one they take turns.
if "$BUILD/cistern" info | grep 'no GPU' >/dev/null; then jobs=$(nproc); else jobs=1; fi
declare -ra CTEST=(ctest --test-dir "$BUILD" --parallel "$jobs" --output-on-failure --no-tests=error)
case "$*" in
  --sanitize) sanitize ;;
  --full) "${CTEST[@]}" ;;
  *) "${CTEST[@]}" --label-exclude long ;;
esac
