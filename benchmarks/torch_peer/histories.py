"""A dataset's training histories, as seqrec's own protocol gives them."""

import csv
import io
import subprocess
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path


@dataclass
class Histories:
    items: list[list[int]]  # For each user, oldest first.
    times: list[list[int]] | None  # Milliseconds.
    item_count: int  # Of the whole catalogue.


def read_histories(seqrec: Path, database: Path) -> Histories:
    exported = subprocess.run([seqrec, "export", database], stdout=subprocess.PIPE, check=True)
    rows = list(csv.DictReader(io.StringIO(exported.stdout.decode())))
    index = {item: i for i, item in enumerate(sorted({row["item"] for row in rows}))}
    training = (row for row in rows if row["part"] == "train")
    users = [list(events) for _, events in groupby(training, lambda row: row["user"])]
    items = [[index[row["item"]] for row in events] for events in users]
    has_times = rows[0]["time"] != ""
    times = [[int(row["time"]) for row in events] for events in users] if has_times else None
    return Histories(items, times, len(index))
