"""The result files: one JSON file for each table of a benchmark, and CSV files for the rest.

A table has `label`, `dataset`, `synthetic`, `fingerprint`, `data`, `hardware`, `slices` (each with
`group`, `name`, `min`, `max` and `n`), `settings` (those that all its networks share), `rows` and
`pairs`. Under a metric, a row has for each slice [mean, deviation over seeds, low, high], and a
pair has [difference, low, high, Holm's p]; low and high are the ends of the 95% interval. A point
of a row's `sweep` is [penalty, HR@10, HR@10 on the rarest items, NDCG@10, NDCG@10 on the rarest].
"""

import csv
import itertools
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]
HR, NDCG = "hr@10", "ndcg@10"
METRICS = (HR, NDCG)
LOSSES = ("softmax", "sampled", "gbce")


class Refusal(Exception):
    """A fault in what the user gave."""


def load_json(path: Path) -> Record:
    try:
        record: Record = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise Refusal(f"{path}: {error}") from error
    return record


def slug(label: str) -> str:
    """`beauty ties=shuffle` becomes `beauty-ties-shuffle`."""
    return re.sub(r"[^\w.]+", "-", label).strip("-.")


def spell_table(table: Record) -> str:
    """JSON with a line for each slice, row and pair, so that a change shows as a short diff."""

    def compact(value: object) -> str:
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)

    def member(key: str, value: object) -> str:
        if isinstance(value, list) and value:
            return f'"{key}":[\n' + ",\n".join(map(compact, value)) + "\n]"
        return f'"{key}":{compact(value)}'

    return "{\n" + ",\n".join(member(*item) for item in table.items()) + "\n}\n"


@dataclass
class Store:
    folder: Path

    def table_path(self, name: str) -> Path:
        return self.folder / f"{slug(name)}.json"

    def table(self, name: str) -> Record | None:
        path = self.table_path(name)
        return load_json(path) if path.exists() else None

    def tables(self) -> list[Record]:
        paths = sorted(self.folder.glob("*.json"), key=lambda path: path.stem)
        return [load_json(path) for path in paths]

    def save_table(self, table: Record) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.table_path(table["label"])
        path.write_text(spell_table(table), encoding="utf-8")
        return path

    def sheet(self, name: str) -> list[dict[str, str]]:
        path = self.folder / f"{slug(name)}.csv"
        if not path.exists():
            return []
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def save_sheet(self, name: str, rows: list[Record]) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{slug(name)}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        return path


def select(table: Record | None, name: str, usual: str = "softmax") -> list[Record]:
    """The rows that MODEL[+tags][:LOSS] names. With no loss named, those with the usual one, or if
    there are none, those with any."""
    name, _, loss = name.partition(":")
    model, tagged = name.removesuffix("+tags"), name.endswith("+tags")
    rows = [
        row
        for row in (table["rows"] if table else [])
        if row["model"] == model and row["item_features"] == tagged
    ]
    exact = [row for row in rows if row["loss"] == (loss or usual)]
    return exact if exact or loss else rows


def shared_loss(tables: Iterable[Record | None], names: Sequence[str]) -> str:
    """A loss that all the named networks have in all the tables, so that like stands beside like.
    The full softmax, if it is one or if there is none."""
    shared = set(LOSSES)
    for table, name in itertools.product(tables, names):
        if ":" not in name:
            shared &= {loss for loss in LOSSES if select(table, f"{name}:{loss}")} or shared
    return next((loss for loss in LOSSES if loss in shared), LOSSES[0])


def rounded(value: float | None) -> float | None:
    """With digits to spare, since the page rounds again."""
    return None if value is None else round(value, 8)
