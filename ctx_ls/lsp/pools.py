"""Slow work leaves the event loop, so that no handler blocks another."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ctx_ls.base.errors import Notices, contained

T = TypeVar("T")


class Pool:
    def __init__(self, name: str, notice: Notices, threads: int = 4) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._notice = notice

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def attempt(self, work: Callable[[], T]) -> T | None:
        """A fault is shown once, and gives None."""

        def guarded() -> T | None:
            with contained(self._notice):
                return work()
            return None

        return await self.run(guarded)
