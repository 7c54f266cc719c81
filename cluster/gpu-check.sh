#!/usr/bin/env bash
# gpu-check.sh [--bundle DIR] [--work DIR] [--data DIR --vectors FILE] [--rehearse] [STAGE]...
# Builds kan_dist from a bundle (see bundle.sh) and checks it on this host's GPUs. It needs only a
# C++ compiler, CUDA, CMake, ninja, and a python3 with the torch and NCCL wheels.
# Stages: build parity nccl resume sanitizer bench experiment. Each gets nine minutes a turn; status
# 75 means that the same command will go on. Passed stages are not repeated unless named.
# --rehearse needs no GPU: it runs each stage's CPU counterpart.
set -euo pipefail

say() { printf 'gpu-check: %s\n' "$*" >&2; }
die() {
  say "$1"
  exit "${2:-2}"
}

all_stages=(build parity nccl resume sanitizer bench experiment)
skipped=77
bundle=$(dirname "$(readlink -f "$0")")
work=gpu-check
device=cuda
data_flags=()
named=()
while (($# > 0)); do
  case $1 in
    --bundle) bundle=${2:?} && shift ;;
    --work) work=${2:?} && shift ;;
    --data | --vectors) data_flags+=("$1" "$(readlink -f "${2:?}")") && shift ;;
    --rehearse) device=cpu ;;
    -h | --help) sed -n '2,7s/^# //p' "$0" && exit ;;
    *)
      [[ " ${all_stages[*]} " == *" $1 "* ]] || die "'$1' is no flag or stage; see --help"
      named+=("$1")
      ;;
  esac
  shift
done
[[ -f $bundle/dependencies.tar.xz ]] || die "$bundle is no bundle; make one with cluster/bundle.sh"
bundle=$(readlink -f "$bundle")
mkdir -p "$work/$device"
work=$(readlink -f "$work")
results=$work/$device
prefix=$work/prefix
turn_seconds=${KAN_TURN_SECONDS:-540}

# Open MPI is told where it has moved to, and to use shared memory alone.
export PATH=$work/build/bin:$prefix/bin:$PATH KAN_CACHE=$work/cache
export OPAL_PREFIX=$prefix PRTE_PREFIX=$prefix PMIX_PREFIX=$prefix
export OMPI_MCA_btl=self,sm OMPI_MCA_pml=ob1 PRTE_MCA_plm_ssh_agent=false
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PMIX_MCA_pcompress_base_silence_warning=1

cards=1
if [[ $device == cuda && ${named[*]} != build ]]; then
  cards=$(python3 -c 'import torch; print(torch.cuda.device_count())')
  ((cards > 0)) || die "no GPU is visible; --rehearse runs without one"
fi

# A test that was skipped has not passed.
google_test() {
  "$@" | tee "$results/last-test.log"
  if grep -q SKIPPED "$results/last-test.log"; then die "a test was skipped" 1; fi
}

stage_build() {
  local archive packages
  for archive in "$bundle"/*.tar.xz; do
    cmp -s "$archive" "$work/${archive##*/}" && continue
    python3 -m tarfile --filter tar --extract "$archive" "$work"
    cp "$archive" "$work"
  done
  packages=$(python3 -c 'import pathlib, torch; print(pathlib.Path(torch.__file__).parents[1])')
  cmake -S "$work/source" -B "$work/build" -G Ninja -DKAN_CUDA=ON \
    -DCMAKE_PREFIX_PATH="$prefix;$packages/torch;$packages/nvidia/nccl" \
    -DHDF5_NO_FIND_PACKAGE_CONFIG_FILE=ON -DMPI_CXX_HEADER_DIR="$prefix/include" \
    -DMPI_CXX_LIB_NAMES=mpi -DMPI_mpi_LIBRARY="$prefix/lib/libmpi.so" \
    -DMPIEXEC_EXECUTABLE="$prefix/bin/mpirun" \
    -DCMAKE_EXE_LINKER_FLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib:$packages/nvidia/cu13/lib"
  ninja -C "$work/build" -j "$(nproc)" kan_dist neural_tests
}

stage_parity() {
  local filter='Gpu.*'
  [[ $device == cuda ]] || filter='GruAgainstLibTorch.*:StartUpCheck.*:ReferenceGru.*'
  google_test neural_tests --gtest_filter="$filter"
}

stage_nccl() {
  local test=(neural_tests --gtest_filter='GpuRanks.*')
  [[ $device == cuda ]] || test=(neural_tests --gtest_filter='Ranks.*')
  if ((cards > 1)); then
    google_test mpirun -np 2 "${test[@]}"
    return
  fi
  # NCCL refuses two ranks on one card, unless it takes them for two hosts.
  export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_MAX_CTAS=2
  google_test mpirun -np 1 env NCCL_HOSTID=first "${test[@]}" : -np 1 env NCCL_HOSTID=second "${test[@]}"
}

# The test trains with --device auto, so on the card if there is one.
stage_resume() {
  google_test neural_tests --gtest_filter=Program.AKilledRunResumesIdentically
}

stage_sanitizer() {
  [[ $device == cuda ]] || die "compute-sanitizer has no CPU counterpart" "$skipped"
  command -v compute-sanitizer >/dev/null || die "compute-sanitizer is not on PATH" "$skipped"
  local tool
  # Our kernels use no shared memory and no barrier, so the other two tools have nothing to see.
  for tool in memcheck initcheck; do
    google_test compute-sanitizer --tool "$tool" --error-exitcode 1 \
      --kernel-name kns=for_each_cell --report-api-errors no \
      neural_tests --gtest_filter=Gpu.BothGrusMatchLibTorchInDoublePrecision
  done
}

stage_bench() {
  local size=(--steps 40) runs=10
  [[ $device == cuda ]] || size=(--steps 1 --tasks 1 --set train.max_tokens=10) runs=2
  local ours=(kan_dist bench --json --device "$device" "${data_flags[@]}" "${size[@]}")
  "${ours[@]}" --export-batches "$work/batches.json" >"$results/one.json"
  "${ours[@]}" --set run.runs_per_rank=$runs >"$results/many.json"
  python3 "$work/source/bench/peer.py" "$work/batches.json" --device "$device" >"$results/peer.json"
  python3 "$work/source/bench/card.py" "$results"/{one,many,peer}.json
}

stage_experiment() {
  local size=()
  ((${#data_flags[@]} > 0)) || die "the bundle has no data; give --data DIR and --vectors FILE"
  [[ $device == cuda ]] ||
    size=(--sequences 2 --tasks 2 --set model.hidden=16 --set train.max_epochs=1 --set run.runs_per_rank=2)
  # USR1 comes before the turn ends, so that the ranks save.
  timeout --foreground --preserve-status --signal USR1 $((turn_seconds * 9 / 10)) \
    mpirun -np "$cards" --bind-to none kan_dist --config "$work/source/configs/paper.toml" \
    --methods kan --device "$device" --out "$results/paper" "${data_flags[@]}" "${size[@]}"
}

# timeout needs a program, so each stage runs in a second copy of this script.
if [[ -n ${KAN_STAGE:-} ]]; then
  if ((${#data_flags[@]} == 0)) && [[ -d $work/data ]]; then
    data_flags=(--data "$work/data/reviews" --vectors "$work/data/vectors.txt")
  fi
  "stage_$KAN_STAGE"
  exit
fi

again=(--bundle "$bundle" --work "$work" "${data_flags[@]}")
[[ $device == cuda ]] || again+=(--rehearse)
for stage in "${all_stages[@]}"; do
  if [[ " ${named[*]} " != *" $stage "* ]]; then
    [[ ! -e $results/$stage.passed ]] || continue
    ((${#named[@]} == 0)) || [[ $stage == build ]] || continue
  fi
  say "$stage, on $device"
  rm -f "$results/$stage.passed"
  status=0 started=$SECONDS
  KAN_STAGE=$stage timeout "$turn_seconds" bash "$0" "${again[@]}" "$stage" </dev/null 2>&1 |
    tee -a "$results/$stage.log" || status=$?
  echo $((SECONDS - started)) >>"$results/$stage.seconds"
  if ((status == 75)) || [[ $status == 124 && $stage == build ]]; then
    die "$stage is not finished; run the same command to go on" 75
  fi
  ((status != skipped)) || continue
  ((status == 0)) || die "$stage failed with status $status; see $results/$stage.log" 1
  touch "$results/$stage.passed"
done

for stage in "${all_stages[@]}"; do
  if [[ -e $results/$stage.passed ]]; then
    echo "$stage: passed on $device; seconds of each turn: $(xargs <"$results/$stage.seconds")"
  else
    echo "$stage: NOT RUN"
  fi
done
