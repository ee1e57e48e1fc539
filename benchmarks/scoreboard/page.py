"""Fills a page's blocks. One runs from a line `<!-- results: KIND WORD... -->` to the line
`<!-- end -->`, and all the text outside the blocks is left as it is."""

import inspect
import re
from collections.abc import Callable

from scoreboard import blocks, methods
from scoreboard.files import Refusal, Store

KINDS: dict[str, Callable[..., str]] = {
    "scores": blocks.scores,
    "pairs": blocks.pairs,
    "published": blocks.published,
    "protocols": blocks.protocols,
    "penalty": blocks.penalty,
    "sweep": blocks.sweep,
    "trials": methods.trials,
    "commands": methods.commands,
}
OPENING = re.compile(r"^(<!-- results:.*-->)$", re.MULTILINE)
CLOSING = "\n<!-- end -->"


def block(marker: str, store: Store) -> str:
    kind, *words = marker.removeprefix("<!-- results:").removesuffix("-->").split() or [""]
    if kind not in KINDS:
        raise Refusal(f"{marker}: the kinds of block are {', '.join(KINDS)}")
    try:
        inspect.signature(KINDS[kind]).bind(store, *words)
    except TypeError as error:
        raise Refusal(f"{marker}: {error}") from error
    return KINDS[kind](store, *words)


def fill(page: str, store: Store) -> str:
    filled, *parts = OPENING.split(page)
    for marker, rest in zip(parts[::2], parts[1::2], strict=True):
        if CLOSING not in rest:
            raise Refusal(f"{marker} has no {CLOSING.strip()} before the next block")
        filled += f"{marker}\n\n{block(marker, store)}\n{rest[rest.index(CLOSING) :]}"
    return filled
