"""Lets a command declare its arguments beside the function that runs it."""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from ctx_ls.base.errors import CtxError

Run = Callable[[argparse.Namespace], int | None]
"""Runs a command, and may return an exit status."""
Argument = Callable[[Any], object]
"""Adds itself to a parser."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CtxError(f"{message}; see `{self.prog} --help`.")


class Command(NamedTuple):
    run: Run
    arguments: tuple[Argument, ...]
    examples: tuple[str, ...]
    """Each example is the text after the command's name."""


def command(*arguments: Argument, examples: tuple[str, ...] = ("",), json: bool = True) -> Callable[[Run], Command]:
    """Declares a command. It takes `--json` unless it has nothing to report."""
    return lambda run: Command(run, (JSON, *arguments) if json else arguments, examples)


def argument(*names: str, **options: Any) -> Argument:
    """Takes the parameters of argparse's `add_argument`."""
    return lambda parser: parser.add_argument(*names, **options)


def flag(name: str, help: str) -> Argument:
    return argument(name, action="store_true", help=help)


def repeatable(name: str, metavar: str, help: str, **options: Any) -> Argument:
    return argument(name, action="append", default=[], metavar=metavar, help=help, **options)


def paths(help: str) -> Argument:
    return argument("paths", nargs="*", metavar="PATH", help=help)


def limit(default: int, noun: str) -> Argument:
    return argument("--limit", "-n", type=positive, default=default, metavar="N", help=f"at most N {noun} ({default})")


def yes(help: str = argparse.SUPPRESS) -> Argument:
    """A command that asks nothing takes `--yes` too, so that a script can pass it everywhere."""
    return argument("--yes", "-y", action="store_true", help=help)


def one_of(*arguments: Argument) -> Argument:
    def add(parser: argparse.ArgumentParser) -> None:
        group = parser.add_mutually_exclusive_group()
        for each in arguments:
            each(group)

    return add


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


JSON = flag("--json", "print one JSON object; messages go to stderr")
SINCE = argument("--since", metavar="WHEN", help="only after an age (7d) or a date (2026-01-31)")
