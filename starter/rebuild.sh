#!/usr/bin/env bash
# starter/rebuild.sh DATA OUT [ASPECTS]: makes starter.h5 again from the 24 Amazon tasks in DATA, and
# aspects.h5 from the products in ASPECTS. It needs kan_dist on PATH. OUT keeps the encodings, so the
# same command resumes.
set -euo pipefail

if (($# < 2 || $# > 3)); then
  echo "usage: launch/exec.sh starter/rebuild.sh data/amazon24 runs/analytic" >&2
  exit 2
fi
kan_dist train --config /dev/null --methods analytic --sequences 1 --data "$1" --out "$2"
rm -f "$2/starter.h5"
kan_dist merge "$2/analytic/0/model.h5" --name starter -o "$2/starter.h5"
here=$(dirname "$(readlink -f "$0")")
install -m 644 "$2/starter.h5" "$here"
if (($# == 3)); then
  kan_dist aspects learn "$2/aspects.h5" --data "$3"
  install -m 644 "$2/aspects.h5" "$here"
fi
