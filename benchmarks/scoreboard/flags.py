"""Flags of seqrec, as a dictionary from a setting's name to the words that set it."""

import re
import shlex
from pathlib import PurePath

from scoreboard.files import Record

Flags = dict[str, str]
FLAG = re.compile(r"--?[a-zA-Z]")
REPEATED = {"grid", "predictions", "compare"}
# These change no score.
INCIDENTAL = {"o", "output", "json", "q", "quiet", "resume", "compare", "penalty-sweep"}


def without_folders(word: str) -> str:
    name, equals, path = word.rpartition("=")
    return name + equals + PurePath(path).name if "/" in path else word


def parse(words: list[str]) -> Flags:
    groups: list[list[str]] = []
    for word in words:
        if word.startswith("-o") or (FLAG.match(word) and "=" not in word):
            groups.append([word[:2] if word.startswith("-o") else word])
        elif FLAG.match(word):
            groups.append(word.split("=", 1))
        elif groups:
            groups[-1].append(word)
    flags: Flags = {}
    for group in groups:
        name = group[0].lstrip("-").replace("_", "-").removeprefix("no-")
        spelt = shlex.join(map(without_folders, group))
        flags[name] = f"{flags[name]} {spelt}" if name in REPEATED and name in flags else spelt
    return {name: spelt for name, spelt in flags.items() if name not in INCIDENTAL and name}


def of_settings(settings: Record) -> Flags:
    """The flags that give the settings in a model's record."""
    flags: Flags = {}
    for key, value in settings.items():
        name = key.replace("_", "-")
        if isinstance(value, bool):
            flags[name] = f"--{name}" if value else f"--no-{name}"
        elif isinstance(value, float):
            flags[name] = f"--{name} {value:.12g}"
        elif value is not None and key != "tags_fingerprint":
            flags[name] = shlex.join([f"--{name}", str(value)])
    return flags


def spell(flags: Flags, *leave_out: str) -> str:
    return " ".join(words for name, words in flags.items() if name not in leave_out)
