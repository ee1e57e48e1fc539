"""Boils a benchmark's results.json down to files that hold no id and no path."""

import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from scoreboard import flags
from scoreboard.files import HR, METRICS, NDCG, Record, Refusal, Store, load_json, rounded, slug


def load_results(folder: Path) -> Record:
    path = folder / "results.json"
    if not path.exists():
        raise Refusal(f"{path} is not there; `seqrec report {folder}` writes it")
    results = load_json(path)
    if any("item_features" not in one for table in results["tables"] for one in table["models"]):
        raise Refusal(f"{path} is from an earlier seqrec; `seqrec report {folder}` writes it again")
    for failure in results["failures"]:
        print(f"{folder}: the run {failure['folder']} failed, and is left out", file=sys.stderr)
    return results


def describe_slices(run: Record) -> list[Record]:
    """Overall, and then by item frequency and by history length, in the order of results.json."""
    return [{"group": "overall", "name": "overall", "n": run["overall"]["n"]}] + [
        {"group": group} | {key: one[key] for key in ("name", "min", "max", "n")}
        for group in ("item_frequency", "history_length")
        for one in run["slices"][group]
    ]


def figures(slices: list[Record], keys: tuple[str, ...]) -> Record:
    kept = [one for one in slices if one["group"] not in ("unseen", "cross")]
    return {m: [[rounded(one[m][key]) for key in keys] for one in kept] for m in METRICS}


def describe_sweep(runs: list[Record]) -> Record | None:
    def point(one: Record) -> list[float | None]:
        scores = [one[targets][m] for m in (HR, NDCG) for targets in ("overall", "rarest")]
        return [one["popularity_penalty"], *map(rounded, scores)]

    sweep = next((run["penalty_sweep"] for run in runs if run.get("penalty_sweep")), None)
    return sweep and {part: [point(one) for one in points] for part, points in sweep.items()}


def describe_run(run: Record) -> Record:
    training = run.get("training") or {}
    return {
        "seed": run["seed"],
        "best_epoch": training.get("best_epoch"),
        "epochs": len(training.get("epochs", [])),
        "train_seconds": round(run.get("train_seconds") or 0),
        "device": run.get("device"),
        "version": run["seqrec_version"],
        "flags": flags.spell(flags.parse(run.get("flags") or []), "models", "seeds", "seed"),
    }


def describe_row(model: Record, runs: list[Record], shared: Record) -> Record:
    validation: list[Any] = [(run.get("training") or {}).get("valid_ndcg@10") for run in runs]
    settings = runs[0]["settings"] if model["loss"] else {}
    return {key: model[key] for key in ("label", "model", "item_features", "loss", "seeds")} | {
        "settings": {key: value for key, value in settings.items() if key not in shared},
        "valid_ndcg@10": None if None in validation else rounded(fmean(validation)),
        **figures(model["slices"], ("mean", "sd", "low", "high")),
        "sweep": describe_sweep(runs),
        "runs": [describe_run(run) for run in runs],
    }


def describe_table(table: Record, runs: list[Record], hardware: str) -> Record:
    def runs_of(model: Record) -> list[Record]:
        return [run for run in runs if run["label"] == model["label"]]

    networks = [runs_of(model)[0]["settings"] for model in table["models"] if model["loss"]]
    shared = {
        key: value
        for key, value in (networks[0].items() if networks else [])
        if all(key in other and other[key] == value for other in networks)
    }
    return {key: table[key] for key in ("label", "dataset", "synthetic", "fingerprint", "data")} | {
        "hardware": hardware,
        "slices": describe_slices(runs[0]),
        "settings": shared,
        "rows": [describe_row(model, runs_of(model), shared) for model in table["models"]],
        "pairs": [
            {key: pair[key] for key in ("model", "baseline", "reason", "over")}
            | figures(pair["slices"], ("difference", "low", "high", "p_holm"))
            for pair in table["comparisons"]
            if pair["reason"] != "leaders"
        ],
    }


def run_names(table: Record | None) -> set[str]:
    return {
        f"{row['model']}{'+tags' * row['item_features']}:{row['loss']} seed {run['seed']}"
        for row in (table["rows"] if table else [])
        for run in row["runs"]
    }


def collect(store: Store, folders: list[Path], hardware: str, replace: bool) -> None:
    found: dict[str, Record] = {}
    for folder in folders:
        results = load_results(folder)
        for table in results["tables"]:
            label = table["label"]
            if table["conditions"].get("on") == "valid":
                print(f"{folder}: {label} is on validation; `trials` takes it", file=sys.stderr)
                continue
            if slug(label) in found:
                raise Refusal(f"{folder}: a second table {label}; keep its runs in one folder")
            runs = [run for run in results["runs"] if run["table"] == label]
            found[slug(label)] = describe_table(table, runs, hardware)
    for name, table in found.items():
        if not replace and (lost := run_names(store.table(name)) - run_names(table)):
            raise Refusal(
                f"{store.table_path(name)} would lose {', '.join(sorted(lost))}; "
                "give --replace if that is meant"
            )
    for table in found.values():
        print(store.save_table(table))
