"""Waiting for several git commands at once."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def meanwhile(*questions: Callable[[], object]) -> Iterator[None]:
    """For questions whose answers are cached. One that fails will fail again, aloud, when it is asked for real."""

    def ask(question: Callable[[], object]) -> None:
        with suppress(Exception):
            question()

    threads = [threading.Thread(target=ask, args=[each], daemon=True) for each in questions]
    for thread in threads:
        thread.start()
    yield
    for thread in threads:
        thread.join()


def side_by_side(
    blame: Callable[[Item], Result], files: list[Item], report: Callable[[int, int], None]
) -> list[Result]:
    """In their order. Threads help, because most of the time is spent waiting for `git blame`."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1) + 1)
    results: list[Result] = []
    try:
        for result in pool.map(blame, files):
            results.append(result)
            report(len(results), len(files))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
