#!/usr/bin/env bash
# The experiment on CPU nodes, with a rank for each core.
# Submit it with: cluster/submit.sh cpu [kan_dist ARGS]
#SBATCH --job-name=kan
#SBATCH --cpus-per-task=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=cluster/job.sh
source "${KAN_CLUSTER:?submit this with cluster/submit.sh}/job.sh"

train --device cpu "$@"
