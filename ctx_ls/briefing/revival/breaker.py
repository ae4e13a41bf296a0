"""Pauses revival while the store keeps failing. The state is in a file, as each hook may be a new process."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ctx_ls.base.errors import CtxError
from ctx_ls.store.files import PRIVATE, read_json, replace_file

FAILURES_TO_OPEN = 5
RECOVERY_SECONDS = 300
TRIALS_TO_CLOSE = 3


class CircuitBreaker:
    def __init__(self, file: Callable[[], Path]) -> None:
        self._file = file

    def _read(self) -> tuple[int, float, int]:
        """Returns the number of failures in a row, the time of the last, and the successes since."""
        with suppress(TypeError, ValueError, KeyError):
            kept = read_json(self._file()) or {}
            return int(kept["failures"]), float(kept["failed_at"]), int(kept["trials"])
        return 0, 0, 0

    def _write(self, failures: int, failed_at: float, trials: int) -> None:
        state = {"version": 1, "failures": failures, "failed_at": failed_at, "trials": trials}
        with suppress(CtxError):
            replace_file(self._file(), json.dumps(state).encode(), mode=PRIVATE)

    @property
    def state(self) -> Literal["closed", "open", "half_open"]:
        failures, failed_at, _ = self._read()
        if failures < FAILURES_TO_OPEN:
            return "closed"
        return "open" if 0 <= time.time() - failed_at < RECOVERY_SECONDS else "half_open"

    def failed(self) -> None:
        self._write(self._read()[0] + 1, time.time(), 0)

    def succeeded(self) -> None:
        failures, failed_at, trials = self._read()
        if failures >= FAILURES_TO_OPEN and trials + 1 < TRIALS_TO_CLOSE:
            self._write(failures, failed_at, trials + 1)
        elif failures:
            self._write(0, 0, 0)
