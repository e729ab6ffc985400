"""The one mdpc process that does all the work, and the JSON-RPC connection to it."""

from __future__ import annotations

import atexit
import base64
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent import futures
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
from pylsp_jsonrpc.endpoint import Endpoint
from pylsp_jsonrpc.exceptions import JsonRpcException
from pylsp_jsonrpc.streams import JsonRpcStreamReader, JsonRpcStreamWriter

from ._errors import Interrupted, ProcessError, error_of

CARRIED = Path(__file__).parent / "_command" / "dist" / "bin" / "mdpc.cjs"
LEAST_NODE = (20, 19)
GET_NODE = (
    "mdpc needs Node.js 20.19 or later. Install it from https://nodejs.org, or with "
    "`conda install -c conda-forge nodejs`. If it is installed, put its path in the "
    "environment variable MDPC_NODE."
)
#: After an interrupt, work has this many seconds to hand back what it has reached.
WINDING_UP = 5.0
#: In seconds. A terminal or a notebook has one line rewritten, and a log gets one now and then.
PROGRESS_EVERY = {"live": 0.2, "log": 10.0}


def command() -> list[str]:
    """The command that the package carries, or else the one on the path."""
    if not CARRIED.exists():
        if found := shutil.which("mdpc"):
            return [found]
        raise ProcessError(
            "This copy of the package carries no mdpc command, and there is none on the path. "
            "Install the package from its wheel, or install the command with npm."
        )
    node = shutil.which(os.environ.get("MDPC_NODE") or "node")
    if not node:
        raise ProcessError(f"Node.js was not found. {GET_NODE}")
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip()
    if tuple(int(part) for part in version[1:].split(".")[:2] if part.isdigit()) < LEAST_NODE:
        raise ProcessError(f"{node} has the version {version or 'of another program'}. {GET_NODE}")
    return [node, str(CARRIED)]


class Progress:
    """Shows how the work goes, on the standard error."""

    is_wanted = True

    def __init__(self) -> None:
        self.width = 0
        self.due = 0.0

    def show(self, text: str) -> None:
        if not (text and self.is_wanted and sys.stderr) or time.monotonic() < self.due:
            return
        is_live = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.due = time.monotonic() + PROGRESS_EVERY["live" if is_live else "log"]
        sys.stderr.write(f"\r{text:<{self.width}}" if is_live else f"{text}\n")
        sys.stderr.flush()
        self.width = len(text) if is_live else 0

    def clear(self) -> None:
        if self.width:
            sys.stderr.write(f"\r{'':<{self.width}}\r")


class Process:
    """One `mdpc serve`. A thread reads from it, so an interrupt never cuts a message in two."""

    def __init__(self) -> None:
        self.owner = os.getpid()
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        # In a group of its own, it does not hear the terminal's Ctrl-C, and is told instead.
        self.child = subprocess.Popen(
            [*command(), "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.count = 0
        self.progress = ""
        self.pieces: list[bytes] = []
        self.pending: futures.Future[Any] = futures.Future()
        self.has_ended = False
        self.endpoint = Endpoint(
            {
                "progress": lambda news: setattr(self, "progress", news["text"]),
                "piece": lambda piece: self.pieces.append(base64.b64decode(piece["bytes"])),
            },
            JsonRpcStreamWriter(self.child.stdin).write,
            id_generator=lambda: self.count,
        )
        threading.Thread(target=self.listen, name="mdpc", daemon=True).start()
        hello = self.request("hello", {})
        self.examples = Path(hello["examples"])
        if hello["version"] != (own := metadata.version("mdpc")):
            self.stop()
            raise ProcessError(
                f"The mdpc command has the version {hello['version']}, and this package {own}. "
                "Install the same version of both."
            )

    def listen(self) -> None:
        JsonRpcStreamReader(self.child.stdout).listen(self.endpoint.consume)
        self.has_ended = True
        with contextlib.suppress(futures.InvalidStateError):
            self.pending.set_exception(EOFError())

    @property
    def is_usable(self) -> bool:
        """A forked Python must not share its parent's process."""
        return self.owner == os.getpid() and not self.has_ended and self.child.poll() is None

    def stop(self) -> None:
        if self.owner == os.getpid():
            self.has_ended = True
            self.child.kill()
            self.child.wait()

    def death(self) -> ProcessError:
        self.stop()
        self.log.seek(0)
        last_words = self.log.read()[:2000].decode(errors="replace").strip()
        return ProcessError(
            f"The mdpc process ended with the status {self.child.returncode}. "
            f"The next call starts another.\n{last_words}".strip()
        )

    def wait(self, seconds: float | None = None) -> Any:
        progress = Progress()
        end = None if seconds is None else time.monotonic() + seconds
        try:
            while True:
                try:
                    return self.pending.result(PROGRESS_EVERY["live"])
                except futures.TimeoutError:
                    if self.has_ended or (end and time.monotonic() > end):
                        raise self.death() from None
                    progress.show(self.progress)
        except EOFError:
            raise self.death() from None
        except JsonRpcException as refusal:
            error = error_of(refusal.code, refusal.message)
            error.diagnostics = pd.DataFrame(refusal.data or [])
            raise error from None
        finally:
            progress.clear()

    def wind_up(self) -> Any:
        """Gives what interrupted work has reached. A process that will not answer is ended."""
        try:
            self.endpoint.notify("$/cancelRequest", {"id": self.count})
            return self.wait(WINDING_UP)
        except (Exception, KeyboardInterrupt):
            if not self.pending.done():
                self.stop()
            return None

    def request(self, method: str, params: dict[str, Any], keeps_interrupted: bool = False) -> Any:
        """With ``keeps_interrupted``, work that was interrupted gives its answer, marked so."""
        with LOCK:
            self.count += 1
            self.progress, self.pieces = "", []
            try:
                self.pending = self.endpoint.request(method, params)
            except KeyboardInterrupt:
                self.stop()
                raise
            try:
                answer = self.wait()
            except KeyboardInterrupt:
                answer = self.wind_up()
                if answer is None or not keeps_interrupted:
                    raise Interrupted from None
                answer["interrupted"] = True
            if isinstance(answer, dict) and "bytes" in answer:
                answer["bytes"] = b"".join([*self.pieces, base64.b64decode(answer["bytes"])])
            self.pieces = []
            return answer


LOCK = threading.RLock()
_current: Process | None = None


def process() -> Process:
    """Starts one if there is none, or if the last has died."""
    global _current
    with LOCK:
        if _current is None or not _current.is_usable:
            _current = Process()
        return _current


@atexit.register
def shutdown() -> None:
    """End the mdpc process, and so free its memory. Models and results stay usable."""
    if _current is not None:
        _current.stop()


def show_progress(is_wanted: bool) -> None:
    """Say whether work that takes more than a second shows its progress. By default it does."""
    Progress.is_wanted = is_wanted
