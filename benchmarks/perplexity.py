"""Perplexity on WikiText-2, with words as items, for the claims of the mHC-SSM paper.

Usage: perplexity.py TRAIN.txt.gz TEST.txt.gz [--build build]      needs torch and safetensors

The models learn from nine tenths of TRAIN, under the full softmax, and the last tenth chooses their
epochs. A word that the nine tenths lack is <unk>. Every word of TEST but the first is scored, in
windows of 64, by the PyTorch peer on seqrec's weights. Throughput is the median of five epochs,
which the models take in turns, so that a change in the machine's speed meets them all.
"""

import argparse
import gzip
import json
import math
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import torch
from safetensors.numpy import load_file

from timing import run
from torch_peer.batches import Batch, Window
from torch_peer.model import load

MODELS = ("ssm", "mhc-ssm", "mhc-ssm-adapters", "xlstm", "sasrec")
EPOCHS = (5, 7, 10, 14, 20, 28, 40)  # Tried in turn, until one is worse than the last.
WINDOW, BATCH, TIMED_TURNS = 64, 32, 5
FLAGS = f"--max-len {WINDOW} --batch {BATCH} --loss softmax --seen keep --split none --device cpu"


def read_words(path: Path) -> list[str]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [word for line in file for word in (*line.split(), "<eos>")]


def cut(words: list[int]) -> list[list[int]]:
    """Pieces that overlap by one word, so that each word is a target once."""
    return [words[start : start + WINDOW + 1] for start in range(0, len(words) - 1, WINDOW)]


def perplexity(path: Path, words: list[int]) -> float:
    ids = bytes(load_file(path)["items.ids"]).decode().split("\0")[:-1]
    rows = {int(word): row for row, word in enumerate(ids)}
    pieces = cut([rows[word] for word in words])
    windows = [Window(piece[:-1], list(range(len(piece) - 1)), piece[1:]) for piece in pieces]
    model, total = load(path), 0.0
    with torch.no_grad():
        for start in range(0, len(windows), 8):
            batch = Batch(windows[start : start + 8])
            loss = torch.nn.functional.cross_entropy(model(batch), batch.targets, reduction="sum")
            total += loss.item()
    return math.exp(total / (len(words) - 1))


def train(seqrec: Path, database: Path, model: str, epochs: int) -> tuple[Path, float]:
    """Returns the model's file, and the words a second of its last epoch."""
    path = database.with_name(f"{model}-{epochs}")
    flags = "--model", model, "--epochs", epochs, *FLAGS.split(), "--json", "-q"
    last = json.loads(run(seqrec, "train", database, "-o", path, *flags))["epochs"][-1]
    return path, last["targets"] / last["train_seconds"]


def fit(seqrec: Path, database: Path, model: str, held_out: list[int]) -> tuple[int, Path]:
    """Returns the epochs that are best on the held-out words, and that model's file."""
    tried: list[tuple[float, int, Path]] = []
    for epochs in EPOCHS:
        path, _ = train(seqrec, database, model, epochs)
        tried.append((perplexity(path, held_out), epochs, path))
        if tried[-1] > min(tried):
            break
    return min(tried)[1:]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    options = parser.parse_args()
    text = read_words(options.train)
    known = len(text) * 9 // 10
    numbers = {word: number for number, word in enumerate(dict.fromkeys(text[:known]))}
    learned, held_out, test = (
        [numbers.get(word, numbers["<unk>"]) for word in part]
        for part in (text[:known], text[known:], read_words(options.test))
    )
    counts = Counter(learned)
    unigram = math.exp(statistics.fmean(math.log(known / counts[word]) for word in test[1:]))
    print(f"{len(numbers):,} words; {known:,} to train on, and {len(test) - 1:,} to score\n")
    print("| model | epochs | perplexity | words a second |\n| --- | --- | --- | --- |")
    print(f"| unigram | | {unigram:.1f} | |", flush=True)
    with tempfile.TemporaryDirectory(prefix="seqrec-") as folder:
        seqrec, log, database = options.build / "seqrec", Path(folder, "log"), Path(folder, "db")
        lines = (" ".join(map(str, (user, *piece))) for user, piece in enumerate(cut(learned)))
        log.write_text("\n".join(lines) + "\n")
        run(seqrec, "ingest", log, "--format", "sequences", "-o", database, "-q")
        speeds: dict[str, list[float]] = {model: [] for model in MODELS}
        for model in MODELS * TIMED_TURNS:
            speeds[model].append(train(seqrec, database, model, 1)[1])
        for model in MODELS:
            epochs, path = fit(seqrec, database, model, held_out)
            score, speed = perplexity(path, test), statistics.median(speeds[model])
            print(f"| {model} | {epochs} | {score:.1f} | {speed:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
