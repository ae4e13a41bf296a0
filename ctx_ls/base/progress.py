"""The types through which long work reports its progress to a terminal or an editor."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int, int], None]
"""Takes how much is done, and of how much."""
ShowProgress = Callable[[str], AbstractContextManager[Advance]]
"""Takes a title, and shows a progress bar for as long as its context lasts."""


def unreported(done: int, total: int) -> None:
    pass


def no_progress(title: str) -> AbstractContextManager[Advance]:
    return nullcontext(unreported)
