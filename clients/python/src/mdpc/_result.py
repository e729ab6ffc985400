"""What a task gives."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from ._errors import Interrupted, ModelWarning, error_of
from ._frames import plain, tables_of
from ._process import process


class Chart:
    """A result's main chart. It shows by itself in Jupyter and Quarto."""

    def __init__(self, result: Result) -> None:
        self._result = result
        #: The chart as an SVG document.
        self.svg: str = result._ask("chart", format="svg")["bytes"].decode()

    @property
    def png(self) -> bytes:
        """The chart as a PNG file's contents."""
        return bytes(self._result._ask("chart", format="png")["bytes"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chart to a file that ends in ``.svg`` or ``.png``."""
        file = Path(path)
        if file.suffix.lower() not in (".svg", ".png"):
            raise ValueError(f"A chart is SVG or PNG, so {file} should end in .svg or .png.")
        file.write_bytes(self.png if file.suffix.lower() == ".png" else self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_png_(self) -> bytes:
        return self.png

    def _repr_html_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<mdpc.Chart: it shows in a notebook, and .save(path) writes it>"


class Result:
    """A task's numbers and tables, each an attribute. It prints as the command does.

    Single values, such as ``value`` and ``converged``, are numbers, booleans and strings. All
    else is a tidy data frame, in which labels are categorical. ``keys()`` lists both. A table
    that would have no rows is left out.

    A table that may be large, such as a solution's ``policy``, is fetched when it is first used.
    If the process no longer has the work by then, that is done again.
    """

    def __init__(self, call: dict[str, Any], answer: dict[str, Any]) -> None:
        self._call = {**call, "stamp": answer["stamp"]}
        self._tables = tables_of(answer)
        self._made = self._tables["summary"].first_row()
        self._made = {name: own for name, own in self._made.items() if name not in self._tables}
        self._text: str = answer["text"]
        self._main: str = answer["main"]
        self._large: str | None = answer.get("large")
        self._found: str | None = answer.get("found")

    def _ask(self, method: str, **more: Any) -> Any:
        return process().request(method, {**self._call, **more})

    def _as_option(self) -> Any:
        return {"$json": self._found} if self._found else self.to_frame()

    def keys(self) -> list[str]:
        """The names of its values and tables."""
        return list(dict.fromkeys([*self._made, *self._tables, *filter(None, [self._large])]))

    def to_frame(self) -> pd.DataFrame:
        """The main table, such as a solution's policy or a fit's estimates."""
        frame: pd.DataFrame = self[self._main]
        return frame

    def plot(self) -> Chart:
        """The chart of ``solve``, ``trade_off``, ``simulate``, ``fit`` or ``sweep``."""
        return Chart(self)

    def __getitem__(self, name: str) -> Any:
        if name not in self._made:
            table = tables_of(self._ask("table"))["table"] if name == self._large else None
            self._made[name] = (table or self._tables[name]).frame()
        return self._made[name]

    def __contains__(self, name: str) -> bool:
        return name in self.keys()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self:
            raise AttributeError(f"This result has no `{name}`. It has {', '.join(self.keys())}.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.keys()]

    def __repr__(self) -> str:
        return self._text


def warn_of(answer: dict[str, Any], stacklevel: int) -> None:
    for text in answer["warnings"]:
        warnings.warn(text, ModelWarning, stacklevel=stacklevel + 1)


def run(task: str, source: dict[str, Any], options: dict[str, Any]) -> Result:
    """``source`` has the model, and the folder that paths are relative to."""
    call = {**source, "task": task, "options": plain(options)}
    answer = process().request("run", call, keeps_interrupted=True)
    result = Result(call, answer)
    if answer.get("interrupted"):
        interrupt = Interrupted()
        interrupt.result = result
        raise interrupt
    if trouble := answer.get("trouble"):
        error = error_of(trouble["code"], trouble["message"])
        error.result, error.diagnostics = result, result.diagnostics
        raise error
    warn_of(answer, stacklevel=4)
    return result
