#!/usr/bin/env bash
# The splice script, CISTERN_LEAVE and CISTERN_SUMMARY, on stand-ins for TFHE-rs's archives.
# Usage: splice_test.sh BUILD_FOLDER CUDA_RUNTIME
set -euo pipefail
# shellcheck source=tests/bindings/tfhe_rs/stand_ins.sh
source "$(dirname "${BASH_SOURCE[0]}")/stand_ins.sh"

readonly SPLICE=$HERE/../../../scripts/splice-tfhe-rs.sh STATIC=$BUILD/libcistern_tfhe_rs.a
readonly BACKEND=1.7/libtfhe_cuda_backend.a COMMON=1.7/libtfhe_cuda_common.a

expect_refusal() {
  local -r cause=$1
  shift
  local status=0
  "$SPLICE" "$@" 2>message || status=$?
  if ((status != 2)) || ! grep -q -- "$cause" message || [[ $(cat "out put.a") != earlier ]]; then
    echo "Expected a refusal with '$cause' and the output left alone; got status $status:" >&2
    cat message >&2
    exit 1
  fi
}

# Usage: link PROGRAM ARCHIVE... < SOURCE
link() { "$CXX" -o "$1" -x c++ - -x none "${@:2}" "$CUDART" -pthread -ldl -lrt; }

nm --portability --dynamic --defined-only "$BUILD/libcistern_tfhe_rs.so" | cut -d' ' -f1 | sort |
  diff - <({ echo cistern_tfhe_rs_counts && cat "$HERE/symbols.txt"; } | sort)

make_stand_in 1.6 1.6 -O2
make_stand_in 1.7 1.7 -O2
echo earlier >"out put.a"
cp "$STATIC" .
expect_refusal Usage "$BACKEND"
expect_refusal "missing.a is not an archive" missing.a "$COMMON" "$STATIC" "out put.a"
expect_refusal "is not an archive" "$HERE/symbols.txt" "$COMMON" "$STATIC" "out put.a"
expect_refusal "is not libcistern_tfhe_rs.a" "$BACKEND" "$COMMON" "$COMMON" "out put.a"
expect_refusal "would overwrite" "$BACKEND" "$COMMON" "$STATIC" "./$BACKEND"
expect_refusal "would overwrite" "$BACKEND" "$COMMON" libcistern_tfhe_rs.a
expect_refusal "knows TFHE-rs 1.6.* and 1.7.* lack" "$BACKEND" "$STATIC" "out put.a"

for release in 1.6 1.7; do
  archives=("$release"/*.a)
  expect_refusal "is unknown" --accept 0123 "${archives[@]}" "$STATIC" "out put.a"
  fingerprint=$(grep -o '[0-9a-f]\{16\}$' message)
  "$SPLICE" --accept "$fingerprint" "${archives[@]}" "$STATIC" spliced.a
  expect_refusal "spliced already" spliced.a "${archives[@]:1}" "$STATIC" "out put.a"

  # As in a Rust program, the untouched common archive follows.
  link client spliced.a "${archives[@]:1}" \
    <<<'extern "C" void stand_in_integer_layer(); int main() { stand_in_integer_layer(); }'
  expect_calls "$release" ./client

  # With everything left, each function ends in its own original, or in that of its plain form.
  symbols=$HERE/symbols.txt
  [[ $release == 1.7 ]] || symbols=$HERE/symbols_1_6.txt
  grep -vE 'bootstrap|keyswitch|compress|size_tracking|number_of|is_available|get_device|cooperative|per_block' \
    "$symbols" >device_layer
  awk '{ printf "void f%d() __asm__(\"%s\");\n", NR, $1; calls = calls "f" NR "();" }
    END { print "int main() {" calls "}" }' device_layer | link every_call spliced.a
  CISTERN_LEAVE=all ./every_call | diff - device_layer
done

./client 2>said >/dev/null
[[ ! -s said ]]
CISTERN_SUMMARY=1 CISTERN_POOL=pow2 CISTERN_LEAVE=keyswitch ./client 2>&1 >/dev/null |
  grep -x "cistern [0-9.]*: TFHE-rs revision $fingerprint, .*, policy 'pow2', left to TFHE-rs:\
 keyswitch; calls run by Cistern: none; passed on to TFHE-rs: keyswitch 1"
CISTERN_SUMMARY=1 CISTERN_ARITHMETIC=integer ./client 2>&1 >/dev/null | grep ', integer arithmetic'
if CISTERN_ARITHMETIC=float ./client 2>said; then exit 1; fi
grep "CISTERN_ARITHMETIC is 'float'" said
if CISTERN_LEAVE=everything ./client 2>said; then exit 1; fi
grep "CISTERN_LEAVE has 'everything'" said

# The program starts with all of CUDA's hardware queues, unless the user has chosen otherwise.
link queues spliced.a <<<'#include <cstdio>
#include <cstdlib>
extern "C" void cuda_drop(void*, unsigned);
int main(int count, char**) {
  if (count > 1) cuda_drop(nullptr, 0);
  const char* const queues = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  std::puts(queues != nullptr ? queues : "unset");
}'
unset CUDA_DEVICE_MAX_CONNECTIONS
[[ $(./queues) == 32 ]]
[[ $(CUDA_DEVICE_MAX_CONNECTIONS=4 ./queues) == 4 ]]
[[ $(CISTERN_LEAVE=all ./queues) == unset ]]
