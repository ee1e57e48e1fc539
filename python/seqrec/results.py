"""Results: each is the dict that the command prints under --json, and turns into a pandas frame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas as pd


class Result(dict[str, Any]):
    """A result whose frame is one row."""

    _columns: ClassVar[list[str]] = []  # Of a frame with no rows.

    def _rows(self) -> list[dict[str, Any]]:
        return [dict(self)]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd  # Here, because pandas is optional and slow to import.

        rows = self._rows()
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=self._columns)


class Settings(Result):
    """Its frame has a row for each setting."""

    def _rows(self) -> list[dict[str, Any]]:
        return list(self["settings"])


class Training(Result):
    """Its frame has a row for each epoch."""

    _columns: ClassVar[list[str]] = ["epoch", "loss", "targets", "train_seconds"]

    def _rows(self) -> list[dict[str, Any]]:
        return list(self["epochs"])


class Evaluation(Result):
    """Its frame has a row for all the cases, and one for each slice."""

    def _rows(self) -> list[dict[str, Any]]:
        overall = {"group": "overall", "name": "overall", "min": None, "max": None}
        return [overall | self["overall"]] + [
            {"group": group, **row} for group, rows in self["slices"].items() for row in rows
        ]


class Recommendation(Result):
    """Its frame has a row for each item, best first."""

    _columns: ClassVar[list[str]] = ["rank", "item", "score"]

    def _rows(self) -> list[dict[str, Any]]:
        return [{"rank": rank, **row} for rank, row in enumerate(self["items"], 1)]
