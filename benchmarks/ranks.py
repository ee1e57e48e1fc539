"""Times training on two one-thread MPI ranks against one process of one thread, in one run.

    python benchmarks/ranks.py DATA.db [-- TRAINING_FLAG...]

The job is SASRec at width 64 with each user's latest window of 50, 256 windows a batch and the
full softmax, unless the flags say otherwise. Each side trains for one epoch at a time, in turns, so
that a change in the machine's speed meets both; its time is the median `train_seconds`. The ranks
are on this machine and talk through shared memory. On Beauty it takes about a minute.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

JOB = (
    "--model sasrec --dim 64 --layers 2 --heads 2 --max-len 50 --windows last --batch 256 "
    "--loss softmax --epochs 1 --eval-every 0 --device cpu --threads 1 --quiet --json"
)
# Copying straight from another process is forbidden in most containers.
MPIRUN = (
    "mpirun -n 2 --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated "
    "--mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader "
    "--mca btl_vader_single_copy_mechanism none"
)


def train(command: list[str]) -> dict[str, Any]:
    summary: dict[str, Any] = json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))
    return summary


def median(runs: list[dict[str, Any]], key: str) -> float:
    return statistics.median(float(run[key]) for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("database")
    parser.add_argument("flags", nargs="*", help="more flags for `seqrec train`, after --")
    parser.add_argument("--seqrec", default=Path(__file__).parent.parent / "build" / "seqrec")
    parser.add_argument("--turns", type=int, default=3)
    given = parser.parse_intermixed_args()

    one, two = [], []
    with tempfile.TemporaryDirectory() as folder:
        command = [str(given.seqrec), "train", given.database, "-o", f"{folder}/model"]
        command += [*JOB.split(), *given.flags]
        for _ in range(given.turns):
            one.append(train(command))
            two.append(train([*MPIRUN.split(), *command]))

    print("| ranks | seconds an epoch | of which exchanging | bytes a step | loss |")
    print("| --- | --- | --- | --- | --- |")
    for runs in one, two:
        print(
            f"| {runs[0]['ranks']} | {median(runs, 'train_seconds'):.2f} "
            f"| {median(runs, 'exchange_seconds'):.2f} | {runs[0]['bytes_per_step']:,} "
            f"| {runs[0]['epochs'][-1]['loss']:.6f} |"
        )
    ratio = median(one, "train_seconds") / median(two, "train_seconds")
    print(f"\nTwo ranks run {ratio:.2f}x one, on {one[0]['device']}.")


if __name__ == "__main__":
    main()
