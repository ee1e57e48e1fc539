"""Frames cross to and from the library as CSV files, so that they are read as any log is."""

from __future__ import annotations

import csv
import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def as_file(source: str | os.PathLike[str] | pd.DataFrame, spare: Path) -> str | os.PathLike[str]:
    """Returns a path as it is, and writes a frame to `spare`."""
    if isinstance(source, str | os.PathLike):
        return source
    if not hasattr(source, "to_csv"):
        raise TypeError(f"expected a path or a pandas frame, not {type(source).__name__}")
    named = [name for name in source.index.names if name is not None and name not in source]
    frame = source.reset_index(named) if named else source
    # A column of whole numbers becomes one of floats wherever it once held a NaN; 7.0 is the id 7.
    frame = frame.convert_dtypes()
    frame.to_csv(spare, index=False, quoting=csv.QUOTE_ALL)
    return spare


def read_lists(path: Path) -> pd.DataFrame:
    import pandas as pd  # Here, because pandas is optional and slow to import.

    types = {"user": "str", "rank": "int64", "item": "str", "score": "float64"}
    return pd.read_csv(path, dtype=types, na_filter=False)
