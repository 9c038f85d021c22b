#!/usr/bin/env bash
# It is installed alone, so it uses no other script.
set -euo pipefail
export LC_ALL=C

readonly USAGE="Usage: ${0##*/} [--accept FINGERPRINT] BACKEND COMMON CISTERN OUTPUT
Writes one archive with TFHE-rs's CUDA backend, and Cistern in place of its device layer, keyswitch
and bootstrap. TFHE-rs's own versions stay in it, for what Cistern does not cover.
  BACKEND   libtfhe_cuda_backend.a, as TFHE-rs built it
  COMMON    libtfhe_cuda_common.a, from the same build
  CISTERN   libcistern_tfhe_rs.a
  OUTPUT    the archive to link instead of BACKEND
  --accept  takes an unknown revision, once you have checked its signatures"

# C symbols do not show their parameters, so a revision is known by the names of all its functions.
readonly -A KNOWN_REVISIONS=(
  [b014883884730f3d]="1.7.0"
  [71b2fd5269df3f15]="1.7, commit 11a245d"
)
readonly ORIGINAL=tfhe_rs_original_
readonly C_FUNCTION='^(scratch_|cleanup_)?cuda_'
readonly MANGLED_FUNCTION='^_Z[0-9]+(cuda_|host_(gemm_)?keyswitch_)'

refuse() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# Prints "member type name" for each symbol that an archive defines.
definitions() {
  nm --portability --defined-only "$1" 2>/dev/null | awk '
    /\]:$/ { member = $0; sub(/.*\[/, "", member); sub(/\]:$/, "", member); next }
    NF > 1 { print member, $2, $1 }'
}

# Reads definitions, and prints the global functions among them that match a pattern.
functions() {
  awk -v pattern="$1" '$2 ~ /^[TW]$/ && $3 ~ pattern { print $3 }' | sort -u
}

check_revision() {
  local -r accepted=$1
  if grep -q " $ORIGINAL" "$WORK/theirs"; then
    refuse "this archive has been spliced already; give the one that TFHE-rs built"
  fi
  local -a missing
  mapfile -t missing < <(functions . <"$WORK/theirs" | comm -13 - "$WORK/replaced")
  if ((${#missing[@]} > 0)); then
    refuse "these are not the two archives of TFHE-rs 1.7: they lack ${#missing[@]} of the" \
      "functions to replace, such as $(c++filt "${missing[0]}")"
  fi
  local fingerprint
  fingerprint=$(functions "$C_FUNCTION" <"$WORK/theirs" | sha256sum | cut -c1-16)
  if [[ ! -v KNOWN_REVISIONS[$fingerprint] && $fingerprint != "$accepted" ]]; then
    refuse "this revision of TFHE-rs is unknown. If the functions in Cistern's docs/tfhe-rs.md" \
      "have the signatures of 1.7, pass --accept $fingerprint"
  fi
  if grep -Eq ' t _Z[0-9]+host_(gemm_)?keyswitch_lwe_ciphertext_vectorImm.*\.(isra|constprop|part)' \
    "$WORK/theirs"; then
    refuse "the compiler made private copies of TFHE-rs's keyswitch, which cannot be replaced"
  fi
}

# Copies an archive. Each function that we replace is renamed in the member that defines it alone,
# so every other member now calls ours. The weak ones need nothing: ours are strong.
rename_originals() {
  local -r archive=$1 copy=$2
  cp "$archive" "$copy"
  chmod u+w "$copy"
  definitions "$archive" | awk 'NR == FNR { replaced[$1]; next } $2 == "T" && $3 in replaced' \
    "$WORK/replaced" - >"$WORK/renamed"
  local member
  while read -r member; do
    [[ $(ar t "$copy" | grep -cxF "$member") == 1 ]] || refuse "$archive has two members $member"
    awk -v member="$member" -v prefix="$ORIGINAL" '$1 == member { print $3, prefix $3 }' \
      "$WORK/renamed" >"$WORK/names"
    ar p "$copy" "$member" >"$WORK/members/$member"
    objcopy --redefine-syms="$WORK/names" "$WORK/members/$member"
    ar r "$copy" "$WORK/members/$member"
  done < <(cut -d' ' -f1 "$WORK/renamed" | sort -u)
}

# Our references to the originals are weak, and a weak reference pulls no member out of an archive.
require_originals() {
  local -r cistern=$1 object=$2
  nm --portability --undefined-only "$cistern" |
    awk -v prefix="$ORIGINAL" 'index($1, prefix) == 1 { print ".globl", $1 }' |
    as --noexecstack -o "$WORK/strong.o"
  ld -r -o "$object" "$WORK/strong.o" --whole-archive "$cistern"
}

main() {
  local accepted=""
  case "${1:-}" in
    -h | --help) echo "$USAGE" && exit 0 ;;
    --accept) (($# < 2)) || { accepted=$2 && shift 2; } ;;
  esac
  (($# == 4)) || refuse "$USAGE"
  local -r backend=$1 common=$2 cistern=$3 output=$4
  local tool archive
  for tool in ar as c++filt ld nm objcopy; do
    command -v "$tool" >/dev/null || refuse "$tool is missing; install binutils"
  done
  for archive in "$backend" "$common" "$cistern"; do
    if [[ ! -f $archive ]] || ! ar t -- "$archive" &>/dev/null; then
      refuse "$archive is not an archive"
    fi
    [[ ! $output -ef $archive ]] || refuse "the output would overwrite $archive"
  done
  [[ ! -d $output ]] || refuse "$output is a folder; name the archive to write"
  [[ -d $(dirname -- "$output") ]] || refuse "the folder of $output does not exist"

  WORK=$(mktemp -d)
  readonly WORK
  trap 'rm -rf "$WORK"' EXIT
  mkdir "$WORK/members"
  definitions "$cistern" >"$WORK/ours"
  if ! grep -q ' cistern_tfhe_rs_counts$' "$WORK/ours" || grep -q " $ORIGINAL" "$WORK/ours"; then
    refuse "$cistern is not libcistern_tfhe_rs.a"
  fi
  functions "$C_FUNCTION|$MANGLED_FUNCTION" <"$WORK/ours" >"$WORK/replaced"
  { definitions "$backend" && definitions "$common"; } >"$WORK/theirs"
  check_revision "$accepted"

  rename_originals "$backend" "$WORK/backend.a"
  rename_originals "$common" "$WORK/common.a"
  require_originals "$cistern" "$WORK/cistern_tfhe_rs.o"
  (cd "$WORK" && printf '%s\n' "create spliced.a" "addlib backend.a" "addlib common.a" \
    "addmod cistern_tfhe_rs.o" save end | ar -M)
  # In two steps, so that the output is replaced whole even on another file system.
  mv -- "$WORK/spliced.a" "$output.$$"
  mv -- "$output.$$" "$output"
  echo "Wrote $output, with $(wc -l <"$WORK/replaced") functions replaced." >&2
}

main "$@"
