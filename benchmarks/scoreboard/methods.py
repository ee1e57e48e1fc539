"""The blocks of the page that tell how its scores came about."""

import shlex
from collections import Counter, defaultdict

from scoreboard import flags
from scoreboard import markdown as md
from scoreboard.files import Record, Store


def table_commands(table: Record) -> list[str]:
    """The runs' flags, with the models that share them and their seeds in one command."""
    seeds: dict[tuple[str, str], list[int]] = defaultdict(list)
    models: dict[str, list[str]] = defaultdict(list)
    for row in table["rows"]:
        for run in row["runs"]:
            if run["device"] is None:  # Another tool's lists, which the flags name.
                models[run["flags"]] = []
            else:
                seeds[run["flags"], row["model"]] += [] if run["seed"] is None else [run["seed"]]
    for (given, model), numbers in sorted(seeds.items()):
        for first in sorted(seed for seed in set(numbers or [1]) if seed - 1 not in numbers):
            count = next(n for n in range(1, len(numbers) + 2) if first + n not in numbers)
            offset = f" --seed {first}" if first != 1 else ""
            models[f"--seeds {count}{offset} {given}".strip()].append(model)
    start = f"seqrec bench {shlex.quote(table['dataset'] + '.db')} -o out"
    return [
        f"{start} --models {','.join(names)} {rest}" if names else f"{start} {rest}"
        for rest, names in models.items()
    ]


def commands(store: Store) -> str:
    """The data, hardware and commands of every table."""
    tables = store.tables()
    body = []
    for table in tables:
        runs = [run for row in table["rows"] for run in row["runs"]]
        devices = sorted({run["device"] for run in runs if run["epochs"]})
        body.append(
            [
                md.code(table["label"]) + " (synthetic)" * table["synthetic"],
                *(f"{table['data'][key]:,}" for key in ("users", "items", "events")),
                md.code(table["fingerprint"]),
                "; ".join([table["hardware"], *devices]),
            ]
        )
    lines = "\n".join(line for table in tables for line in table_commands(table))
    return md.paragraphs(
        md.table(["table", "users", "items", "events", "fingerprint", "hardware"], body),
        f"```sh\n{lines}\n```" if lines else "Nothing has been run.",
    )


def usual_flags(trials: list[flags.Flags]) -> flags.Flags:
    """The commonest value of each flag that all the trials have."""
    return {
        name: Counter(trial[name] for trial in trials).most_common(1)[0][0]
        for name in trials[0]
        if all(name in trial for trial in trials)
    }


def trials_table(dataset: str, rows: list[dict[str, str]]) -> str:
    given = [flags.parse(shlex.split(row["flags"])) for row in rows]
    usual = usual_flags(given)
    body = [
        [
            md.code(row["model"]),
            md.code(" ".join(words for words in own.values() if words not in usual.values())),
            f"{row['best_epoch']} of {row['epochs']}" if row["epochs"] else "",
            *(md.score(row[f"valid_{key}@10"]) for key in ("ndcg", "hr", "rarest_hr")),
        ]
        for row, own in zip(rows, given, strict=True)
    ]
    base = f", with {md.code(flags.spell(usual))} unless a row says otherwise" if usual else ""
    header = ["model", "flags", "best epoch", "NDCG@10", "HR@10", "HR@10, rarest"]
    return md.paragraphs(f"Validation scores on {md.code(dataset)}{base}:", md.table(header, body))


def trials(store: Store, name: str) -> str:
    """A search: a table for each dataset, with each model's trials together."""
    groups: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in sorted(store.sheet(f"trials-{name}"), key=lambda row: row["model"]):
        groups[row["dataset"]].append(row)
    tables = [trials_table(*group) for group in groups.items()]
    return md.paragraphs(*tables) or md.missing([f"trials-{name}"])
