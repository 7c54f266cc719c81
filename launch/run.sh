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

# Most commands need no trainer, so a newcomer does not wait for it. A GPU is used through the
# trainer, and a build that has one serves for everything.
front_suffices() {
  ((${#launcher[@]} == 0)) || return
  [[ ${KAN_BUILD:-} != front ]] || return 0
  [[ -z ${KAN_BUILD:-} && ! -e $KAN_BUILDS/cpu/bin/kan_dist ]] &&
    [[ ${1:-} =~ ^([a-z]|-h$|--help$|--version$) && ! $1 =~ ^(train|adapt|bench)$ ]] && ! has_usable_gpu
}

if front_suffices "$@"; then
  activate_front
  build kan_dist
  KAN_BUILDER=$KAN_ROOT/launch/build-part.sh exec "$BUILD_DIR/bin/kan_dist" "$@"
fi

activate
build kan_dist
prepare_mpi
prepare_single_host
exec "${launcher[@]}" "$BUILD_DIR/bin/kan_dist" "$@"
