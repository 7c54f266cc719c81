#!/usr/bin/env bash
# The program starts this when it first needs a part that launch/run.sh has not built.
#   build-part.sh readers        builds the readers of workbooks, Parquet and rarer compressions
#   build-part.sh trainer ARGS   runs kan_dist ARGS in the build that has the trainer
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"
unset KAN_BUILDER

case ${1:-} in
  readers)
    environment readers
    activate_front
    build readers
    ;;
  trainer) KAN_BUILD=cpu exec "$KAN_ROOT/launch/run.sh" "${@:2}" ;;
  *) die "usage: launch/build-part.sh readers, or trainer ARGS" 2 ;;
esac
