"""Keeps the trials of a search: their flags and their validation scores, and never a test score."""

import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scoreboard import flags
from scoreboard.collect import load_results
from scoreboard.files import HR, NDCG, Record, Refusal, Store, load_json, rounded

NOT_SETTINGS = ("model", "models", "seeds", "grid", "on", "threads", "device")
BEFORE_THEY_EXISTED = {"item_features": False, "skip_seen": False}
# Left to themselves, these follow other settings, and so change over a grid.
FOLLOWERS = {
    "weight-decay": ("lr", "batch", "max-len", "windows"),
    "input-dropout": ("dropout",),
    "attention-dropout": ("dropout",),
    "negatives": ("loss",),
    "sampler": ("loss",),
    "skip-seen": ("loss",),
    "id-dropout": ("item-features",),
    "tag-rate": ("item-features",),
    "epochs": ("eval-every",),
}
PLAIN = {"item-features": "--no-item-features", "loss": "--loss softmax"}


@dataclass
class Trial:
    dataset: str
    model: str
    given: flags.Flags
    ndcg: float | None
    hr: float | None = None
    rarest_hr: float | None = None
    resolved: flags.Flags = field(default_factory=dict)  # Every setting, where they are known.
    training: Record = field(default_factory=dict)


def validation_scores(result: Record) -> tuple[float | None, float | None, float | None]:
    """NDCG@10, HR@10 and HR@10 on the rarest items, as far as a result has them."""
    if result["evaluation"]["on"] == "valid":
        overall, rarest = result["overall"], result["slices"]["item_frequency"][0]
    elif points := (result.get("penalty_sweep") or {}).get("valid"):
        overall, rarest = points[0]["overall"], points[0]["rarest"]
    else:
        return (result.get("training") or {}).get("valid_ndcg@10"), None, None
    return overall[NDCG], overall[HR], rarest[HR]


def model_settings(path: Path) -> flags.Flags:
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    record = json.loads(header["__metadata__"]["record"])
    return flags.of_settings(BEFORE_THEY_EXISTED | record["settings"] | record["training"])


def from_files(path: Path) -> Iterator[Trial]:
    outputs = [path.with_suffix(f".{step}.json") for step in ("train", "valid")]
    if not all(output.exists() and output.stat().st_size for output in outputs):
        print(f"{path}: not finished, and left out", file=sys.stderr)
        return
    training, result = map(load_json, outputs)
    if result["evaluation"]["on"] != "valid":
        raise Refusal(f"{outputs[1]} is not from `seqrec eval --on valid`")
    words = shlex.split(path.read_text(encoding="utf-8"))
    if not words or words[0].startswith("-"):
        raise Refusal(f"{path} must hold the dataset's name, and then the flags")
    models = [
        one for suffix in (".safetensors", ".st") if (one := path.with_suffix(suffix)).exists()
    ]
    yield Trial(
        Path(words[0]).stem,
        result["model"],
        flags.parse(words[1:]),
        *validation_scores(result),
        resolved=model_settings(models[0]) if models else {},
        training=training,
    )


def settings_at(point: flags.Flags, chosen: flags.Flags) -> flags.Flags:
    """What the settings of a grid's chosen point tell of those at another."""
    unknown = {name for name, leaders in FOLLOWERS.items() if point.keys() & leaders}
    return {name: words for name, words in chosen.items() if name not in unknown} | point


def from_folder(folder: Path) -> Iterator[Trial]:
    seen = set()
    for run in load_results(folder)["runs"]:
        evaluation = {key for key in run["conditions"] if key in run["evaluation"]}
        if run["outside"] or evaluation - {"on"} or run["folder"] in seen:
            continue
        seen.add(run["folder"])
        names = run["dataset"], run["model"]
        given = flags.parse(run.get("flags") or [])
        is_network = run["seed"] is not None
        resolved = flags.of_settings(run["settings"] | {"seed": run["seed"]}) if is_network else {}
        yield Trial(*names, given, *validation_scores(run), resolved, run["training"])
        tuning = run.get("tuning") or {"trials": []}
        for other in tuning["trials"]:
            point = flags.parse([f"--{word}" for word in other["settings"].split()])
            key = run["table"], run["model"], flags.spell(given | point, "seed", "seeds", "models")
            if other["settings"] != tuning["chosen"] and key not in seen:
                seen.add(key)
                known = settings_at(point, resolved)
                yield Trial(*names, given | point, other["valid_ndcg@10"], resolved=known)


def telling_flags(trial: Trial, trials: list[Trial]) -> str:
    """Defaults change as a search goes on. So a trial also gets the value that it really had of
    each setting that another trial on its dataset names, or has otherwise. Tags and an
    unusual loss are always named."""
    peers = [other for other in trials if other.dataset == trial.dataset]
    telling = {
        name: words
        for name, words in trial.resolved.items()
        if (name in PLAIN and words != PLAIN[name])
        or any(name in peer.given or peer.resolved.get(name, words) != words for peer in peers)
    }
    return flags.spell(dict(sorted((trial.given | telling).items())), *NOT_SETTINGS)


def collect(store: Store, name: str, sources: list[Path]) -> None:
    trials: list[Trial] = []
    for source in sources:
        if not source.is_dir() and (source.suffix != ".flags" or not source.exists()):
            raise Refusal(f"{source} is neither a benchmark's folder nor a .flags file")
        trials += from_folder(source) if source.is_dir() else from_files(source)
    if not trials:
        raise Refusal("none of the trials has finished")
    rows: list[Record] = [
        {
            "dataset": trial.dataset,
            "model": trial.model,
            "flags": telling_flags(trial, trials),
            "best_epoch": trial.training.get("best_epoch"),
            "epochs": len(trial.training.get("epochs", [])) or None,
            "valid_ndcg@10": rounded(trial.ndcg),
            "valid_hr@10": rounded(trial.hr),
            "valid_rarest_hr@10": rounded(trial.rarest_hr),
        }
        for trial in trials
    ]
    print(store.save_sheet(f"trials-{name}", rows))
