"""Call functions in a process of their own, where even compiled code can be stopped.

The process is a fresh interpreter. A fork could deadlock in the threads of OpenMP, and
`multiprocessing` would run the user's script a second time, and refuses to start inside a pool.
"""

from __future__ import annotations

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeVar

import cloudpickle

Result = TypeVar("Result")

POLL = 0.1  # seconds. On Windows, Ctrl-C does not break into a wait.
HEADER = 8  # bytes, which hold the length of a message

_SERVE = (
    "import sys; module, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from svmopt.support.processes import serve; serve(module)"
)


class TimeUp(Exception):
    pass


class Died(Exception):
    """The process has ended. The message says how."""


class Process:
    """It imports `module` first. If a call is cut short and leaves it `busy`, close it."""

    def __init__(self, module: str) -> None:
        path = [*map(os.path.abspath, sys.path), str(Path(__file__).parents[2])]
        # In a group of its own, it does not hear Ctrl-C, and its children can be found.
        self._popen: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, module, *path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid: int = self._popen.pid
        self.busy = self._started = False
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        ends = self._popen.stdout, self._replies, lambda replies=self._replies: replies.put(b"")
        self._reader = threading.Thread(target=_read_all, args=ends, daemon=True)
        self._reader.start()

    @property
    def is_free(self) -> bool:
        return self._reader.is_alive() and not self.busy

    def call(
        self, function: Callable[..., Result], *arguments: Any, seconds: float = math.inf
    ) -> Result:
        deadline = time.monotonic() + seconds
        if not self._started:
            self._reply(deadline)
            self._started = True
        self.busy = True
        with suppress(OSError):  # it has died, as the reply will show
            _send(self._popen.stdin, (function, arguments))
        returned, value = self._reply(deadline)
        self.busy = False
        if returned:
            return value
        try:
            raise value
        finally:
            del value  # or the error and this frame would keep each other alive

    def close(self) -> None:
        """End the process, and all in its group."""
        if self._popen.returncode is None:
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):  # none is left alive
                    os.killpg(self.pid, signal.SIGKILL)
            self._popen.kill()
            self._popen.wait()
        with suppress(OSError):
            self._popen.stdin.close()

    def _reply(self, deadline: float) -> Any:
        while (left := deadline - time.monotonic()) > 0 or not self._replies.empty():
            try:
                message = self._replies.get(timeout=max(0.0, min(left, POLL)))
            except Empty:
                continue
            if message:
                return pickle.loads(message)
            self.close()
            code = self._popen.returncode
            raise Died(signal.strsignal(-code) if code < 0 else f"exit code {code}")
        raise TimeUp


def serve(module: str) -> None:
    """The other process. What a function prints goes to stderr, clear of the replies."""
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":  # or a function's own forks would hide this process's death
        os.register_at_fork(after_in_child=replies.close)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read_all, args=(incoming, requests, _exit), daemon=True).start()
    import_module(module)
    with suppress(BrokenPipeError):
        _send(replies, "started")
        while True:
            _send(replies, _answer(requests.get()))
    _exit()


def _answer(request: bytes) -> tuple[bool, Any]:
    try:
        function, arguments = pickle.loads(request)
        del request
        return True, function(*arguments)
    except Exception as error:
        return False, error
    finally:
        sys.stdout.flush()


def _exit() -> None:
    """The caller has gone, so nobody would stop the work in hand."""
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def _send(stream: IO[bytes], message: object) -> None:
    pickled = cloudpickle.dumps(message, protocol=5)  # which keeps arrays read-only
    stream.write(len(pickled).to_bytes(HEADER))
    stream.write(pickled)
    stream.flush()


def _read_all(stream: IO[bytes], messages: SimpleQueue[bytes], at_end: Callable[[], None]) -> None:
    with stream:
        while length := int.from_bytes(stream.read(HEADER)):
            if len(message := stream.read(length)) == length:
                messages.put(message)
            del message  # it may be large, and the next may be long in coming
    at_end()
