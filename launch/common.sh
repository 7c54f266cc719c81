# shellcheck shell=bash
# Shared by the launch scripts: pinned environments in the user's cache, and the build.
# Nothing here writes to standard output or reads standard input.

KAN_ROOT=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
KAN_CACHE=${KAN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kan_dist}
KAN_BUILDS=${KAN_BUILD_DIR:-$KAN_ROOT/build}
MICROMAMBA_VERSION=2.3.2-0
# shellcheck source=launch/mpi.sh
source "$KAN_ROOT/launch/mpi.sh"
# shellcheck source=launch/cld2.sh
source "$KAN_ROOT/launch/cld2.sh"
# shellcheck source=launch/gpus.sh
source "$KAN_ROOT/launch/gpus.sh"

say() { printf 'kan_dist: %s\n' "$*" >&2; }
die() { say "$1"; exit "${2:-1}"; }

# locked FILE COMMAND...: clones share the cache, so they take turns. On some file systems this
# holds only within a host, so batch jobs leave all building to cluster/submit.sh.
locked() {
  local file=$1
  shift
  mkdir -p "$(dirname "$file")"
  {
    flock 9 || say "cannot lock $file; going on without the lock"
    "$@" 9>&-
  } 9>"$file"
}

# logged FILE WHAT COMMAND...: the command's output is shown only if it fails.
logged() {
  local log=$1 what=$2
  shift 2
  "$@" </dev/null >"$log" 2>&1 && return
  tail -n 40 "$log" >&2
  die "$what failed; the whole output is in $log"
}

# install_debian_packages NAME...: those that are missing. It needs root.
install_debian_packages() {
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) == installed ]] && return
  say "installing $*"
  mkdir -p "$KAN_CACHE"
  logged "$KAN_CACHE/apt.log" "apt-get update" apt-get update
  DEBIAN_FRONTEND=noninteractive logged "$KAN_CACHE/apt.log" "installing them" \
    apt-get install --yes --no-install-recommends "$@"
}

has_checksum() { [[ -f $1 && $(sha256sum <"$1") == "$2 "* ]]; }

fetch_micromamba() {
  local target=$1 platform url checksum
  case $(uname -m) in
    x86_64) platform=linux-64 ;;
    aarch64) platform=linux-aarch64 ;;
    *) die "no pinned environment for $(uname -m); build with plain CMake (docs/install.md)" ;;
  esac
  command -v curl >/dev/null || die "install curl, or one of micromamba, mamba and conda"
  url=${KAN_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download}
  url=$url/$MICROMAMBA_VERSION/micromamba-$platform
  say "fetching micromamba from $url"
  mkdir -p "$(dirname "$target")"
  if ! curl -fsSL --retry 3 -o "$target.part" "$url" ||
    ! checksum=$(curl -fsSL --retry 3 "$url.sha256"); then
    die "cannot fetch $url; put micromamba, mamba or conda on PATH and run again"
  fi
  has_checksum "$target.part" "${checksum:0:64}" || die "$url does not match its checksum; run again"
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

create_environment() {
  local prefix=$1 manager
  shift
  [[ -e $prefix/.complete ]] && return
  if ! manager=$(type -P micromamba || type -P mamba || type -P conda); then
    manager=$KAN_CACHE/bin/micromamba
    [[ -x $manager ]] || locked "$manager.lock" fetch_micromamba "$manager"
  fi
  say "installing pinned dependencies into $prefix (first use only)"
  rm -rf "$prefix"
  # The packages carry these libraries to hosts whose glibc is older than this one's.
  CONDA_OVERRIDE_GLIBC=2.28 MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$KAN_CACHE/mamba} \
    logged "$prefix.log" "the installation" \
    "$manager" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  touch "$prefix/.complete"
}

# locate_environment LIST...: sets PINS to those of launch/environments/LIST.txt, of which a later
# list's wins, and ENVIRONMENT to their prefix. That is named by the pins, so clones with other pins
# never disturb each other.
locate_environment() {
  local list files=()
  for list; do files+=("$KAN_ROOT/launch/environments/$list.txt"); done
  mapfile -t PINS < <(awk -F= '/^[^#]/ { if (!($1 in at)) at[$1] = ++n; pin[at[$1]] = $0 }
    END { for (i = 1; i <= n; i++) print pin[i] }' "${files[@]}")
  ENVIRONMENT=$KAN_CACHE/envs/$list-$(printf '%s\n' "${PINS[@]}" | sha256sum | cut -c1-10)
}

# environment LIST...: the same, and installs them if they are missing.
environment() {
  locate_environment "$@"
  [[ -e $ENVIRONMENT/.complete ]] ||
    locked "$ENVIRONMENT.lock" create_environment "$ENVIRONMENT" "${PINS[@]}"
}

# activate: puts the build environment on PATH and sets FLAVOUR and BUILD_DIR.
activate() {
  choose_flavour
  environment readers
  READERS=$ENVIRONMENT
  if [[ $FLAVOUR == cpu ]]; then
    environment front trainer cpu
  else
    # A login node has no driver for conda to find.
    CONDA_OVERRIDE_CUDA=13.0 environment front trainer cuda
  fi
  enter_environment
}

# activate_front: the same for the program alone, which needs neither LibTorch nor MPI. It has the
# readers of rarer files only once their libraries are installed.
activate_front() {
  FLAVOUR=front
  locate_environment readers
  READERS=$ENVIRONMENT
  [[ -e $READERS/.complete ]] || READERS=
  environment front
  enter_environment
}

enter_environment() {
  [[ -e $ENVIRONMENT/lib/libcld2.a ]] || locked "$ENVIRONMENT.lock" install_cld2
  BUILD_DIR=$KAN_BUILDS/$FLAVOUR
  export PATH=$BUILD_DIR/bin:$ENVIRONMENT/bin:$PATH
  export CCACHE_DIR=${CCACHE_DIR:-$KAN_CACHE/ccache} CCACHE_BASEDIR=$KAN_ROOT CCACHE_NOHASHDIR=1
}

# One LibTorch file needs up to 2 GB to compile.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ {
    jobs = int($2 / 2000000); print (jobs < 1 ? 1 : jobs < cores ? jobs : cores) }' /proc/meminfo
}

build_unlocked() {
  local preset=$1 directory=$2 target=$3 stamp=$ENVIRONMENT$'\n'$KAN_ROOT$'\n'$READERS
  if [[ $(cat "$directory/environment" 2>/dev/null) != "$stamp" ]]; then
    logged "$directory/configure.log" "configuring" env -u CXXFLAGS -u CPPFLAGS -u LDFLAGS \
      cmake --fresh -S "$KAN_ROOT" -B "$directory" --preset "$preset" \
      -DCMAKE_PREFIX_PATH="$ENVIRONMENT" -DCMAKE_CXX_COMPILER="$ENVIRONMENT/bin/g++" \
      -DCMAKE_C_COMPILER="$ENVIRONMENT/bin/gcc" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
      -DCMAKE_CUDA_HOST_COMPILER="$ENVIRONMENT/bin/g++" -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache \
      -DKAN_READERS_PREFIX="$READERS" -DKAN_{ARCHIVE,PARQUET,XLSX}"=${READERS:+ON}"
    echo "$stamp" >"$directory/environment"
  fi
  [[ $(ninja -C "$directory" -n "$target" 2>&1) == *"no work to do"* ]] && return
  say "building in $directory (some minutes the first time)"
  logged "$directory/build.log" "the build" ninja -C "$directory" -j "$(build_jobs)" "$target"
}

# build TARGET [PRESET]: brings a target up to date. Call activate first.
build() {
  local preset=${2:-$FLAVOUR}
  local directory=$KAN_BUILDS/$preset
  locked "$directory/lock" build_unlocked "$preset" "$directory" "$1"
}
