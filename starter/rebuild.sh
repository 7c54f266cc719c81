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
if [[ ! -e $out/pool.h5 ]]; then
  kan_dist train --config /dev/null --methods analytic --sequences 1 --data "$data/amazon24" \
    --out "$out/amazon"
  kan_dist merge "$out/amazon/analytic/0/model.h5" --name amazon -o "$out/pool.h5"
fi
[[ -e $out/starter.h5 ]] ||
  kan_dist starter "$out/starter.h5" --data "$out/rows/english" --pool "$out/pool.h5" \
    --weight amazon=4 --weight tweets=2 --weight examples=2
# Only this encoder's last layer was trained to give a text and its translation one vector. It finds
# praise in other languages fainter than in English, which the weight of that class makes up for.
[[ -e $out/multilingual.h5 ]] ||
  kan_dist starter "$out/multilingual.h5" --data "$out/rows/multilingual" \
    --weight amazon=4 --weight positive=1.6 \
    --encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --set encoder.layer=12
[[ -e $out/aspects.h5 ]] || kan_dist aspects learn "$out/aspects.h5" --data "$out/rows/aspects"
install -m 644 "$out"/{starter,multilingual,aspects}.h5 "$here"
