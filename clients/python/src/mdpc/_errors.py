"""What can go wrong."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from ._result import Result


class Error(Exception):
    """Any error of mdpc's. Its message shows the lines of the model that are at fault."""

    #: A row for each fault, with its ``code``, ``message``, ``file``, ``line`` and ``column``.
    diagnostics: pd.DataFrame | None = None
    #: What was reached, if anything was.
    result: Result | None = None


class ModelError(Error):
    """A fault in the model, its data or the options."""


class NotConverged(Error):
    """The work stopped short, or its check contradicts it. ``result`` has what was reached."""


class ProcessError(Error):
    """The mdpc process could not be started, or has died. The next call starts another."""


class Interrupted(KeyboardInterrupt):
    """The user stopped the work. ``result`` has what was reached, if anything was."""

    result: Result | None = None


class ModelWarning(UserWarning):
    """A likely mistake, or something to know before trusting a result."""


def error_of(code: int, message: str) -> Error:
    """The codes are the command's exit statuses."""
    return NotConverged(message) if code == 3 else ModelError(message)
