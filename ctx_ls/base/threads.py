"""Runs several git commands at once, in threads."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from ctx_ls.base.progress import Advance

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def prefetching(*calls: Callable[[], object]) -> Iterator[None]:
    """Warms caches in the background. Errors are ignored here, since the real call will raise them again."""

    def attempt(call: Callable[[], object]) -> None:
        with suppress(Exception):
            call()

    threads = [threading.Thread(target=attempt, args=[each], daemon=True) for each in calls]
    for thread in threads:
        thread.start()
    yield
    for thread in threads:
        thread.join()


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], report: Advance) -> list[Result]:
    """Returns the results in the order of the items. Threads help where most of the time is spent waiting for git."""
    if len(items) < 2:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor  # A command about one file need not pay for this import.

    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1) + 1)
    results: list[Result] = []
    try:
        for result in pool.map(work, items):
            results.append(result)
            report(len(results), len(items))
    finally:
        # After Ctrl-C, the caller must be free to stop the processes that the threads are waiting for.
        pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)
    return results
