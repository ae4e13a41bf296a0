"""Runs quick checks in the background, while the rest of a hook's reply is built."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

from ctx_ls.base.text import digest
from ctx_ls.findings.running.inspector import Inspection, Inspector

_MAX_REMEMBERED = 64
_checkers = ThreadPoolExecutor(2, "hook-check")
_lock = threading.Lock()
_latest: dict[tuple[Inspector, str, str], tuple[float, Future[Inspection]]] = {}


def start_check(inspector: Inspector, path: str, text: str, *, reuse_since: float) -> Future[Inspection]:
    """Starts a check, or reuses a recent one of the same text: parallel commands see each other's files."""
    conditions = inspector.conditions(path)
    key = (inspector, path, digest(text, conditions))
    with _lock:
        known = _latest.pop(key, None)
        if known is None or known[0] < reuse_since:
            started = time.time()
            known = (started, _checkers.submit(inspector.inspect, path, text, with_style=False, conditions=conditions))
        _latest[key] = known
        if len(_latest) > _MAX_REMEMBERED:
            del _latest[next(iter(_latest))]
    return known[1]
