"""Solve, simulate and fit Markov decision processes that are written as equations.

    >>> import mdpc
    >>> solution = mdpc.Model("std:fire").solve(params={"stay": 0.4})
    >>> solution.value, solution.policy, solution.plot()  # doctest: +SKIP

See ``help(mdpc.Model)`` for the tasks and their options, and ``help(mdpc.Result)`` for what
they give. ``tutorial.md`` in this package works through three studies.
"""

from ._errors import Error, Interrupted, ModelError, ModelWarning, NotConverged, ProcessError
from ._model import Model, example, import_model
from ._process import show_progress, shutdown
from ._result import Chart, Result

__all__ = [
    "Chart",
    "Error",
    "Interrupted",
    "Model",
    "ModelError",
    "ModelWarning",
    "NotConverged",
    "ProcessError",
    "Result",
    "example",
    "import_model",
    "show_progress",
    "shutdown",
]
