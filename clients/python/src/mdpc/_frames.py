"""Python's values as the process takes them, and its tables as data frames."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd


def plain(value: Any) -> Any:
    """As JSON can hold it."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, np.datetime64 | pd.Timestamp):
        return None if pd.isna(value) else str(value)
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if hasattr(value, "_as_option"):
        return plain(value._as_option())
    if isinstance(value, pd.DataFrame):
        # An index that has a name was a column once.
        table = value.reset_index() if any(value.index.names) else value
        if not table.columns.is_unique:
            raise ValueError("Two columns of the data frame have the same name.")
        return {"$columns": {str(name): plain(list(cells)) for name, cells in table.items()}}
    if isinstance(value, pd.Series):
        return plain(list(value) if isinstance(value.index, pd.RangeIndex) else value.to_dict())
    if isinstance(value, Mapping):
        return {str(key): plain(own) for key, own in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Iterable):
        return [plain(own) for own in value]
    if callable(value):
        raise TypeError("A function cannot be sent to mdpc. Use `Model.env` to step with one.")
    return None if pd.isna(value) else str(value)


class Columns:
    """One table of an answer, whose data frame is made when it is first wanted."""

    def __init__(self, frame: dict[str, Any], data: bytes, offset: int) -> None:
        self.rows: int = frame["rows"]
        self.parts: list[tuple[dict[str, Any], Any]] = []
        for column in frame["columns"]:
            size = column.get("size", 0)
            kind = "<f8" if column["type"] == "double" else f"<i{size}"
            cells = np.frombuffer(data, kind, self.rows, offset) if size else column["values"]
            self.parts.append((column, cells))
            offset += size * self.rows
        self.end = offset

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({column["name"]: typed(column, cells) for column, cells in self.parts})

    def first_row(self) -> dict[str, Any]:
        """A number that is empty is NaN."""
        row = {}
        for column, (cell,) in self.parts:
            kind = {"double": float, "integer": int, "logical": bool}.get(column["type"])
            is_empty = kind in (int, bool) and cell == np.iinfo(cell).min
            row[column["name"]] = math.nan if is_empty else kind(cell) if kind else cell
        return row


def typed(column: dict[str, Any], cells: Any) -> Any:
    """Whole numbers and booleans have pandas' nullable types only where some are empty."""
    if column["type"] == "text":
        return pd.array(cells, dtype="string")
    if column["type"] == "double":
        return cells.copy()
    is_empty = cells == np.iinfo(cells.dtype).min
    if column["type"] == "factor":
        codes: Any = np.where(is_empty, -1, cells)
        return pd.Categorical.from_codes(codes, column["levels"])
    if column["type"] == "logical":
        return pd.arrays.BooleanArray(cells == 1, is_empty) if is_empty.any() else cells == 1
    whole = cells.astype(np.int64)
    return pd.arrays.IntegerArray(whole, is_empty) if is_empty.any() else whole


def tables_of(answer: dict[str, Any]) -> dict[str, Columns]:
    tables, offset = {}, 0
    for name, frame in answer["frames"].items():
        tables[name] = Columns(frame, answer["bytes"], offset)
        offset = tables[name].end
    return tables
