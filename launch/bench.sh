#!/usr/bin/env bash
# launch/bench.sh [NAME] [ARGS]: runs bench/NAME, by default the comparison with PyTorch. Run nothing
# else meanwhile. NAME is compare, encoder, adapt, insights, starter, claims, clients, server, serving,
# scaling, libraries, pooled or crfsuite.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

install_encoder_peers() {
  [[ -e $ENVIRONMENT/.wheels ]] && return
  say "installing the encoder's peers into $ENVIRONMENT (first use only)"
  logged "$ENVIRONMENT.log" "pip" "$ENVIRONMENT/bin/python" -m pip install --no-cache-dir --no-compile \
    ctranslate2==4.9.5 onnx==1.24.0 onnxruntime==1.32.0 sentence-transformers==6.3.0 transformers==5.17.0 \
    'fastapi==0.*' 'uvicorn[standard]==0.*'
  touch "$ENVIRONMENT/.wheels"
}

benchmark=compare
if [[ ${1:-} =~ ^(compare|encoder|adapt|insights|starter|claims|clients|server|serving|scaling|libraries|pooled|crfsuite)$ ]]; then
  benchmark=$1
  shift
fi

activate
if [[ $benchmark == claims ]]; then
  build claims
  exec claims "$@"
fi
build kan_dist
[[ $benchmark != serv* ]] || build callers
[[ $benchmark != clients ]] || build crowd
[[ $* != *--processor* ]] || build older_processor
prepare_mpi
prepare_single_host
if [[ $benchmark == encoder || $benchmark == server ]]; then
  environment encoder-peers
  locked "$ENVIRONMENT.lock" install_encoder_peers
else
  environment peer
fi
exec "$ENVIRONMENT/bin/python" -B "$KAN_ROOT/bench/$benchmark.py" "$@"
