#!/usr/bin/env bash
# Builds examples/tfhe-rs-service on the published TFHE-rs, with and without Cistern, by the recipes
# of the docs. Where there is a GPU, it runs both and compares them.
# Usage: published_test.sh BUILD_FOLDER [VERSION...]
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
BUILD=$(realpath "$1")
readonly ROOT BUILD RECIPE=$ROOT/tests/bindings/tfhe_rs/recipe.sh
shift
(($# > 0)) || set -- 1.6.3 1.7.2

fail() {
  echo "$*" >&2
  exit 1
}

build_service() {
  local -r version=$1
  mkdir -p .cargo
  cp -rp "$ROOT"/examples/tfhe-rs-service/{Cargo.toml,src} .
  { "$RECIPE" docs/tfhe-rs.md 'linker =' && "$RECIPE" docs/tfhe-rs.md CUDACXX; } >.cargo/config.toml
  [[ -f Cargo.lock ]] || cargo generate-lockfile
  cargo update --package tfhe --precise "$version"
  cargo clean --release --package tfhe-rs-service # or it would keep an older Cistern
  cargo build --release
  cp target/release/tfhe-rs-service with-cistern
  cargo rustc --release -- -C linker=cc
  cp target/release/tfhe-rs-service without-cistern
  nm with-cistern | grep ' tfhe_rs_release$' >/dev/null || fail "Cistern is not in the program"
}

# Prints the digest of the outputs. The program itself fails if one decrypts wrongly. It has
# one thread, since with more TFHE-rs 1.7's own bootstrap may abort: see docs/tfhe-rs.md.
digest() {
  "$@" --threads 1 --transfers 4 --key-folder keys | tee /dev/stderr | grep Keccak
}

check_service() {
  local -r keys=$1
  local theirs leave
  theirs=$(digest ./without-cistern --keys "$keys")
  for leave in all bootstrap,squash; do
    [[ $(CISTERN_LEAVE=$leave digest ./with-cistern --keys "$keys") == "$theirs" ]] ||
      fail "CISTERN_LEAVE=$leave does not give TFHE-rs's bytes"
  done
  CISTERN_ARITHMETIC=integer digest ./with-cistern --keys "$keys" >/dev/null
  CISTERN_SUMMARY=1 digest ./with-cistern --keys "$keys" 2>&1 | tee said
  # A transfer has as many keyswitches as 64-bit bootstraps, and checking its two balances takes two
  # more bootstraps. So a call that never reached us would show in the difference.
  [[ $(grep -a '^cistern ' said) =~ Cistern:\ keyswitch\ ([0-9]+),\ bootstrap\ ([0-9]+).*TFHE-rs:\ none\; ]] ||
    fail "not every call ran on Cistern"
  ((BASH_REMATCH[2] - BASH_REMATCH[1] == 5 * 2)) || fail "some calls were not counted"
}

# TFHE-rs is built with the toolkit that built Cistern, and links its shared runtime.
nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
[[ -n $nvcc ]] || fail "Cistern was built without CUDA"
command -v cargo >/dev/null || fail "cargo is missing; install Rust 1.91 or newer"
runtime=$(dirname "$(sed -n 's/^CUDA_cudart_LIBRARY:[A-Z]*=//p' "$BUILD/CMakeCache.txt")")
PATH=$BUILD:$PATH:$(dirname "$nvcc")
export LIBRARY_PATH=$runtime${LIBRARY_PATH:+:$LIBRARY_PATH}
export LD_LIBRARY_PATH=$runtime${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# The environment outranks the recipe's own architecture.
architecture=$("$BUILD/cistern" info | grep -om1 'sm_[0-9]*,' | tr -dc 0-9) || true
[[ -z $architecture ]] || export CUDAARCHS=$architecture
unset CUDACXX CARGO_TARGET_DIR

for version in "$@"; do
  mkdir -p "$BUILD/tfhe-rs/$version"
  cd "$BUILD/tfhe-rs/$version"
  build_service "$version"
  if [[ -z $architecture ]]; then
    echo "Built TFHE-rs $version with Cistern. Skipped running it: there is no GPU."
    continue
  fi
  check_service classic
  check_service multi-bit
  if [[ $version != 1.7.* ]]; then
    bash -ec "$("$RECIPE" examples/tfhe-rs-service/README.md 'cargo run')"
    bash -ec "$("$RECIPE" docs/command-line.md 'compare --tfhe-rs')" | tee compared
    if grep ' failed' compared; then fail "a row of cistern compare failed"; fi
  fi
  echo "TFHE-rs $version passed."
done
