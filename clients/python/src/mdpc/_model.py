"""A model, and the tasks that can be done with it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pandas as pd

from ._frames import plain, tables_of
from ._process import process
from ._result import Result, run

if TYPE_CHECKING:
    from .environment import Environment

FilePath: TypeAlias = "str | os.PathLike[str]"
Table: TypeAlias = "pd.DataFrame | Result | FilePath"


class Model:
    """A model: the path of a ``.mdp`` file, a standard model such as ``"std:fire"``, or ``text``.

    Its errors are raised at once. A file is read again by each task, so edits count. ``tables``
    gives data frames in place of the files that the model names after ``from``.

    Each task takes the command's options as keywords, in snake case. The usual ones are:

    params
        Values by name; or a data frame, a file or the result of ``fit`` that holds them.
    at
        A state by name, perhaps with ``time``, ``stage`` and weights such as ``"spray:good"``;
        or a list or data frame of them.
    data, by, time, column
        Records as a data frame or a file; the columns that name the animal and the time; and the
        heading for each of the model's names that the records spell otherwise.
    policy
        A policy's name, a data frame, a file, or the result of ``search``; or a list of them.
    objective, learning, points, tolerance, time_limit, threads, as_discretised
        As the command's options of those names.
    out, plot, save, load
        Files to write, and a saved solution to use.

    A fault raises ``ModelError``. A result that has not converged raises ``NotConverged``, whose
    ``result`` has what was reached.
    """

    def __init__(
        self,
        path: FilePath | None = None,
        *,
        text: str | None = None,
        tables: Mapping[str, pd.DataFrame] | None = None,
    ) -> None:
        if text is None and isinstance(path, str) and "\n" in path:
            path, text = None, path
        # A model stays the same file when the working folder changes.
        if text is None and path is not None and not str(path).startswith("std:"):
            path = Path(path).expanduser().absolute()
        given = {"path": path, "text": text, "tables": tables}
        self._model = plain({name: own for name, own in given.items() if own is not None})
        answer = process().request("outline", self._source)
        #: The comment at the top of the model.
        self.description: str = answer.get("description", "")
        #: A row for each parameter, unknown, state, action, observation, reward and policy.
        self.parts: pd.DataFrame = tables_of(answer)["parts"].frame()

    @property
    def _source(self) -> dict[str, Any]:
        return {"model": self._model, "folder": os.getcwd()}

    def _run(self, task: str, **options: Any) -> Result:
        return run(task, self._source, options)

    def __repr__(self) -> str:
        parts = self.parts[["kind", "name", "values"]].fillna("").to_string(index=False)
        return f"{self._model.get('path', 'A model')}\n{self.description}\n\n{parts}"

    def check(self, **options: Any) -> Result:
        """Warn of likely mistakes, and give the model's size and the cost of solving it."""
        return self._run("check", **options)

    def solve(self, **options: Any) -> Result:
        """Find the best policy.

        The result has ``value``, ``lower`` and ``upper`` from the start, and the whole ``policy``.
        With ``at`` or ``data``, it has the decision in ``at`` and each one's loss in ``choices``.
        With ``refine=True``, ``refinement`` says what finer grids change.
        """
        return self._run("solve", **options)

    def trade_off(
        self, reward: str, wanted: Literal["less", "more"] | None = None, **options: Any
    ) -> Result:
        """Trace the best objective for each level of a reward, as ``points``."""
        return self._run("tradeOff", reward=reward, wanted=wanted, **options)

    def simulate(self, **options: Any) -> Result:
        """Follow each ``policy`` through ``runs`` random runs, from a ``seed``.

        The result has ``rewards``, ``by_step``, ``shares`` and every step of every run in
        ``paths``. ``truth`` changes parameters in the world only.
        """
        return self._run("simulate", **options)

    def evaluate(self, **options: Any) -> Result:
        """Compute what each ``policy`` earns and where it leads, without sampling.

        The result has ``rewards``, ``by_step``, ``long_run`` and the states' ``distribution``.
        With stops, it has the mean time to one in ``viability``, and ``quasi_stationary``.
        """
        return self._run("evaluate", **options)

    def explain(self, at: Any = None, **options: Any) -> Result:
        """Say why a decision is best: its ``choices``, their ``outcomes``, and the ``lets``."""
        return self._run("explain", at=at, **options)

    def rules(self, rules: int | None = None, **options: Any) -> Result:
        """Find at most so many simple ``rules``, with their ``loss``."""
        return self._run("rules", rules=rules, **options)

    def update(self, data: Table, **options: Any) -> Result:
        """Give the ``records`` with their beliefs, the last ``beliefs``, and the best ``now``."""
        return self._run("update", data=data, **options)

    def voi(self, **options: Any) -> Result:
        """Give the value of ``perfect`` information, and of each unknown alone in ``partial``."""
        return self._run("voi", **options)

    def fit(self, data: Table, estimate: str | Sequence[str], **options: Any) -> Result:
        """Give ``estimates`` of parameters from records; with ``posterior``, also ``draws``."""
        return self._run("fit", data=data, estimate=estimate, **options)

    def rank(self, data: Table, **options: Any) -> Result:
        """Give each animal's decision and retention pay-off, sorted, as ``ranking``."""
        return self._run("rank", data=data, **options)

    def search(self, **options: Any) -> Result:
        """Find a good policy by simulation. The result can be another task's ``policy``."""
        return self._run("search", **options)

    def sweep(self, vary: Any = None, **options: Any) -> Result:
        """Solve many ``scenarios``, and find the ``switches`` of the best decision.

        ``vary`` has the values of each parameter by name, or ``scenarios`` a row for each.
        """
        return self._run("sweep", vary=vary, **options)

    def report(self, output: FilePath, **options: Any) -> Result:
        """Write one web page for the people who take the decision."""
        return self._run("report", output=output, **options)

    def export(self, output: FilePath, **options: Any) -> Result:
        """Write the model for MDPtoolbox, QuantEcon, a POMDP solver or PRISM."""
        return self._run("exportModel", output=output, **options)

    def env(
        self, *, forbidden: Literal["nearest", "raise"] = "nearest", **options: Any
    ) -> Environment:
        """The model as a Gymnasium environment: see ``mdpc.environment.Environment``."""
        from .environment import Environment

        return Environment({**self._source, "options": plain(options)}, forbidden)


def import_model(files: FilePath | Sequence[FilePath], output: FilePath, **options: Any) -> Result:
    """Turn another tool's file, or several files of arrays, into the model ``output``."""
    source = {"model": plain(files), "folder": os.getcwd()}
    return run("importModel", source, {"output": output, **options})


def example(name: str) -> Path:
    """The path of one of the tutorials' files, such as ``"simulated-litters.csv"``."""
    path = process().examples / name
    if not path.is_file():
        names = ", ".join(sorted(file.name for file in path.parent.glob("*.*")))
        raise FileNotFoundError(f"There is no example {name}. There are {names}.")
    return path
