#!/usr/bin/env bash
# launch/test.sh [CTEST ARGS]: sets up what is missing, then runs every test this machine can.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

# The cluster, browser and wheel tests need system packages, which are installed only with leave. Without
# them those tests say that they were skipped.
if ! type -P slurmctld slurmd sbatch munged ip chromedriver git g++ /usr/bin/python3-config >/dev/null; then
  if [[ ${KAN_INSTALL_SLURM:-} == 1 ]]; then
    install_debian_packages slurmctld slurmd slurm-client munge iproute2 chromium-driver \
      fonts-dejavu-core git g++ python3-dev python3-venv
  else
    say "the Slurm, browser or wheel tests will be skipped; as root on Debian, KAN_INSTALL_SLURM=1 installs their tools"
  fi
fi

environment peer
export KAN_PEER_PYTHON=$ENVIRONMENT/bin/python
activate
build all
prepare_mpi
prepare_single_host
exec ctest --test-dir "$BUILD_DIR" --output-on-failure --no-tests=error --parallel 2 "$@"
