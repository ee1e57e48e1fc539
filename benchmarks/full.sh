#!/bin/bash
# benchmarks/full.sh DATA OUT [PART...]    by default all: headline encoders reranked movielens protocols bft
#
# The full benchmark: many hours on two cores. DATA holds beauty.db, sports.db, instruments.db,
# ml1m.db and retail.db, as docs/results.md describes them. The runs go to bench folders under OUT,
# and the same command goes on after an interruption. FLAGS in the environment go to every run.
# shellcheck disable=SC2317 # The parts are called by name.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
if (($# < 2)); then
    sed -n '2,6s/^# \?//p' "$0" >&2
    exit 2
fi
data=$1 out=$2
shift 2
read -ra extra <<<"${FLAGS:-}"
reranked=(--models "markov,sasrec,sasrec-bft,hstu,hstu-bft" --rerank)

# bench FOLDER NAME,NAME... [FLAG...]
bench() {
    local names
    IFS=, read -ra names <<<"$2"
    names=("${names[@]/%/.db}")
    "${SEQREC:-$here/../build/seqrec}" bench "${names[@]/#/$data/}" -o "$out/$1" \
        --config "$here/full.ini" "${@:3}" "${extra[@]}"
}

# The README's figures and picture. The next two parts go on from these runs.
part_headline() {
    bench headline beauty --no-item-features --models itemknn,markov,sasrec,sasrec-bft,sasrec+rerank
    bench headline beauty --item-words --models markov+rerank,sasrec,sasrec+rerank --penalty-sweep
    mkdir -p "$out/main"
    cp -ru "$out/headline/runs" "$out/main"
}

part_encoders() {
    bench main beauty,sports,instruments --no-item-features
}

part_reranked() {
    local refit=(--no-item-features --refit --seeds 1)
    bench main beauty,sports "${reranked[@]}" --item-words
    bench main beauty,sports,instruments "${reranked[@]}" --no-item-features
    # Two refits stand among the other models, to show what a refit adds.
    bench main beauty,sports,instruments --models markov,sasrec --rerank "${refit[@]}"
    bench refit beauty,sports,instruments "${reranked[@]}" "${refit[@]}"
}

part_movielens() {
    local flags=(--no-item-features --seeds 1)
    bench movielens ml1m "${flags[@]}"
    bench movielens ml1m "${flags[@]}" --models bert4rec-bft --no-bft-gain-gradient
    bench movielens ml1m "${flags[@]}" "${reranked[@]}"
    bench movielens ml1m "${flags[@]}" "${reranked[@]}" --refit
}

part_protocols() {
    local listed=popular,trending,markov,itemknn,sasrec
    local flags=(--models "$listed" --rerank --item-words --seeds 1)
    bench protocols beauty "${flags[@]}" --ties shuffle
    bench protocols beauty "${flags[@]}" --split time --clock live
    bench protocols beauty --models sasrec+rerank --no-item-features --seeds 1 \
        --split time --clock live
    bench protocols beauty "${flags[@]}" --cold-items 0.1
    bench protocols retail "${flags[@]}" --models "$listed,repeat" --target basket --seen keep
    bench seen beauty,sports "${flags[@]}" --seen keep
    bench seen instruments --models popular,markov,itemknn,sasrec --rerank --seeds 1 --seen keep
}

# BFT under the plain recipe of the original papers, and with noisy histories.
part_bft() {
    local flags=(--models "hstu,hstu-bft" --no-item-features)
    bench plain instruments "${flags[@]}" --average 0 --weight-decay 0 --sampler uniform --lr 0.001
    bench noise instruments "${flags[@]}" --noise 0.2
}

(($#)) || set -- headline encoders reranked movielens protocols bft
for part; do
    "part_$part"
done
