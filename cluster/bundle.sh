#!/usr/bin/env bash
# cluster/bundle.sh FOLDER [--data DIR --vectors FILE]: packs the source, the libraries that a bare
# GPU host lacks and, if given, the reviews and their vectors, into a folder under 60 MiB.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/../launch/common.sh"

KAN_BUILD=cpu activate
if [[ " $* " == *" --vectors"* ]]; then build kan_dist; fi
exec python -B "$KAN_ROOT/cluster/bundle.py" "$@"
