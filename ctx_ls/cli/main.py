"""The `ctx` program: its arguments and help. A command's module is imported only when it runs."""

import argparse
import importlib
import os
import sys
from typing import NoReturn

from ctx_ls import __version__
from ctx_ls.problems import CtxError, cause
from ctx_ls.text import printable

_EXAMPLES = """\
examples:
  ctx demo                     see it work, in a scratch project
  ctx init --import-history    set up this repository and read your agents' past logs
  ctx blame src/cart.py:12     why is this line here?
  ctx check                    what is wrong now?

exit status: 0 for success, 1 if `ctx check` found something blocking, 2 for an error"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CtxError(f"{message}; see `{self.prog} --help`.")


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    raw = argparse.RawDescriptionHelpFormatter
    parser = _Parser(
        prog="ctx",
        description="Why code is there, and what matters now.",
        epilog=_EXAMPLES,
        formatter_class=raw,
    )
    parser.add_argument("--version", action="version", version=f"ctx {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, target: str, summary: str, *examples: str, json: bool = True) -> argparse.ArgumentParser:
        epilog = "examples:\n" + "\n".join(f"  ctx {name} {example}".rstrip() for example in examples)
        description = f"{summary[0].upper()}{summary[1:]}."
        sub = commands.add_parser(name, help=summary, description=description, epilog=epilog, formatter_class=raw)
        sub.set_defaults(target=target, json=False)
        if json:
            sub.add_argument("--json", action="store_true", help="print one JSON object; messages go to stderr")
        return sub

    def add_filters(sub: argparse.ArgumentParser, file_help: str) -> None:
        sub.add_argument("--limit", "-n", type=_positive, default=20, metavar="N", help="at most N intents (20)")
        sub.add_argument("--since", metavar="WHEN", help="only after an age (7d) or a date (2026-01-31)")
        sub.add_argument("--author", metavar="NAME", help="only by authors whose name contains this")
        sub.add_argument("--agent", metavar="NAME", help="only from this agent, such as claude-code or manual")
        sub.add_argument("--branch", metavar="NAME", help="only those made on this branch")
        sub.add_argument("--category", metavar="NAME", help="only feature, bugfix, refactoring, ...")
        sub.add_argument("--file", action="append", default=[], metavar="PATH", help=file_help)

    sub = command("demo", "demo:demo", "see the main job work, in a scratch project", "", "--keep", json=False)
    sub.add_argument("--keep", action="store_true", help="keep the project, to open it in your editor")

    sub = command(
        "init",
        "setup:init",
        "create .context/ and start capturing your prompts",
        "--import-history",
        "--privacy local_only --yes",
    )
    sub.add_argument("--import-history", action="store_true", help="also read your agents' past logs")
    sub.add_argument("--privacy", choices=["full", "redacted", "minimal", "local_only"], help="your mode in this clone")
    sub.add_argument("--yes", "-y", action="store_true", help="consent without being asked")

    sub = command(
        "import",
        "setup:import_logs",
        "read your agents' logs, past and new",
        "",
        "--from ~/old/place/of/this/repo",
    )
    sub.add_argument(
        "--from",
        dest="former",
        action="append",
        default=[],
        metavar="FOLDER",
        help="a folder where this repository used to be",
    )
    sub.add_argument("--yes", "-y", action="store_true", help=argparse.SUPPRESS)

    sub = command(
        "blame",
        "blame:blame",
        "show the prompt behind each line",
        "src/cart.py",
        "src/cart.py:10-14",
        "src --json",
    )
    sub.add_argument("targets", nargs="+", metavar="PATH[:LINE[-LINE]]", help="a file, some of its lines, or a folder")

    sub = command(
        "log",
        "intents:log",
        "list recent intents, or record one",
        "--since 7d",
        '"Retry: the API drops calls" --file src/pay.py:40-52',
    )
    sub.add_argument("text", nargs="?", help="record this as the reason for --file")
    add_filters(
        sub,
        "only those that changed this file or folder; with a text, the PATH[:LINE[-LINE]] that it explains",
    )

    sub = command(
        "search",
        "intents:search",
        "search prompts, reasons and file names",
        "rounding",
        '"session cache" --since 30d',
    )
    sub.add_argument("query", nargs="+", help="words that must all occur")
    add_filters(sub, "only those that changed this file or folder")

    sub = command("check", "findings:check", "run the checkers on files as saved", "", "src/cart.py --json")
    sub.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: the whole repository)")
    sub.add_argument("--all", action="store_true", help="list background findings too, however many")

    sub = command("findings", "findings:findings", "show the stored findings, by tier", "", "--tier immediate --json")
    sub.add_argument("paths", nargs="*", metavar="PATH", help="only in these files or folders")
    sub.add_argument("--tier", choices=["immediate", "relevant", "background"], help="only this tier")
    sub.add_argument("--all", action="store_true", help="list background findings too, however many")
    return parser


def run(arguments: list[str]) -> int:
    parser = build_parser()
    args = parser.parse_args(arguments)
    if "target" not in args:
        parser.print_help()
        return 0
    module, function = args.target.split(":")
    status: int | None = getattr(importlib.import_module(f"ctx_ls.cli.{module}"), function)(args)
    sys.stdout.flush()
    return status or 0


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        sys.exit(run(sys.argv[1:]))
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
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
    print(f"ctx: {printable(message)}", file=sys.stderr)
    sys.exit(2)
