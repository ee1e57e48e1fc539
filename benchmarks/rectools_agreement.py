"""Checks that RecTools and `seqrec eval --predictions` give the same HR and NDCG.

RecTools' EASE is fitted on the training rows of `seqrec export`, and recommends from each user's
training and validation rows. RecTools' own metrics then score those lists against the test rows,
and seqrec scores the same lists from a file. Exits 1 if any figure differs.

    python benchmarks/rectools_agreement.py [DATA.db] [--seqrec build/seqrec]

Without a database it uses the synthetic sample. EASE inverts an items x items matrix, so keep to a
few thousand items. Needs `pip install rectools`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from rectools import Columns
from rectools.dataset import Dataset, IdMap, Interactions
from rectools.metrics import NDCG, HitRate, calc_metrics
from rectools.models import EASEModel

CUTOFFS = (5, 10)
TOLERANCE = 1e-6


def run(seqrec: str, *arguments: object) -> str:
    return subprocess.check_output([seqrec, *map(str, arguments)], text=True)


def read_export(path: Path) -> pd.DataFrame:
    events = pd.read_csv(path, dtype={"user": str, "item": str}, keep_default_na=False)
    events = events.rename(columns={"user": Columns.User, "item": Columns.Item})
    events[Columns.Weight] = 1.0
    # The rows are in sequence order, which times alone do not give where they tie or are missing.
    events[Columns.Datetime] = pd.to_datetime(events.index, unit="s")
    return events


def recommend(events: pd.DataFrame) -> pd.DataFrame:
    users = IdMap.from_values(events[Columns.User].to_numpy())
    items = IdMap.from_values(events[Columns.Item].to_numpy())

    def dataset(*parts: str) -> Dataset:
        rows = events[events["part"].isin(parts)].drop_duplicates(Columns.UserItem)
        return Dataset(users, items, Interactions.from_raw(rows, users, items))

    model = EASEModel().fit(dataset("train"))
    tested = events.loc[events["part"] == "test", Columns.User].to_numpy()
    return model.recommend(tested, dataset("train", "valid"), max(CUTOFFS), filter_viewed=True)


def rectools_metrics(lists: pd.DataFrame, events: pd.DataFrame) -> dict[str, float]:
    # By default RecTools divides by the gain of k hits, though there is only one target.
    metrics = {f"hr@{k}": HitRate(k) for k in CUTOFFS}
    metrics |= {f"ndcg@{k}": NDCG(k, divide_by_achievable=True) for k in CUTOFFS}
    return calc_metrics(metrics, lists, events[events["part"] == "test"])


def compare(seqrec: str, database: Path | None, folder: Path) -> bool:
    if database is None:
        database = folder / "sample.db"
        run(seqrec, "sample", "-o", folder / "sample.csv")
        run(seqrec, "ingest", folder / "sample.csv", "-o", database)
    run(seqrec, "export", database, "-o", folder / "events.csv")
    events = read_export(folder / "events.csv")
    lists, saved = recommend(events), folder / "ease.csv"
    lists.to_csv(saved, index=False)
    theirs = rectools_metrics(lists, events)
    cutoffs = ",".join(map(str, CUTOFFS))
    result = run(seqrec, "eval", database, "--predictions", saved, "-k", cutoffs, "--json")
    ours = json.loads(result)["overall"]
    print(f"{ours['n']} targets\n{'':8}  RecTools    seqrec")
    for name in sorted(theirs):
        print(f"{name:8}  {theirs[name]:.6f}  {ours[name]:.6f}")
    return all(abs(value - ours[name]) <= TOLERANCE for name, value in theirs.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("database", nargs="?", type=Path)
    parser.add_argument("--seqrec", default="build/seqrec")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not compare(arguments.seqrec, arguments.database, Path(folder)):
            sys.exit("the figures differ")


if __name__ == "__main__":
    main()
