#!/usr/bin/env bash
# launch/test.sh [CTEST ARGS]: sets up what is missing, then runs every test this machine can.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

activate
build all
prepare_mpi
prepare_single_host
exec ctest --test-dir "$BUILD_DIR" --output-on-failure --no-tests=error --parallel 2 "$@"
