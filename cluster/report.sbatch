#!/usr/bin/env bash
# Merges an array's sequences into OUT/results.json and OUT/report.txt, once all have ended.
# Submit it with: cluster/submit.sh array [kan_dist ARGS]
#SBATCH --job-name=kan-report
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=cluster/job.sh
source "${KAN_CLUSTER:?submit this with cluster/submit.sh}/job.sh"

prepare_job
folders=()
for ((sequence = KAN_FIRST; sequence <= KAN_LAST; sequence++)); do
  folders+=("$KAN_OUT/sequence-$sequence")
done
# With the warnings, which name any sequence that is missing.
kan_dist report "${folders[@]}" --out "$KAN_OUT" 2>&1 | tee "$KAN_OUT/report.txt"
