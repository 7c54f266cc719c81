#!/usr/bin/env bash
# launch/fetch-data.sh [--corpus-only | --starter] [FOLDER]: fetches the paper's reviews (75 MB) and
# GloVe (2.2 GB) into FOLDER, by default ./data, and verifies them. Run it again to resume.
# --starter takes the labelled sentences of the ready model in place of GloVe.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

# The variables let a site use its own mirror.
corpus_url=${KAN_CORPUS_URL:-https://raw.githubusercontent.com/ZixuanKe/LifelongSentClass/d02aae9/dat/dsc}
corpus_checksums=${KAN_CORPUS_CHECKSUMS:-$KAN_ROOT/launch/amazon24.sha256}
glove_url=${KAN_GLOVE_URL:-https://nlp.stanford.edu/data/glove.840B.300d.zip}
glove_checksum=${KAN_GLOVE_CHECKSUM:-c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f}
github_url=${KAN_GITHUB_URL:-https://raw.githubusercontent.com}

folder=data
with_glove=true
with_opinions=false
for argument; do
  case $argument in
    --corpus-only) with_glove=false ;;
    --starter) with_glove=false with_opinions=true ;;
    -h | --help) sed -n '2,4s/^# //p' "$0" && exit ;;
    -*) die "unknown flag $argument; usage: launch/fetch-data.sh [--corpus-only | --starter] [FOLDER]" 2 ;;
    *) folder=$argument ;;
  esac
done
command -v curl >/dev/null || die "install curl, then run again"

# fetch URL FILE CHECKSUM [CURL FLAG]
fetch() {
  local url=$1 file=$2 checksum=$3 display=${4:---silent} status attempt
  has_checksum "$file" "$checksum" && return
  [[ ! -e $file ]] || die "$file is not the published file; move it away, then run again"
  for attempt in 1 2 3 4 5; do
    status=0
    curl --fail --location --show-error "$display" --connect-timeout 30 --speed-limit 1 \
      --speed-time 60 --continue-at - --output "$file.part" "$url" </dev/null || status=$?
    if has_checksum "$file.part" "$checksum"; then
      mv "$file.part" "$file"
      return
    fi
    case $status in
      0 | 33) rm -f "$file.part" ;; # whole but wrong, or a server that cannot resume
      22) break ;;                  # the server said no
      *) sleep $((attempt - 1)) ;;
    esac
  done
  ((status != 0)) || die "$url does not match its checksum; docs/data.md says how to use a mirror"
  die "cannot fetch $url; run the same command again to resume"
}

# fetch_from_commit REPOSITORY/COMMIT/PATH FILE: the commit fixes what the file holds.
fetch_from_commit() {
  local url=$github_url/$1 file=$folder/opinions/$2
  [[ -e $file ]] && return
  curl --fail --location --silent --show-error --connect-timeout 30 --retry 4 --create-dirs \
    --output "$file.part" "$url" </dev/null ||
    die "cannot fetch $url; run the same command again to resume"
  mv "$file.part" "$file"
}

fetch_opinions() {
  local name
  say "fetching labelled sentences and tweets into $folder/opinions"
  for name in {coursera,food,laptop,phone,restaurant}/en/{train,dev}.txt food/{de,es,zh}/train.txt; do
    fetch_from_commit "swaggy66/M-ABSA/cb3121a/data/$name" "m-absa/$name"
  done
  for name in train.xml val.xml; do
    fetch_from_commit "siat-nlp/MAMS-for-ABSA/cddcdb0/data/MAMS-ATSA/raw/$name" "mams/$name"
  done
  for name in {english,german}/train_{text,labels}.txt; do
    fetch_from_commit "cardiffnlp/xlm-t/874214d/data/sentiment/$name" "xlm-t/$name"
  done
}

fetch_all() {
  local checksum name display=--silent
  mkdir -p "$folder/amazon24"
  say "fetching the paper's reviews into $folder/amazon24"
  while read -r checksum name; do
    fetch "$corpus_url/$name" "$folder/amazon24/$name" "$checksum"
  done < <(grep '^[^#]' "$corpus_checksums")
  ! $with_opinions || fetch_opinions
  $with_glove || return 0
  say "fetching GloVe into $folder/glove.840B.300d.zip"
  [[ ! -t 2 ]] || display=--progress-bar
  fetch "$glove_url" "$folder/glove.840B.300d.zip" "$glove_checksum" "$display"
}

[[ -r $corpus_checksums ]] || die "cannot read $corpus_checksums" 2
locked "$folder/.lock" fetch_all
$with_opinions ||
  say "done. Train with: --data $folder/amazon24 --vectors $folder/glove.840B.300d.zip"
