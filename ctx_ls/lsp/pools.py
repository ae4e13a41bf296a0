"""Runs slow work in threads, so that no handler blocks the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

from ctx_ls.base.errors import Notices, contained

T = TypeVar("T")
Args = TypeVarTuple("Args")


class Pool:
    def __init__(self, name: str, notice: Notices, threads: int = 4) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._notice = notice

    async def run(self, work: Callable[[*Args], T], *args: *Args) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *args)

    async def attempt(self, work: Callable[[*Args], T], *args: *Args) -> T | None:
        """Runs `work`. If it fails, shows the error once and returns None."""

        def guarded() -> T | None:
            with contained(self._notice):
                return work(*args)
            return None

        return await self.run(guarded)


class Pools:
    def __init__(self, notice: Notices) -> None:
        # Checks have their own threads, because a hung checker must not hold up hover.
        self.checks = Pool("check", notice)
        self.requests = Pool("request", notice)
        # An edit brings several requests for lenses, hints and links. Run in turn, they share one attribution.
        self.drawing = Pool("drawing", notice, threads=1)
