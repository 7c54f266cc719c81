#!/usr/bin/env bash
# The experiment on several nodes, with a rank for each GPU.
# Submit it with: cluster/submit.sh multi-node [kan_dist ARGS]
#SBATCH --job-name=kan
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=cluster/job.sh
source "${KAN_CLUSTER:?submit this with cluster/submit.sh}/job.sh"

train --device cuda "$@"
