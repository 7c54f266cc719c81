#!/usr/bin/env bash
# starter/rebuild.sh [DATA [OUT]]: fetches the data into DATA, and makes the ready files again. It
# needs kan_dist on PATH. OUT keeps each finished step, so the same command resumes.
set -euo pipefail

if (($# > 2)) || [[ ${1:-} == -* ]]; then
  echo "usage: launch/exec.sh starter/rebuild.sh [data [runs/starter]]" >&2
  exit 2
fi
here=$(dirname "$(readlink -f "$0")")
data=${1:-data}
out=${2:-runs/starter}

"$here/../launch/fetch-data.sh" --starter "$data"
python3 "$here/prepare.py" "$data" "$out/rows"

ready_model() { # NAME ENCODER
  [[ -e $out/$1-pool.h5 ]] ||
    kan_dist learn "$out/$1-pool.h5" --task amazon --train "$out/rows/pool.jsonl" --encoder "$2"
  [[ -e $out/$1.h5 ]] ||
    kan_dist starter "$out/$1.h5" --data "$out/rows/english" --pool "$out/$1-pool.h5" \
      --weight amazon=4 --weight tweets=2 --weight examples=2
}
ready_model starter base+reviews
ready_model base base
[[ -e $out/plain.h5 ]] || kan_dist export "$out/base.h5" -o "$out/plain.h5"
# Only this encoder's last layer was trained to give a text and its translation one vector. It finds
# praise in other languages fainter than in English, which the weight of that class makes up for.
[[ -e $out/multilingual.h5 ]] ||
  kan_dist starter "$out/multilingual.h5" --data "$out/rows/multilingual" \
    --weight amazon=4 --weight positive=1.6 \
    --encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --set encoder.layer=12
[[ -e $out/aspects.h5 ]] || kan_dist aspects learn "$out/aspects.h5" --data "$out/rows/aspects"
install -m 644 "$out"/{starter,plain,multilingual,aspects}.h5 "$here"
