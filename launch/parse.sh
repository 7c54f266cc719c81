#!/usr/bin/env bash
# launch/parse.sh IN OUT.conllu [FLAGS]: tags and parses text with spaCy, for kan_dist aspects.
# IN is a file of reviews, which the flags of kan_dist inspect may describe, or aspect labels: a
# JSON file, or a folder of them.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

(($# >= 2)) || die "usage: launch/parse.sh IN OUT.conllu [FLAGS]" 2
[[ -r $1 ]] || die "cannot read $1; check the path and its permissions" 2
# Reviews are read by kan_dist: any that is at hand, or else one without the trainer. Labels need none.
PATH=$PATH:$KAN_BUILDS/cpu/bin:$KAN_BUILDS/cuda/bin:$KAN_BUILDS/front/bin
export KAN_BUILDER=$KAN_ROOT/launch/build-part.sh
if [[ ! -d $1 ]] && ! grep -qs '"tokens"' "$1" && ! type -P kan_dist >/dev/null; then
  (activate_front && build kan_dist)
fi
environment parse
exec "$ENVIRONMENT/bin/python" -B "$KAN_ROOT/launch/parse.py" "$@"
