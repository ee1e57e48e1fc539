"""Times CPU training against the machine's FMA peak, PyTorch and RecTools, all in one run.

    cmake -S . -B build -DSEQREC_BENCHMARKS=ON && cmake --build build
    pip install torch "rectools[torch]"
    python benchmarks/training.py --standard BEAUTY_LOG --long MOVIELENS_1M_LOG

Prints a Markdown table against the targets. With both jobs it takes about ten minutes on two cores;
only the sections pytorch and rectools need those packages.

Both jobs use width 64, 2 blocks, 2 heads, each user's latest window and the full softmax. The
standard job has windows of 50 and 256 to a batch; the long job 200 and 128. Our time is the median
`train_seconds` that `seqrec train` reports, over at least three epochs for SASRec. Useful work is
6 * targets * (items * width + 12 * blocks * width^2), which leaves attention out. Evaluation is the
whole `seqrec eval` command, loading included: the median of three. The peers are timed on a share
of an epoch, after a warm-up, with the same number of threads.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from torch_peer.histories import read_histories
from torch_peer.settings import Settings

Row = tuple[str, str, str, str]  # What, measured, target, met.

# For each encoder, its baseline and the most that it may cost on the standard and the long job.
RATIOS = {
    "sasrec-bft": ("sasrec", {"standard": 1.15, "long": 1.35}),
    "bert4rec": ("sasrec", {}),
    "bert4rec-bft": ("bert4rec", {"standard": 1.15, "long": 1.35}),
    "hstu": ("sasrec", {"standard": 1.1, "long": 2}),
    "hstu-bft": ("hstu", {"standard": 1.15, "long": 1.35}),
    "ssm": ("sasrec", {"standard": 1.1, "long": 2}),
    "mhc-ssm": ("sasrec", {"standard": 1.4, "long": 2}),
    "mhc-ssm-adapters": ("sasrec", {"standard": 1.4, "long": 2}),
    "xlstm": ("sasrec", {"standard": 1.4, "long": 2}),
}


@dataclass(frozen=True)
class Job:
    name: str
    settings: Settings
    batch: int
    mask_rate: float
    least: dict[str, float]  # The targets that differ between the jobs.
    most: dict[str, float]


JOBS = (
    Job(
        "standard",
        Settings(max_len=50, dropout=0.5, attention_dropout=0.3),
        batch=256,
        mask_rate=0.4,
        least={"peak": 60, "threads": 1.8, "rectools": 30},
        most={"memory": 150, "evaluation": 0.15},
    ),
    Job(
        "long",
        Settings(max_len=200, dropout=0.2, attention_dropout=0.2),
        batch=128,
        mask_rate=0.2,
        least={"peak": 50},
        most={},
    ),
)


@dataclass
class Outcome:
    printed: Any
    seconds: float
    megabytes: float


def execute(*command: object, environment: dict[str, str] | None = None) -> Outcome:
    """Runs a command that prints JSON. Its peak memory is never less than this process's."""
    words, began = [str(word) for word in command], time.perf_counter()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        child = subprocess.Popen(words, stdout=output, stderr=messages, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - began
        output.seek(0)
        messages.seek(0)
        if child.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{messages.read().decode()}")
        return Outcome(json.load(output), seconds, usage.ru_maxrss * 1024 / 1e6)


class Bench:
    """One job on one log. Each of our training runs is made once, when it is first needed."""

    def __init__(self, job: Job, log: Path, folder: Path, options: argparse.Namespace) -> None:
        self.job, self.folder, self.options = job, folder, options
        self.seqrec, self.database = options.build / "seqrec", folder / f"{job.name}.db"
        self.counts = execute(self.seqrec, "ingest", log, "-o", self.database, "--json").printed
        self.runs: dict[tuple[str, int], Outcome] = {}

    def model_file(self, model: str) -> Path:
        return self.folder / f"{self.job.name}-{model}.safetensors"

    def train(self, model: str, threads: int | None = None) -> Outcome:
        threads = threads or self.options.threads
        if (model, threads) not in self.runs:
            baseline = model == "sasrec" and threads == self.options.threads
            names = ("dim", "layers", "heads", "max_len", "dropout", "attention_dropout")
            flags = {name.replace("_", "-"): getattr(self.job.settings, name) for name in names} | {
                "model": model,
                "output": self.model_file(model),
                "windows": "last",
                "loss": "softmax",
                "batch": self.job.batch,
                "mask-rate": self.job.mask_rate,
                "epochs": max(self.options.epochs, 3 if baseline else 1),
                "eval-every": 0,
                "device": "cpu",
                "threads": threads,
            }
            words = (word for name, value in flags.items() for word in (f"--{name}", value))
            self.runs[model, threads] = execute(
                self.seqrec, "train", self.database, *words, "--no-skip-seen", "--json"
            )
        return self.runs[model, threads]

    def epoch(self, model: str, threads: int | None = None) -> float:
        epochs = self.train(model, threads).printed["epochs"]
        return statistics.median(epoch["train_seconds"] for epoch in epochs)

    def peak(self, **environment: str) -> Any:
        program = self.options.build / "benchmarks" / "peak"
        return execute(program, self.options.threads, environment=os.environ | environment).printed


def judged(
    what: str, value: float, unit: str, least: float | None = None, most: float | None = None
) -> Row:
    measured = f"{value:.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"
    if least is not None:
        return what, measured, f"at least {least:g}{unit}", "yes" if value >= least else "**no**"
    if most is not None:
        return what, measured, f"at most {most:g}{unit}", "yes" if value <= most else "**no**"
    return what, measured, "", ""


def sasrec_rows(bench: Bench) -> Iterator[Row]:
    job, settings, peaks = bench.job, bench.job.settings, [bench.peak()]
    if peaks[0]["isa"] == "avx512":
        peaks.append(bench.peak(SEQREC_ISA="avx2"))
    run, seconds = bench.train("sasrec"), bench.epoch("sasrec")
    targets, items = run.printed["epochs"][0]["targets"], bench.counts["items"]
    work = 6 * targets * (items * settings.dim + 12 * settings.layers * settings.dim**2) / 1e9
    yield judged(f"SASRec epoch: {targets:,} targets, {items:,} items", seconds, " s")
    yield judged(f"useful work on {run.printed['device']}", work / seconds, " GFLOP/s")
    for peak in peaks:
        what = f"share of the {peak['isa']} FMA peak, {peak['gflops']:.0f} GFLOP/s"
        least = job.least["peak"] if peak["isa"] == "avx2" else None
        yield judged(what, 100 * work / seconds / peak["gflops"], "%", least)
    yield judged("peak memory", run.megabytes, " MB", most=job.most.get("memory"))

    device = ("--device", "cpu", "--threads", bench.options.threads)
    model = bench.model_file("sasrec")
    command = (bench.seqrec, "eval", bench.database, model, *device, "--json")
    took = statistics.median(execute(*command).seconds for _ in range(3))
    what = f"evaluating all users, {took:.2f} s, against an epoch"
    yield judged(what, took / seconds, "x", most=job.most.get("evaluation"))


def thread_rows(bench: Bench) -> Iterator[Row]:
    if "threads" in bench.job.least:
        one, two = bench.epoch("sasrec", 1), bench.epoch("sasrec", 2)
        yield judged(
            f"two threads against one, {one:.2f} s", one / two, "x", bench.job.least["threads"]
        )


def encoder_rows(bench: Bench) -> Iterator[Row]:
    for model, (baseline, limits) in RATIOS.items():
        ours, theirs = bench.epoch(model), bench.epoch(baseline)
        what = f"{model}, {ours:.2f} s, against {baseline}"
        yield judged(what, ours / theirs, "x", most=limits.get(bench.job.name))


def pytorch_rows(bench: Bench) -> Iterator[Row]:
    import torch

    from torch_peer.model import create
    from torch_peer.training import time_epoch

    torch.set_num_threads(bench.options.threads)
    job, histories = bench.job, read_histories(bench.seqrec, bench.database)
    settings = replace(job.settings, time_bias=histories.times is not None)
    for name in ("sasrec", *RATIOS):
        model = create(name, settings, histories.item_count)
        peer = time_epoch(model, histories, job.batch, "cpu", bench.options.share, job.mask_rate)
        # BERT4Rec's targets are drawn at random.
        assert model.masked or peer.targets == bench.train(name).printed["epochs"][0]["targets"]
        what = f"{name} against packed PyTorch {torch.__version__}, {peer.seconds:.1f} s"
        yield judged(
            f"{what} (from {peer.share:.0%} of an epoch)", peer.seconds / bench.epoch(name), "x"
        )


def rectools_rows(bench: Bench) -> Iterator[Row]:
    import torch

    from rectools_peer import time_epoch

    torch.set_num_threads(bench.options.threads)
    job, histories = bench.job, read_histories(bench.seqrec, bench.database)
    seconds, share = time_epoch(histories, job.settings, job.batch, bench.options.share)
    what = f"sasrec against RecTools {version('rectools')}, {seconds:.1f} s"
    what += f" (from {share:.0%} of an epoch)"
    yield judged(what, seconds / bench.epoch("sasrec"), "x", job.least.get("rectools"))


# In this order, so that memory is measured before this process has loaded torch.
SECTIONS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "sasrec": sasrec_rows,
    "threads": thread_rows,
    "encoders": encoder_rows,
    "pytorch": pytorch_rows,
    "rectools": rectools_rows,
}


def parse_options() -> argparse.Namespace:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    add = parser.add_argument
    add("--standard", type=Path, metavar="LOG", help="the standard job's log: Amazon Beauty 5-core")
    add("--long", type=Path, metavar="LOG", help="the long job's log: MovieLens 1M 5-core")
    add("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="default: all")
    add("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build")
    add("--threads", type=int, default=2, help="default: 2")
    add("--epochs", type=int, default=1, help="for each of our runs; default: 1")
    add("--share", type=float, default=0.1, help="of an epoch, for the peers; default: 0.1")
    options = parser.parse_args()
    if not (options.standard or options.long):
        parser.error("give --standard, --long or both")
    return options


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        logs = [(job, getattr(options, job.name)) for job in JOBS]
        benches = [Bench(job, log, Path(folder), options) for job, log in logs if log]
        print("| job | what | measured | target | met |\n| --- | --- | --- | --- | --- |")
        for section in (rows for name, rows in SECTIONS.items() if name in options.sections):
            for bench in benches:
                for row in section(bench):
                    print("|", " | ".join((bench.job.name, *row)), "|", flush=True)


if __name__ == "__main__":
    main()
