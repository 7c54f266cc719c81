#!/usr/bin/env bash
# gpu-check.sh [--bundle DIR] [--work DIR] [--data DIR --vectors FILE] [--rehearse] [STAGE]...
# Builds kan_dist from a bundle (see bundle.sh) and checks it on this host's GPUs. It needs only a
# C++ compiler, CUDA, CMake, ninja, and a python3 with the torch and NCCL wheels.
# Stages: build; parity commands nccl resume sanitizer, side by side; bench experiment encoder adapt.
# A call takes at most nine minutes (KAN_TURN_SECONDS); status 75 means that the same command will go
# on. A stage that has passed or failed is repeated only if it is named or the bundle is new.
# --rehearse needs no GPU: it runs each stage's CPU counterpart.
# shellcheck disable=SC2329  # the stages are called by name
set -euo pipefail

say() { printf 'gpu-check: %s\n' "$*" >&2; }
die() {
  say "$1"
  exit "${2:-2}"
}

# The checks of correctness share the GPU. Each measurement has it alone, the most wanted first.
checks=(parity commands nccl resume sanitizer)
measurements=(bench experiment encoder adapt)
all_stages=(build "${checks[@]}" "${measurements[@]}")
unfinished=75 skipped=77 timed_out=124 killed=137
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
    -h | --help) sed -n '2,8s/^# //p' "$0" && exit ;;
    *)
      [[ " ${all_stages[*]} " == *" $1 "* ]] || die "'$1' is no flag or stage; see --help"
      named+=("$1")
      ;;
  esac
  shift
done
[[ -f $bundle/dependencies.tar.xz ]] || die "$bundle is no bundle; make one with cluster/bundle.sh"
bundle=$(readlink -f "$bundle")
[[ -d $work/cpu || -d $work/cuda || -z $(ls -A "$work" 2>/dev/null) ]] ||
  die "$work holds other files; give --work a new folder"
mkdir -p "$work/$device"
work=$(readlink -f "$work")
echo '*' >"$work/.gitignore"
results=$work/$device
prefix=$work/prefix
turn_seconds=${KAN_TURN_SECONDS:-540}

# Open MPI is told where it has moved to, and to use shared memory alone.
export PATH=$work/build/bin:$prefix/bin:$PATH KAN_CACHE=$work/cache
export OPAL_PREFIX=$prefix PRTE_PREFIX=$prefix PMIX_PREFIX=$prefix
export PRTE_MCA_plm_ssh_agent=false PMIX_MCA_pcompress_base_silence_warning=1
# shellcheck source=launch/mpi.sh
source "$bundle/mpi.sh"
prepare_mpi
prepare_single_host

count_gpus() {
  gpus=1
  [[ $device == cpu ]] || gpus=$(python3 -c 'import torch; print(torch.cuda.device_count())')
  ((gpus > 0)) || die "no GPU is visible; --rehearse runs without one"
}

# A test that was skipped has not passed, and nor has a filter that matches none.
google_test() {
  local output=$results/test-$BASHPID.log status=0
  "$@" | tee "$output" || status=$?
  ! grep -qE 'SKIPPED|PASSED +\] 0 tests' "$output" || status=1
  rm -f "$output"
  return "$status"
}

stage_build() {
  local archive packages
  if [[ ! -e $work/unpacked ]]; then
    rm -rf "$prefix" "$work/source" "$work/data"
    for archive in "$bundle"/*.tar.xz; do
      python3 -m tarfile --filter tar --extract "$archive" "$work"
    done
    touch "$work/unpacked"
  fi
  packages=$(python3 -c 'import pathlib, torch; print(pathlib.Path(torch.__file__).parents[1])')
  # A GPU's check needs none of the options, and the host's OpenSSL would clash with the bundle's.
  local flags=(-G Ninja -DKAN_CUDA=ON -DKAN_{ARCHIVE,HUB,ONEDNN,PARQUET,SENTENCEPIECE,SERVER,XLSX}"=OFF"
    -DCMAKE_PREFIX_PATH="$prefix;$packages/torch;$packages/nvidia/nccl"
    -DCMAKE_EXE_LINKER_FLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib:$packages/nvidia/cu13/lib")
  # Named, or CMake would ask the host's own mpicxx and h5cc.
  cmake -S "$work/source" -B "$work/build" "${flags[@]}" \
    -DHDF5_ROOT="$prefix" -DHDF5_NO_FIND_PACKAGE_CONFIG_FILE=ON \
    -DMPI_CXX_HEADER_DIR="$prefix/include" -DMPI_CXX_LIB_NAMES=mpi \
    -DMPI_mpi_LIBRARY="$prefix/lib/libmpi.so" -DMPIEXEC_EXECUTABLE="$prefix/bin/mpirun"
  ninja -C "$work/build" -j "$(nproc)" kan_dist neural_tests
}

stage_bench() {
  local size=(--steps 200) runs=10
  [[ $device == cuda ]] || size=(--steps 1 --tasks 1 --set train.max_tokens=10) runs=2
  local ours=(kan_dist bench --json --device "$device" "${data_flags[@]}" "${size[@]}")
  local many=(--set "run.runs_per_rank=$runs") fp32=(--set run.tf32=false)
  "${ours[@]}" --export-batches "$work/batches.json" | tee "$results/one.json"
  "${ours[@]}" "${many[@]}" | tee "$results/many.json"
  python3 "$work/source/bench/peer.py" "$work/batches.json" --device "$device" >"$results/peer.json"
  # The table that is most wanted stands even if the rest runs out of time.
  python3 "$work/source/bench/gpu.py" "$results"/{peer,one,many}.json >"$results/speeds.txt"
  "${ours[@]}" "${fp32[@]}" | tee "$results/one-fp32.json"
  "${ours[@]}" "${many[@]}" "${fp32[@]}" | tee "$results/many-fp32.json"
  python3 "$work/source/bench/gpu.py" "$results"/{peer,one,many,one-fp32,many-fp32}.json |
    tee "$results/speeds.txt"
}

# Speed does not depend on the weights, so random ones of the default encoder's shape serve.
stage_encoder() {
  local size=(--steps 1000) batches=(8192 32768 131072) reviews=() words=() folder=$work/encoder
  [[ $device == cuda ]] || size=(--steps 1 --set encoder.layer=1 --set run.encoder=reference) batches=(512)
  set -- "${data_flags[@]}"
  while (($# > 0)); do
    if [[ $1 == --data ]]; then reviews=("$1" "$2"); elif [[ $2 == *.txt ]]; then words=("$2"); fi
    shift 2
  done
  rm -rf "$folder" "$work/sample.model"
  python3 "$work/source/bench/random_encoder.py" "$folder" "${words[@]}"
  kan_dist bench --json --device "$device" --encoder "$folder" "${reviews[@]}" "${size[@]}" \
    --export-batches "$work/sample.json" | tee "$results/encoder.json"
  python3 -c 'import transformers' || die "the comparison needs transformers" "$skipped"
  python3 "$work/source/bench/encoder_peer.py" transformers "$work/sample.json" --encoder "$folder" \
    --device "$device" --batch-tokens "${batches[@]}" | tee "$results/encoder-peer.json"
  python3 -c 'import json, sys
ours, peer = (json.load(open(name))["encode_tokens_per_s"] for name in sys.argv[1:])
print(f"The encoder: {ours:,.0f} tokens a second, {ours / peer:.2f} times transformers in bf16")' \
    "$results"/encoder{,-peer}.json | tee "$results/speeds-encoder.txt"
}

stage_adapt() {
  local size=(--steps 50) reviews=() folder=$work/adapting
  [[ $device == cuda ]] || size=(--steps 1 --set encoder.layer=1 --set adapt.batch_size=2)
  [[ ${data_flags[0]:-} != --data ]] || reviews=("${data_flags[@]:0:2}")
  rm -rf "$folder"
  python3 "$work/source/bench/random_encoder.py" "$folder"
  kan_dist bench --adapt --json --device "$device" --encoder "$folder" "${reviews[@]}" "${size[@]}" \
    --export-batches "$work/steps.json" | tee "$results/adapt.json"
  python3 -c 'import transformers' || die "the comparison needs transformers" "$skipped"
  python3 "$work/source/bench/adapt_peer.py" "$work/steps.json" --encoder "$folder" --device "$device" |
    tee "$results/adapt-peer.json"
  python3 -c 'import json, sys
ours, peer = (json.load(open(name))["adapt_tokens_per_s"] for name in sys.argv[1:])
print(f"Adapting: {ours:,.0f} tokens a second, {ours / peer:.2f} times transformers in bf16")' \
    "$results"/adapt{,-peer}.json | tee "$results/speeds-adapt.txt"
}

stage_experiment() {
  local size=()
  ((${#data_flags[@]} > 0)) || die "the bundle has no data; give --data DIR and --vectors FILE" "$skipped"
  [[ $device == cuda ]] ||
    size=(--sequences 2 --tasks 2 --set model.hidden=16 --set train.max_epochs=1 --set run.runs_per_rank=2)
  # USR1 comes before the call ends, so that the ranks save.
  timeout --foreground --preserve-status --signal USR1 $((KAN_STAGE_SECONDS * 9 / 10 - SECONDS)) \
    mpirun -np 8 --bind-to none kan_dist --config "$work/source/configs/paper.toml" \
    --methods kan --device "$device" --out "$results/paper" "${data_flags[@]}" "${size[@]}" || return
  local earlier grus
  earlier=$(awk '{ sum += $1 } END { print sum + 0 }' "$results/experiment.seconds" 2>/dev/null) || true
  grus=$(python3 -c 'import json, sys
print(*{gru for run in json.load(open(sys.argv[1]))["runs"] for gru in run["grus"]})' \
    "$results/paper/results.json")
  echo "The experiment: $((SECONDS + ${earlier:-0})) s, with $grus" | tee "$results/speeds-experiment.txt"
}

stage_parity() {
  local filter='GpuKernel.*:Gpu.*'
  [[ $device == cuda ]] || filter='EmulatedGru.*:GruAgainstLibTorch.*:StartUpCheck.*:ReferenceGru.*:TorchTransformer.*'
  google_test neural_tests --gtest_filter="$filter"
}

stage_commands() {
  google_test neural_tests --gtest_filter="*/Commands.*/$device"
}

stage_nccl() {
  local test=(neural_tests --gtest_filter='GpuRanks.*')
  [[ $device == cuda ]] || test=(neural_tests --gtest_filter='Ranks.*')
  count_gpus
  if ((gpus > 1)); then
    google_test mpirun -np 2 "${test[@]}"
    return
  fi
  # NCCL refuses two ranks on one GPU, unless it takes them for two hosts.
  export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_MAX_CTAS=2
  google_test mpirun -np 1 env NCCL_HOSTID=first "${test[@]}" : -np 1 env NCCL_HOSTID=second "${test[@]}"
}

# The test trains with --device auto, so on the GPU if there is one.
stage_resume() {
  count_gpus
  google_test neural_tests --gtest_filter=Program.AKilledRunResumesIdentically
  python3 "$work/source/cluster/gpu-check-resume.py" "$results/resume" "$device"
}

stage_sanitizer() {
  [[ $device == cuda ]] || die "compute-sanitizer has no CPU counterpart" "$skipped"
  command -v compute-sanitizer >/dev/null || die "compute-sanitizer is not on PATH" "$skipped"
  local tool status=0 running=() one
  # No kernel is filtered out, or initcheck would miss its writes; this test runs only ours and cuBLAS's.
  for tool in memcheck initcheck racecheck synccheck; do
    google_test compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no \
      neural_tests --gtest_filter='GpuKernel.*' &
    running+=($!)
  done
  for one in "${running[@]}"; do wait "$one" || status=1; done
  return "$status"
}

# timeout needs a program, so each stage runs in a second copy of this script.
if [[ -n ${KAN_STAGE_SECONDS:-} ]]; then
  if ((${#data_flags[@]} == 0)) && [[ -d $work/data ]]; then
    data_flags=(--data "$work/data/reviews" --vectors "$work/data/vectors.txt")
  fi
  "stage_${named[0]}"
  exit
fi

verdict_of() { cat "$results/$1.verdict" 2>/dev/null || echo "not run"; }

# timeout leads a process group. What outlives a stage there would keep the GPU.
end_stage() {
  [[ -z ${stage_group:-} ]] || kill -KILL -- "-$stage_group" 2>/dev/null || true
}

# Building and training go on in the next call. Any other stage starts again, so it must end within
# a quarter of a call, and one that hangs cannot starve the rest. It runs in a shell of its own.
run_stage() {
  local stage=$1 grace=3 status=0 started=$SECONDS verdict
  local seconds=$((turn_seconds - started - grace)) cut_short=unfinished
  # Too little of a call would end a stage before it could save, and timeout takes 0 for no limit.
  ((seconds > turn_seconds / 18)) || return 0
  if [[ $stage != build && $stage != experiment ]] && ((seconds >= turn_seconds / 4)); then
    seconds=$((turn_seconds / 4)) cut_short="FAILED: no end in $((turn_seconds / 4)) s"
  fi
  local again=(--bundle "$bundle" --work "$work" "${data_flags[@]}")
  [[ $device == cuda ]] || again+=(--rehearse)
  trap end_stage EXIT
  # Not a pipeline, which would wait for whatever the stage left running.
  KAN_STAGE_SECONDS=$seconds timeout --kill-after "$grace" "$seconds" bash "$0" "${again[@]}" "$stage" \
    </dev/null > >(tee -a "$results/$stage.log" | sed -u "s/^/$stage: /") 2>&1 &
  stage_group=$!
  wait "$stage_group" || status=$?
  echo $((SECONDS - started)) >>"$results/$stage.seconds"
  case $status in
    0) verdict=passed ;;
    "$skipped") verdict=skipped ;;
    "$unfinished") verdict=unfinished ;;
    *) verdict="FAILED: status $status" ;;
  esac
  if ((status == timed_out || status == killed)) && ((SECONDS - started >= seconds)); then
    verdict=$cut_short
  fi
  echo "$verdict" >"$results/$stage.verdict"
}

is_pending() { [[ $(verdict_of "$1") =~ ^(not run|unfinished)$ ]]; }

checksum=$(cat "$bundle"/*.tar.xz | cksum)
if [[ $(cat "$work/checksum" 2>/dev/null) != "$checksum" ]]; then
  rm -f "$work/unpacked" "$work"/*/*.verdict "$work"/*/*.seconds "$work"/*/speeds*.txt
  echo "$checksum" >"$work/checksum"
fi
wanted=("${named[@]}")
((${#named[@]} > 0)) || wanted=("${all_stages[@]}")
for stage in "${named[@]}"; do rm -f "$results/$stage.verdict"; done
[[ $(verdict_of build) == passed ]] || rm -f "$results/build.verdict"

is_wanted() { [[ $1 == build || " ${wanted[*]} " == *" $1 "* ]]; }

side_by_side() {
  local stage
  for stage; do
    if ! is_wanted "$stage" || ! is_pending "$stage"; then continue; fi
    say "$stage, on $device"
    run_stage "$stage" &
  done
  wait
}
trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT

side_by_side build
if [[ $(verdict_of build) == passed ]]; then
  side_by_side "${checks[@]}"
  for stage in "${measurements[@]}"; do side_by_side "$stage"; done
else
  wanted=(build)
fi

status=0
for stage in "${all_stages[@]}"; do
  is_wanted "$stage" || continue
  if is_pending "$stage"; then
    status=$unfinished
  elif [[ $(verdict_of "$stage") == FAILED* ]] && ((status == 0)); then
    status=1
  fi
done

sleep 0.2 # for the last stage's tee
echo
cat "$results"/speeds*.txt 2>/dev/null || true
printf '\n%-12s%-28s%s\n' stage "on $device" "seconds of each turn"
for stage in "${all_stages[@]}"; do
  printf '%-12s%-28s%s\n' "$stage" "$(verdict_of "$stage")" "$(xargs 2>/dev/null <"$results/$stage.seconds")"
done
echo "The logs are in $results."
((status != unfinished)) || echo "Run the same command to go on."
exit "$status"
