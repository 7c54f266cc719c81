#!/usr/bin/env bash
# launch/run.sh [-np N] [ARGS]: sets up what is missing, then runs kan_dist ARGS,
# on N ranks under mpirun when -np is given.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

launcher=()
if [[ ${1:-} == -np || ${1:-} == -n ]]; then
  [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || die "$1 needs a number of ranks, as in: launch/run.sh -np 8" 2
  # Unbound ranks divide the cores among themselves; bound ones would get one core each.
  launcher=(mpirun -np "$2" --bind-to none)
  shift 2
fi

activate
build kan_dist
prepare_mpi
prepare_single_host
exec "${launcher[@]}" "$BUILD_DIR/bin/kan_dist" "$@"
