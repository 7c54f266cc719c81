#!/usr/bin/env bash
# launch/test.sh [CTEST ARGS]: sets up what is missing, then runs every test this machine can.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

# The cluster tests need system packages, which are installed only with leave. Without them those
# tests say that they were skipped.
install_cluster_tools() {
  say "installing Slurm and iproute2 for the cluster tests"
  mkdir -p "$KAN_CACHE"
  logged "$KAN_CACHE/apt.log" "apt-get update" apt-get update
  DEBIAN_FRONTEND=noninteractive logged "$KAN_CACHE/apt.log" "installing Slurm" \
    apt-get install --yes --no-install-recommends slurmctld slurmd slurm-client munge iproute2
}
if [[ ${KAN_INSTALL_SLURM:-} == 1 ]] && ! type -P slurmctld slurmd sbatch munged ip >/dev/null; then
  install_cluster_tools
elif ! type -P slurmctld >/dev/null; then
  say "the Slurm tests will be skipped; as root on Debian, KAN_INSTALL_SLURM=1 installs Slurm"
fi

activate
build all
prepare_mpi
prepare_single_host
exec ctest --test-dir "$BUILD_DIR" --output-on-failure --no-tests=error --parallel 2 "$@"
