"""Starts a buffer's next check before the edit, as ruff spends most of its time before it reads its input."""

import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base import processes

# A waiting child has already read its configuration, which may change unnoticed.
_LIFE_SECONDS = 30


class _Call(NamedTuple):
    command: tuple[str, ...]
    cwd: Path
    env: tuple[tuple[str, str], ...]
    conditions: object


class _Waiting(NamedTuple):
    child: subprocess.Popen[bytes]
    owner: ExitStack
    since: float


class PrestartedCheck:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._wanted: list[_Call] = []
        self._waiting: dict[_Call, _Waiting] = {}
        self._closed = False

    @contextmanager
    def serving(self, conditions: object) -> Iterator[None]:
        """Lets `run`, inside the block, use a child that was started under the same conditions."""
        calls: list[_Call] = []
        token = _serving.set((self, conditions, calls))
        try:
            yield
        finally:
            _serving.reset(token)
            self._wanted = calls

    def prepare(self) -> None:
        """Starts children for the calls of the last check, and ends those that waited too long, or for another file."""
        with self._lock:
            wanted, self._wanted, now = self._wanted, [], time.monotonic()
            for call, waiting in list(self._waiting.items()):
                if self._closed or now - waiting.since > _LIFE_SECONDS or (wanted and call not in wanted):
                    self._waiting.pop(call).owner.close()
            for call in [] if self._closed else set(wanted) - self._waiting.keys():
                # If it cannot start, the check itself will say so.
                with suppress(OSError), ExitStack() as owner:
                    child = owner.enter_context(processes.spawn(call.command, call.cwd, dict(call.env)))
                    self._waiting[call] = _Waiting(child, owner.pop_all(), now)

    def take(self, call: _Call) -> _Waiting | None:
        with self._lock:
            waiting = self._waiting.get(call)
            return self._waiting.pop(call) if waiting and time.monotonic() - waiting.since <= _LIFE_SECONDS else None

    def close(self) -> None:
        self._closed = True
        self.prepare()


_serving: ContextVar[tuple[PrestartedCheck, object, list[_Call]] | None] = ContextVar("serving", default=None)


def run(
    command: Sequence[str], cwd: Path, *, stdin: bytes, env: Mapping[str, str], timeout: float
) -> subprocess.CompletedProcess[bytes]:
    """Works like `processes.run`, for a program that has no effect until it gets its input."""
    if serving := _serving.get():
        prestarted, conditions, calls = serving
        calls.append(call := _Call(tuple(command), cwd, tuple(env.items()), conditions))
        if waiting := prestarted.take(call):
            with waiting.owner:
                try:
                    output = waiting.child.communicate(stdin, timeout)
                except subprocess.TimeoutExpired:
                    raise TimeoutError(f"no answer within {timeout:g} seconds") from None
            # Someone may have ended it while it waited.
            if waiting.child.returncode >= 0:
                return subprocess.CompletedProcess(command, waiting.child.returncode, *output)
    return processes.run(command, cwd, stdin=stdin, env=env, timeout=timeout)
