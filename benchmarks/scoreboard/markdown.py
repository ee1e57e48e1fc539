"""Spells numbers and tables for the page."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from scoreboard.files import Record

NONE = "n/a"


def score(value: float | str | None, sign: str = "") -> str:
    """Four decimals, without the zero before them."""
    if value is None or value == "":
        return NONE
    return re.sub(r"^([+-]?)0\.", r"\1.", f"{float(value):{sign}.4f}")


def with_margin(value: float | None, low: float | None, high: float | None, sign: str = "") -> str:
    if value is None or low is None or high is None:
        return score(value, sign)
    return f"{score(value, sign)} ±{score(high - value)}"


def code(text: str) -> str:
    return "`" + text.replace("`", "'").replace("|", "\\|") + "`" if text else ""


def slice_name(one: Record) -> str:
    if one["group"] == "overall":
        return "overall"
    name = f"{'item' if one['group'] == 'item_frequency' else 'history'} {one['name']}"
    if not one["n"]:
        return name
    bounds = f"{one['min']}+" if one["max"] is None else f"{one['min']}-{one['max']}"
    return f"{name} ({one['min'] if one['min'] == one['max'] else bounds})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there are no rows."""
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join(lines) if len(lines) > 2 else ""


def missing(names: Iterable[str]) -> str:
    listed = ", ".join(map(code, names))
    return f"Not measured: {listed}." if listed else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def wrapped(text: str) -> str:
    return textwrap.fill(text, 104)
