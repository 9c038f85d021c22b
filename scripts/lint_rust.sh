#!/usr/bin/env bash
# Checks the format of the Rust code, and runs clippy. With --fix, formats it instead.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$ROOT"

if ! command -v cargo >/dev/null; then
  echo "The lint needs Rust 1.91 or newer, with rustfmt and clippy." >&2
  exit 1
fi
readonly -a CRATES=(examples/tfhe-rs-service tests/bindings/tfhe_rs/stand_in_crates)
readonly CLIENT=examples/service-client

if [[ $* == --fix ]]; then
  for crate in "${CRATES[@]}" "$CLIENT"; do cargo fmt --all --manifest-path "$crate/Cargo.toml"; done
  exit
fi

cargo fmt --check --manifest-path "$CLIENT/Cargo.toml"
# Clippy as the compiler of a plain build, so that it shares the tfhe crate with the tests.
RUSTC_WORKSPACE_WRAPPER=clippy-driver cargo rustc --quiet --manifest-path "$CLIENT/Cargo.toml" \
  --target-dir "$BUILD/service-client" -- --deny warnings
for crate in "${CRATES[@]}"; do
  cargo fmt --all --check --manifest-path "$crate/Cargo.toml"
  # Under DOCS_RS, TFHE-rs does not build its CUDA code.
  DOCS_RS=1 cargo clippy --quiet --all-targets --manifest-path "$crate/Cargo.toml" \
    --target-dir "$BUILD/clippy" -- --deny warnings
done
