"""Times `seqrec ingest` beside pandas doing the same job, in one run.

    python benchmarks/ingest.py [--events 10000000] [--seqrec build/seqrec] [--json]

The log is synthetic, from `seqrec sample`, and is put in order of time, so that users are
interleaved as they are in a real log. Each side reads the CSV, maps ids to keys, drops repeats,
sorts by user, time and arrival, and writes the same tables to a new SQLite file, which it syncs.
pandas gets the fastest ways that we found: an integer sort, and executemany with no journal.

Each side runs once as a process of its own, and its start-up counts. Memory is that process's peak
resident size. The run fails unless both databases hold the same events. It needs pandas.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE users (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT;
CREATE TABLE items (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT;
CREATE TABLE events (user INTEGER NOT NULL, time INTEGER NOT NULL, arrival INTEGER NOT NULL,
  item INTEGER NOT NULL, PRIMARY KEY (user, time, arrival)) STRICT, WITHOUT ROWID;
"""
ROWS_PER_CALL = 100_000


def order_by_time(log: str) -> None:
    import pandas as pd

    pd.read_csv(log).sort_values("timestamp", kind="stable").to_csv(log, index=False)


def ingest_with_pandas(log: str, database: str) -> None:
    import pandas as pd

    rows = pd.read_csv(log, dtype={"user_id": str, "item_id": str}, na_filter=False)
    user_keys, users = pd.factorize(rows["user_id"], sort=True)
    item_keys, items = pd.factorize(rows["item_id"], sort=True)
    events = pd.DataFrame(
        {
            "user": user_keys + 1,
            "time": rows["timestamp"] * 1000,
            "arrival": rows.index + 1,
            "item": item_keys + 1,
        }
    )
    del rows
    table = events.drop_duplicates(["user", "time", "item"]).sort_values(["user", "time"]).values
    with closing(sqlite3.connect(database)) as db:
        db.executescript(SCHEMA)
        db.executemany("INSERT INTO users VALUES (?, ?)", enumerate(users, 1))
        db.executemany("INSERT INTO items VALUES (?, ?)", enumerate(items, 1))
        for first in range(0, len(table), ROWS_PER_CALL):
            columns = table[first : first + ROWS_PER_CALL].T.tolist()
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", zip(*columns, strict=True))
        db.commit()
    with open(database, "rb") as file:
        os.fsync(file.fileno())


def measure(command: list[str], events: int) -> dict[str, float]:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "rows_per_second": events / seconds,
        "bytes_per_event": usage.ru_maxrss * 1024 / events,
    }


def digest(database: str) -> tuple[int, ...]:
    with closing(sqlite3.connect(database)) as db:
        mixed = "(user * 1000003 + item * 10007 + time) % 999983 * (arrival % 997)"
        return tuple(db.execute(f"SELECT count(*), sum({mixed}) FROM events").fetchone())


def compare(seqrec: str, events: int, folder: Path) -> dict[str, dict[str, float]]:
    log, ours, theirs = (str(folder / name) for name in ("log.csv", "ours.db", "pandas.db"))
    subprocess.run([seqrec, "sample", "-q", "-o", log, "--events", str(events)], check=True)
    # In a child, since a process's peak memory starts from its parent's.
    subprocess.run([sys.executable, __file__, "--order", log], check=True)
    os.sync()
    quiet = ["/bin/sh", "-c", 'exec "$@" >/dev/null', "sh"]
    results = {
        "seqrec": measure([*quiet, seqrec, "ingest", "-q", log, "-o", ours], events),
        "pandas": measure([sys.executable, __file__, "--pandas", log, theirs], events),
    }
    if digest(ours) != digest(theirs):
        sys.exit("the two databases differ")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--seqrec", default=str(Path(__file__).parents[1] / "build/seqrec"))
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--order", help=argparse.SUPPRESS)
    parser.add_argument("--pandas", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.order:
        return order_by_time(arguments.order)
    if arguments.pandas:
        return ingest_with_pandas(*arguments.pandas)
    with tempfile.TemporaryDirectory() as folder:
        results = compare(arguments.seqrec, arguments.events, Path(folder))
    ratio = results["pandas"]["seconds"] / results["seqrec"]["seconds"]
    if arguments.json:
        print(json.dumps({"events": arguments.events, **results, "speed_up": ratio}, indent=2))
        return None
    print(f"{arguments.events:,} synthetic events  seconds  CPU seconds     rows/s  bytes/event")
    for name, result in results.items():
        seconds, cpu_seconds, rate, memory = result.values()
        width = len(f"{arguments.events:,} synthetic events")
        print(f"{name:{width}} {seconds:8.2f} {cpu_seconds:12.2f} {rate:10,.0f} {memory:12.1f}")
    print(f"seqrec is {ratio:.1f}x as fast")
    return None


if __name__ == "__main__":
    main()
