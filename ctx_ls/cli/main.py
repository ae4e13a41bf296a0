"""Runs the `ctx` program: picks the command, and turns errors into a message and an exit status."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from ctx_ls import __version__
from ctx_ls.base.errors import CtxError, cause
from ctx_ls.cli.arguments import Command, Parser
from ctx_ls.cli.command_table import COMMANDS, overview
from ctx_ls.cli.streams import prepare_streams
from ctx_ls.cli.terminal import drop_output, ignoring_broken_pipe, warn


def run(arguments: list[str]) -> int:
    status = None
    with ignoring_broken_pipe():
        if not arguments or arguments[0] == "-h" or _abbreviates(arguments[0], "--help"):
            print(overview())
        elif _abbreviates(arguments[0], "--version"):
            print(f"ctx {__version__}")
        else:
            name = _command_in(arguments)
            command = COMMANDS[name].load()
            rest = arguments[1:] if name == arguments[0] else arguments[2:]
            status = command.run(parser_for(name, command).parse_args(rest))
    return status or 0


def _abbreviates(given: str, option: str) -> bool:
    return len(given) > 2 and option.startswith(given)


def _command_in(arguments: list[str]) -> str:
    """A name may have two words, as `findings add` has."""
    for name in (" ".join(arguments[:2]), arguments[0]):
        if name in COMMANDS:
            return name
    from difflib import get_close_matches  # Only a mistyped command needs this import.

    longer = [name for name in COMMANDS if name.startswith(f"{arguments[0]} ")]
    guess = " or ".join(f"`ctx {name}`" for name in longer or get_close_matches(arguments[0], COMMANDS, 1))
    hint = f"try {guess}, or " if guess else ""
    raise CtxError(f"invalid choice of command: {arguments[0]!r}; {hint}see `ctx --help`.")


def parser_for(name: str, command: Command) -> Parser:
    summary = COMMANDS[name].summary
    examples = "".join(f"\n  ctx {name} {example}".rstrip() for example in command.examples)
    related = "".join(
        f"\n  {other:18}{each.summary}" for other, each in COMMANDS.items() if other.startswith(f"{name} ")
    )
    parser = Parser(
        prog=f"ctx {name}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"examples:{examples}" + (related and f"\n\nrelated commands:{related}"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for add in command.arguments:
        add(parser)
    return parser


def main() -> NoReturn:
    exit_after(lambda: run(sys.argv[1:]), "ctx")


def exit_after(work: Callable[[], int], program: str) -> NoReturn:
    """Runs `work` and exits with its status. An error prints one sentence and exits with 2."""
    prepare_streams()
    # A command makes many objects and few cycles; collecting often only slows an import.
    gc.set_threshold(100_000)
    # This skips the last collection, which an exiting process does not need.
    atexit.register(gc.freeze)
    try:
        sys.exit(work())
    except BrokenPipeError:
        drop_output(sys.stdout)
        sys.exit(0)
    except KeyboardInterrupt:
        sys.exit(130)
    except CtxError as error:
        message = str(error)
    except OSError as error:
        message = f"Cannot use {error.filename or 'a file'}: {cause(error)}."
    except Exception as error:
        # Python's own exit status, 1, would read as "found something blocking".
        if os.environ.get("CTX_DEBUG"):
            raise
        message = f"Internal error ({type(error).__name__}: {error}); set CTX_DEBUG=1 for the traceback."
        if isinstance(error, UnicodeError) and (encoding := sys.getfilesystemencoding()) != "utf-8":
            message = f"Your locale's encoding, {encoding}, cannot spell a name here; set PYTHONUTF8=1."
    try:
        sys.stdout.flush()
    except OSError:
        drop_output(sys.stdout)
    warn(message, program)
    sys.exit(2)
