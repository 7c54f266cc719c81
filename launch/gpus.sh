# shellcheck shell=bash
# Whether the pinned CUDA build can run on a host's GPUs. common.sh sources this.

GPU_QUERY=(nvidia-smi "--query-gpu=name,driver_version,compute_cap" "--format=csv,noheader")
OWN_BUILD="build with the site's own CUDA 12 (docs/install.md), or set KAN_BUILD=cpu"

# gpu_obstacle < REPORT: says why CUDA 13 cannot run on the GPUs in GPU_QUERY's report, if it cannot.
gpu_obstacle() {
  awk -F ', *' 'NF != 3 { next }
    $3 ~ /^[0-9]/ && $3 < 7.5 { print "the pinned CUDA 13 does not support the " $1; exit }
    $2 + 0 < 580 { print "the pinned CUDA 13 needs driver 580, and the " $1 " has " $2; exit }'
}

has_gpu() { [[ $(nvidia-smi -L 2>/dev/null) == *"GPU 0"* ]]; }

# The same for this host. A driver that is too old to report the capability is asked for the rest.
own_gpu_obstacle() {
  local report
  report=$("${GPU_QUERY[@]}" 2>/dev/null) ||
    report=$(nvidia-smi --query-gpu=name,driver_version,index --format=csv,noheader 2>/dev/null |
      sed 's/[0-9]*$/unknown/') || true
  gpu_obstacle <<<"$report"
}

has_usable_gpu() { has_gpu && [[ -z $(own_gpu_obstacle) ]]; }

# choose_flavour: sets FLAVOUR, before anything is installed.
choose_flavour() {
  local obstacle=
  FLAVOUR=${KAN_BUILD:-$(has_gpu && echo cuda || echo cpu)}
  [[ $FLAVOUR =~ ^(cpu|cuda)$ ]] || die "KAN_BUILD is '$FLAVOUR'; set it to cpu or cuda" 2
  # A login node's own GPU says nothing of those that a job will get.
  if [[ $FLAVOUR == cuda && -z ${KAN_SUBMITTING:-} ]] && has_gpu; then obstacle=$(own_gpu_obstacle); fi
  [[ -n $obstacle ]] || return 0
  [[ -z ${KAN_BUILD:-} ]] || die "$obstacle; $OWN_BUILD" 2
  say "$obstacle, so this runs on the CPU. To use the GPU, or to end this message, $OWN_BUILD"
  FLAVOUR=cpu
}
