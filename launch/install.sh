#!/usr/bin/env bash
# launch/install.sh PREFIX: builds what is missing and installs it there.
# launch/install.sh --package FOLDER [small|full]: writes a .tar.gz of each kind, with its libraries.
# launch/install.sh --wheel FOLDER: writes a wheel for the python3 on PATH, or for KAN_PYTHON.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

prepare() {
  activate
  build kan_dist
  build kan
}

# install_into PREFIX COMPONENT...
install_into() {
  local component
  for component in "${@:2}"; do
    logged "$BUILD_DIR/install.log" "installing" \
      cmake --install "$BUILD_DIR" --prefix "$1" --component "$component"
  done
}

package() (
  local kind=$1 name components=(answering) extras=() stage
  # A build for GPUs would look for the trainer wherever there is a driver.
  [[ $kind == full ]] || KAN_BUILD=cpu
  prepare
  name=$("$BUILD_DIR/bin/kan_dist" --version | tr ' ' -)-Linux
  if [[ $kind == full ]]; then components+=(training) extras=(--mpi); else name+=-small; fi
  stage=$(mktemp -d "$place/.stage-XXXXXX")
  trap 'rm -rf "$stage"' EXIT
  say "packing $name"
  install_into "$stage/$name" "${components[@]}"
  logged "$BUILD_DIR/install.log" "copying the libraries" \
    python -B "$KAN_ROOT/launch/vendor.py" "$stage/$name" "${extras[@]}"
  tar -C "$stage" --owner 0 --group 0 -I pigz -cf "$stage/archive" "$name"
  mv "$stage/archive" "$place/$name.tar.gz"
)

wheel() {
  local python
  python=$("${KAN_PYTHON:-python3}" -c 'import sys; print(sys.executable)') ||
    die "set KAN_PYTHON to a Python of 3.10 or later" 2
  activate_front
  mkdir -p "$KAN_BUILDS"
  say "building the wheel for $("$python" --version) (a few minutes the first time)"
  # Our own pip drives it, since that Python may have none.
  locked "$BUILD_DIR-wheel.lock" logged "$BUILD_DIR-wheel.log" "building the wheel" \
    "$ENVIRONMENT/bin/python" -m pip --python "$python" wheel --no-deps --wheel-dir "$place" "$KAN_ROOT"
}

if [[ $# == 1 && $1 != -* ]]; then
  place=$(readlink -m -- "$1")
  prepare
  install_into "$place" answering training
  say "done: $place. It needs the libraries in $ENVIRONMENT, so keep that folder"
  exit
fi
[[ $#${1:-} =~ ^(2--wheel|2--package|3--package)$ && ${3:-full} =~ ^(small|full)$ ]] ||
  die "usage: launch/install.sh PREFIX, --package FOLDER [small|full], or --wheel FOLDER" 2
place=$(readlink -m -- "$2")
mkdir -p "$place"
if [[ $1 == --wheel ]]; then
  wheel
else
  for kind in ${3:-small full}; do package "$kind"; done
fi
say "done: $place"
