"""Quick checks in the background: while a linter runs, the rest of a reply is worked out."""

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
    """Commands that run side by side see each other's files; one check of such a text will do for all of them."""
    conditions = inspector.conditions(path)
    key = (inspector, path, digest(text, conditions))
    with _lock:
        known = _latest.pop(key, None)
        if known is None or known[0] < reuse_since:
            known = (
                time.time(),
                _checkers.submit(inspector.inspect, path, text, with_style=False, conditions=conditions),
            )
        _latest[key] = known
        if len(_latest) > _MAX_REMEMBERED:
            del _latest[next(iter(_latest))]
    return known[1]
