#!/usr/bin/env bash
# launch/install.sh PREFIX: builds what is missing and installs it there.
# launch/install.sh --package FOLDER: writes the same as a .tar.gz into the folder.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

[[ ($# == 1 && $1 != -*) || ($# == 2 && $1 == --package) ]] ||
  die "usage: launch/install.sh PREFIX, or launch/install.sh --package FOLDER" 2
place=$(readlink -m -- "${2:-$1}")
activate
build kan_dist
build kan
if (($# == 1)); then
  logged "$BUILD_DIR/install.log" "installing" cmake --install "$BUILD_DIR" --prefix "$place"
else
  logged "$BUILD_DIR/install.log" "packaging" cpack --config "$BUILD_DIR/CPackConfig.cmake" -B "$place"
  rm -rf "$place/_CPack_Packages"
fi
say "done: $place. It needs the libraries in $ENVIRONMENT, so keep that folder"
