#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs build/cistern with these arguments. With
# none, that is the comparison of pool policies.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

configure
build cistern_program
exec "$BUILD/cistern" "$@"
