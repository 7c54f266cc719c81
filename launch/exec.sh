#!/usr/bin/env bash
# launch/exec.sh CMD...: runs any command with kan_dist and mpirun on PATH.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

(($# > 0)) || die "name a command, as in: launch/exec.sh mpirun -np 8 kan_dist" 2
activate
build kan_dist
prepare_mpi
prepare_single_host
exec "$@"
