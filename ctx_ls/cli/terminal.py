"""Prints to the terminal. Markup in stored text is never interpreted, and control characters are removed."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TextIO

from ctx_ls.base.progress import Advance, unreported
from ctx_ls.base.text import one_line, printable

if TYPE_CHECKING:
    from rich.console import Console

Part = str | tuple[str, str]
"""Text, or text and its style."""
_bar_shown = threading.Lock()
_SECONDS_BETWEEN_LINES = 5


@cache
def _console(stderr: bool = False) -> "Console":
    from rich.console import Console

    class Raising(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return Raising(stderr=stderr, highlight=False, markup=False, emoji=False)


def say(*parts: Part, indent: int = 0, wrap: bool = True) -> None:
    """Prints one paragraph, which is wrapped in a terminal and left whole in a pipe."""
    if is_styled():
        _say_in_style(parts, indent, wrap)
    else:
        text = "".join(printable(part if isinstance(part, str) else part[0]) for part in parts)
        print(" " * indent + text.rstrip())


def is_styled() -> bool:
    return not _is_plain(sys.stdout)


def say_field(label: str, text: str, limit: int, *more: Part) -> None:
    say((f"{label}: ", "magenta"), one_line(text, limit), *more, indent=2)


@cache
def _is_plain(stream: TextIO) -> bool:
    """Plain output does without rich, whose import would take a fifth of a command's time."""
    return not (stream.isatty() or os.environ.get("FORCE_COLOR") or os.environ.get("TTY_COMPATIBLE"))


def _say_in_style(parts: Sequence[Part], indent: int, wrap: bool) -> None:
    from rich.text import Text

    console = _console()
    text = Text.assemble(
        *(printable(part) if isinstance(part, str) else (printable(part[0]), part[1]) for part in parts)
    )
    lines = list(text.wrap(console, max(20, console.width - indent))) if wrap and console.is_terminal else [text]
    for line in lines:
        line.rstrip()
        console.print(Text(" " * indent) + line, soft_wrap=True)


@contextmanager
def ignoring_broken_pipe() -> Iterator[None]:
    """Keeps the exit status unchanged when a reader such as `head` closes the pipe early."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        drop_output(sys.stdout)


def drop_output(stream: TextIO) -> None:
    """Discards further output, which Python would otherwise fail to write again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(message: str, program: str = "ctx") -> None:
    """A closed pipe is ignored here, since it must not change a command's exit status."""
    try:
        print(f"{program}: {printable(message)}", file=sys.stderr, flush=True)
    except BrokenPipeError:
        drop_output(sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value))


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def confirm(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@contextmanager
def progress(title: str) -> Iterator[Advance]:
    """Shows a progress bar on stderr, if that is a terminal."""
    # The index may need a bar in the middle of an import, and Rich 13 refuses a second one.
    if not sys.stderr.isatty() or _bar_shown.locked():
        yield unreported
        return
    from rich.progress import Progress

    with _bar_shown, Progress(console=_console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


@contextmanager
def lasting_progress(title: str) -> Iterator[Advance]:
    """Works like `progress`. Where stderr is no terminal, as in CI, it prints a line every few seconds."""
    printed = time.monotonic()

    def print_line(done: int, total: int) -> None:
        nonlocal printed
        if time.monotonic() - printed >= _SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            warn(f"{title}: {done:,} of {total:,}")

    with progress(title) as advance:
        yield advance if sys.stderr.isatty() else print_line
