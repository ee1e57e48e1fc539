"""Measures how time and memory grow with the events of a log and with its catalogue.

    python benchmarks/scale.py FOLDER [--parts data,info,items,events,rerank,recommend]
                               [--seqrec build/seqrec] [--threads N] [--busy] [--shrink N]

The logs are synthetic, from `seqrec sample`, with two tags an item. One series has 1, 10 and 30
million events over a million items. The other has 10 thousand, 100 thousand and a million items in
a million events, so the two share a log. The run fails unless every item occurs in its log.

| part | runs |
| --- | --- |
| data | `sample` and `ingest`, for the databases that FOLDER lacks; every other part implies it |
| info | `info` on each database |
| items, events | one epoch of the default SASRec with `--loss sampled` on each log of the series |
| rerank | the same with `--rerank`, on each log of the series of events |
| recommend | `recommend` for one history, from start to exit, on the million-item model |

Each command runs once, as a process of its own; `recommend` is the median of five. CPU time is user
and system time. Memory is the peak resident size, which never reads below this script's own, about
17 MB. An epoch's steps and its validation are timed by seqrec itself. What comes before them
(loading, starting weights) ends when seqrec announces the training, and the rest is the checkpoint
and the model file, both synced.

The figures are kept in FOLDER beside the databases, and the tables show all that are there, so the
parts may be run one at a time. With --busy no wall times are kept. It needs about 4 GB of disk.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

Figures = dict[str, Any]

PARTS = ("data", "info", "items", "events", "rerank", "recommend")
COMMANDS = ("sample", "ingest", "info", "train", "train --rerank")
VALID_USERS = 2000
ANSWERS = 5
MILLION = 1_000_000


@dataclass(frozen=True)
class Log:
    folder: Path
    events: int
    items: int

    def path(self, suffix: str) -> Path:
        return self.folder / f"{self.events}-events-{self.items}-items.{suffix}"

    def figures(self, command: str) -> Figures:
        path = self.path(f"{command}.json")
        return dict(json.loads(path.read_text())) if path.exists() else {}

    def keep(self, command: str, figures: Figures) -> None:
        self.path(f"{command}.json").write_text(json.dumps(figures, indent=1))


@dataclass(frozen=True)
class Runner:
    seqrec: str
    threads: list[str]
    busy: bool

    def run(self, *arguments: object) -> Figures:
        command = [self.seqrec, *map(str, arguments), "--json"]
        print(" ".join(command), file=sys.stderr)
        start, notes, announced = time.perf_counter(), [], None
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert child.stdout and child.stderr
        for line in child.stderr:
            notes.append(line)
            if line.startswith("training "):
                announced = time.perf_counter() - start
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit("".join(notes) + f"{arguments[0]} failed")
        figures: Figures = {
            "cpu": usage.ru_utime + usage.ru_stime,
            "bytes": usage.ru_maxrss * 1024,
            "output": json.loads(output),
        }
        if not self.busy:
            figures |= {"wall": time.perf_counter() - start, "before": announced}
        return figures

    def make(self, log: Log) -> None:
        if log.path("db").exists() and log.figures("ingest"):
            return
        events, items = log.path("csv"), log.path("items.csv")
        sizes = ("--events", log.events, "--items", log.items)
        log.keep("sample", self.run("sample", "-o", events, "--items-output", items, *sizes))
        figures = self.run("ingest", events, "--items", items, "-o", log.path("db"), "--replace")
        events.unlink()
        items.unlink()
        found = figures["output"]
        if (found["events"], found["items"]) != (log.events, log.items):
            sys.exit(f"{log.path('db')} has {found['events']} events of {found['items']} items")
        log.keep("ingest", figures)

    def train(self, log: Log, command: str = "train") -> None:
        settings = ("--loss", "sampled", "--epochs", 1, "--valid-users", VALID_USERS)
        files = (log.path("db"), "-o", log.path(f"{command}.safetensors"))
        figures = self.run(*command.split(), *files, *settings, "--device", "cpu", *self.threads)
        (epoch,) = figures["output"]["epochs"]
        if not self.busy:
            figures["steps"], figures["validation"] = epoch["train_seconds"], epoch["valid_seconds"]
            figures["after"] = figures["wall"] - sum(
                figures[phase] for phase in ("before", "steps", "validation")
            )
            figures["microseconds"] = 1e6 * figures["steps"] / epoch["targets"]
        log.keep(command, figures)

    def recommend(self, log: Log) -> None:
        if not log.path("train.safetensors").exists():
            self.train(log)
        question = ("recommend", log.path("train.safetensors"), "--history", "item-1,item-5,item-9")
        runs = [self.run(*question) for _ in range(ANSWERS)]
        runs.sort(key=lambda figures: figures["cpu" if self.busy else "wall"])
        log.keep("recommend", runs[ANSWERS // 2])


def print_table(header: list[str], rows: list[list[str]]) -> None:
    if rows:
        for row in (header, ["---"] * len(header), *rows):
            print("| " + " | ".join(row) + " |")
        print()


def spell(figures: Figures, *keys: str) -> list[str]:
    return [f"{figures[key]:.2f}" if key in figures else "" for key in keys]


def print_costs(logs: list[Log]) -> None:
    commands, phases = [], []
    for log in logs:
        found = log.figures("ingest").get("output", {})
        size = [f"{found.get(key, 0):,}" for key in ("events", "items")]
        for command in (*COMMANDS, "recommend"):
            if figures := log.figures(command):
                memory = f"{figures['bytes'] / 1e6:,.0f}"
                commands.append([f"`{command}`", *size, *spell(figures, "wall", "cpu"), memory])
        if "steps" in (figures := log.figures("train")):
            keys = ("before", "steps", "validation", "after", "microseconds")
            phases.append([*size, *spell(figures, *keys)])
    commands.sort(key=lambda row: (*COMMANDS, "recommend").index(row[0].strip("`")))
    print_table(["command", "events", "items in them", "seconds", "CPU seconds", "MB"], commands)
    names = ["load and start", "steps", f"validating {VALID_USERS:,} users", "checkpoint and save"]
    print_table(["seconds of `train`: events", "items", *names, "µs a target"], phases)


def ratio(small: Figures, large: Figures, key: str) -> str:
    return f"{large[key] / small[key]:.2f}" if key in small and key in large else ""


def print_growth(by_events: list[Log]) -> None:
    rows = []
    measures = [(f"`{command}`, CPU time", command, "cpu") for command in COMMANDS]
    for name, command, key in [*measures, ("`train`, its steps alone", "train", "steps")]:
        for small, large in pairwise(by_events):
            pair = small.figures(command), large.figures(command)
            if time_ratio := ratio(*pair, key):
                memory = ratio(*pair, "bytes") if key == "cpu" else ""
                rows.append([name, f"{small.events:,} to {large.events:,}", time_ratio, memory])
    print_table(["growth of", "events", "time", "memory"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", default=",".join(PARTS))
    parser.add_argument("--seqrec", default=str(Path(__file__).parents[1] / "build/seqrec"))
    parser.add_argument("--threads", help="for training; the default is seqrec's")
    parser.add_argument("--busy", action="store_true", help="other work runs: keep no wall times")
    parser.add_argument("--shrink", type=int, default=1, help="divide every size, for a trial")
    arguments = parser.parse_args()
    parts = arguments.parts.split(",")
    if not set(parts) <= set(PARTS):
        parser.error(f"--parts takes some of {','.join(PARTS)}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    threads = ["--threads", arguments.threads] if arguments.threads else []
    runner = Runner(arguments.seqrec, threads, arguments.busy)

    unit = MILLION // arguments.shrink
    by_items = [Log(arguments.folder, unit, unit // share) for share in (100, 10, 1)]
    by_events = [Log(arguments.folder, unit * times, unit) for times in (1, 10, 30)]
    logs = by_items + by_events[1:]
    for log in logs:
        runner.make(log)
    for log in logs:
        if "info" in parts:
            log.keep("info", runner.run("info", log.path("db")))
        if ("items" in parts and log in by_items) or ("events" in parts and log in by_events):
            runner.train(log)
    if "recommend" in parts:
        runner.recommend(by_items[-1])
    for log in by_events if "rerank" in parts else []:
        runner.train(log, "train --rerank")
    print_costs(logs)
    print_growth(by_events)


if __name__ == "__main__":
    main()
