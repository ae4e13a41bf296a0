"""The `ctx` program. A command's module is imported only when it runs."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from ctx_ls.base.errors import CtxError, cause
from ctx_ls.base.text import printable
from ctx_ls.cli.arguments import build_parser, with_whole_command
from ctx_ls.cli.terminal import drop_output, while_read


def run(arguments: list[str]) -> int:
    arguments = with_whole_command(arguments)
    parser = build_parser(*arguments[:1])
    args = parser.parse_args(arguments)
    if "target" not in args:
        parser.print_help()
        return 0
    module, function = args.target.split(":")
    status: int | None = None
    with while_read():
        status = getattr(importlib.import_module(f"ctx_ls.cli.{module}"), function)(args)
    return status or 0


def main() -> NoReturn:
    exit_after(lambda: run(sys.argv[1:]), "ctx")


def exit_after(work: Callable[[], int], program: str) -> NoReturn:
    """With its status; or with 2, and one sentence."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the shell closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    # A command makes many objects and few cycles; collecting often only slows an import.
    gc.set_threshold(100_000)
    # Nor is a last collection of use to a process that is ending.
    atexit.register(gc.freeze)
    try:
        sys.exit(work())
    except BrokenPipeError:
        drop_output()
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
        drop_output()
    print(f"{program}: {printable(message)}", file=sys.stderr)
    sys.exit(2)
