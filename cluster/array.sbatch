#!/usr/bin/env bash
# One sequence for each element, in a folder of its own, so that a failure costs only that one.
# Submit it with: cluster/submit.sh array [kan_dist ARGS]
#SBATCH --job-name=kan-array
#SBATCH --nodes=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=cluster/job.sh
source "${KAN_CLUSTER:?submit this with cluster/submit.sh}/job.sh"

device=cpu
((ARRAY_GPUS == 0)) || device=cuda
train --device "$device" "$@" --sequences 1 --set experiment.first_sequence="$SLURM_ARRAY_TASK_ID" \
  --out "$KAN_OUT/sequence-$SLURM_ARRAY_TASK_ID"
