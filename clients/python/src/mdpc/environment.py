"""A model as a Gymnasium environment. Only this module needs ``gymnasium``."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ._errors import ModelWarning, ProcessError
from ._frames import plain
from ._process import Process, process
from ._result import warn_of

Observation = dict[str, Any]


class Environment(gymnasium.Env[Observation, Any]):
    """The model as written, one step at a time. ``Model.env`` makes one.

    It takes the options ``params``, ``truth``, ``at`` and ``data``, as ``simulate`` does.

    An observation has only what the manager sees: the states that are not hidden, the ``time``
    under a horizon, and the last step's observations and ``duration``. A member of a set is its
    position in ``members[name]``, or one past the last where there is none. Any other number is a
    ``Box``; if it can be absent, it is then 0, and so is ``"name:seen"``.

    An action is a decision's number, or a dictionary by name. ``action_masks()`` and
    ``info["action_mask"]`` say which numbers are allowed, and ``allowed()`` what they mean. A
    forbidden number gives way to the nearest allowed one, with a warning and ``info["instead"]``,
    since not every learner reads masks. With ``forbidden="raise"`` it is an error.

    The reward is the objective's, negated under ``minimize``, and includes the terminal reward at
    the end. It is not discounted: ``info["discount"]`` is the step's factor. ``info`` also has
    the ``state``, ``observations`` and ``rewards`` by name, and with ``learns=True`` the
    ``beliefs``. A model that never ends needs ``gymnasium.wrappers.TimeLimit``.
    """

    def __init__(self, call: dict[str, Any], forbidden: str) -> None:
        if forbidden not in ("nearest", "raise"):
            raise ValueError('`forbidden` must be "nearest" or "raise".')
        self._call = call
        self._takes_nearest = forbidden == "nearest"
        self._has_warned = False
        self._is_seeded = False
        self._process: Process | None = None
        answer = self._open()
        warn_of(answer, stacklevel=3)
        self._spaces = answer["spaces"]
        readings = self._spaces["readings"]
        #: The members of each set that is observed, in the order of their numbers.
        self.members = {own["name"]: own["members"] for own in readings if "members" in own}
        self._positions = {
            name: {member: np.int64(k) for k, member in enumerate([*members, None])}
            for name, members in self.members.items()
        }
        self._mask = np.zeros(self._spaces["decisions"], np.int8)
        self.action_space = spaces.Discrete(self._spaces["decisions"])
        self.observation_space = spaces.Dict([part for own in readings for part in spaces_of(own)])

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens its own environment when it is reset."""
        return {**self.__dict__, "_process": None}

    def _open(self) -> Any:
        opener = process()
        answer = opener.request("environment/open", self._call)
        self._process, self._id, self._is_seeded = opener, answer["id"], False
        return answer

    def _ask(self, method: str, **params: Any) -> Any:
        if self._process is None or not self._process.is_usable:
            raise ProcessError("The run was lost with its mdpc process, or closed. Call `reset`.")
        return self._process.request(f"environment/{method}", {"id": self._id, **params})

    def _arrive(self, info: dict[str, Any]) -> Observation:
        self._mask = np.zeros_like(self._mask)
        self._mask[info.pop("allowed")] = 1
        info["action_mask"] = self._mask
        seen = {"duration": info.get("duration"), **info.get("observations", {}), **info["state"]}
        observation: Observation = {}
        for reading in self._spaces["readings"]:
            name = reading["name"]
            value = seen.get(name)
            if name in self._positions:
                observation[name] = self._positions[name][value]
                continue
            observation[name] = np.array([value or 0], np.float64)
            if reading["mayLack"]:
                observation[f"{name}:seen"] = np.int64(value is not None)
        return observation

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin a run. After a ``seed``, runs meet the luck of ``simulate``'s with that seed."""
        super().reset(seed=seed)
        is_open = self._process is not None and self._process.is_usable
        if not is_open and self._open()["spaces"] != self._spaces:
            self.close()
            raise ProcessError("The model has changed. Make a new environment with `Model.env`.")
        if seed is None and not self._is_seeded:
            seed = int(self.np_random.integers(2**32))
        info = self._ask("reset", seed=None if seed is None else seed % 2**32)
        self._is_seeded = True
        return self._arrive(info), info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take a decision."""
        if not isinstance(action, Mapping) and not 0 <= action < len(self._mask):
            raise ValueError(f"{action} is not in {self.action_space}.")
        if not isinstance(action, Mapping) and action != int(action):
            raise ValueError(f"{action} is not the number of a decision.")
        given = plain(action) if isinstance(action, Mapping) else int(action)
        info = self._ask("step", action=given, nearest=self._takes_nearest)
        if "instead" in info and not self._has_warned:
            self._has_warned = True
            message = (
                f"The decision {action} is forbidden here, so {info['instead']} was taken. "
                "`action_masks()` says which are allowed. This is said only once."
            )
            warnings.warn(message, ModelWarning, stacklevel=2)
        reward = float(info.pop("reward"))
        signed = 0 - reward if self._spaces["minimizes"] else reward
        return self._arrive(info), signed, info.pop("ended"), False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Whether each decision is allowed now."""
        return self._mask.astype(np.bool_)

    def allowed(self) -> dict[int, dict[str, Any]]:
        """The decisions that are allowed now, by their numbers."""
        return {own["number"]: own["action"] for own in self._ask("allowed")}

    def close(self) -> None:
        """Free what the process keeps for this environment."""
        with contextlib.suppress(ProcessError):
            self._ask("close")
        self._process = None


def spaces_of(reading: dict[str, Any]) -> list[tuple[str, spaces.Space[Any]]]:
    name, may_lack = reading["name"], reading["mayLack"]
    if "members" in reading:
        return [(name, spaces.Discrete(len(reading["members"]) + may_lack))]
    low, high = reading.get("low", -np.inf), reading.get("high", np.inf)
    if not may_lack:
        return [(name, spaces.Box(low, high, (1,), np.float64))]
    box = spaces.Box(min(low, 0), max(high, 0), (1,), np.float64)
    return [(name, box), (f"{name}:seen", spaces.Discrete(2))]
