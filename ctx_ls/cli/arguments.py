"""The commands of `ctx`, their arguments and their help. Each names the function that runs it."""

import argparse
from typing import Any, NoReturn

from ctx_ls import __version__
from ctx_ls.base.errors import CtxError
from ctx_ls.cli.findings_arguments import add_findings_commands
from ctx_ls.cli.knowledge_arguments import add_knowledge_commands

_EXAMPLES = """\
examples:
  ctx demo                     see it work, in a scratch project
  ctx init --import-history    set up this repository and read your agents' past logs
  ctx blame src/cart.py:12     why is this line here?
  ctx pack "fix the refund"    which code and rules does this task need?
  ctx check                    what is wrong now?

exit status: 0 for success, 1 if `ctx check` found something blocking, 2 for an error"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CtxError(f"{message}; see `{self.prog} --help`.")


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


class _Unused(argparse.ArgumentParser):
    """Stands in for each command that was not given: building them all takes longer than some take to run."""

    def add_argument(self, *names: Any, **options: Any) -> Any:
        return None

    def add_mutually_exclusive_group(self, **options: Any) -> Any:
        return self


def build_parser(only: str | None = None) -> argparse.ArgumentParser:
    raw = argparse.RawDescriptionHelpFormatter
    parser = Parser(
        prog="ctx",
        description="Why code is there, and what matters now.",
        epilog=_EXAMPLES,
        formatter_class=raw,
    )
    parser.add_argument("--version", action="version", version=f"ctx {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    unused = _Unused()

    def command(name: str, target: str, summary: str, *examples: str, json: bool = True) -> argparse.ArgumentParser:
        if only not in (None, name):
            return unused
        epilog = "examples:\n" + "\n".join(f"  ctx {name} {example}".rstrip() for example in examples)
        description = f"{summary[0].upper()}{summary[1:]}."
        sub = commands.add_parser(name, help=summary, description=description, epilog=epilog, formatter_class=raw)
        sub.set_defaults(target=target, json=False)
        if json:
            sub.add_argument("--json", action="store_true", help="print one JSON object; messages go to stderr")
        return sub

    def add_filters(sub: argparse.ArgumentParser, file_help: str) -> None:
        sub.add_argument("--limit", "-n", type=positive, default=20, metavar="N", help="at most N intents (20)")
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
    sub.add_argument(
        "--enterprise", action="store_true", help="for the team: local only, an audit log, 90 days' retention"
    )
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
    sub.add_argument(
        "--agent-trace", action="append", default=[], metavar="FILE", help="also read these Agent Trace records"
    )
    sub.add_argument("--yes", "-y", action="store_true", help=argparse.SUPPRESS)

    sub = command(
        "blame",
        "blame:blame",
        "show the prompt behind each line",
        "src/cart.py",
        "src/cart.py:10-14",
        "src --json",
        "--base main > why.md",
    )
    sub.add_argument("targets", nargs="*", metavar="PATH[:LINE[-LINE]]", help="a file, some of its lines, or a folder")
    sub.add_argument("--base", metavar="REF", help="only lines added since this git ref, as Markdown for a reviewer")

    sub = command(
        "log",
        "intents:log",
        "list recent intents, or record one",
        "--since 7d",
        '"Retry: the API drops calls" --file src/pay.py:40-52',
    )
    sub.add_argument("text", nargs="?", help="record this as the reason for --file")
    sub.add_argument("--orphans", action="store_true", help="only changes that no commit carries")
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

    add_findings_commands(command)
    add_knowledge_commands(command, positive)

    sub = command("redact", "upkeep:redact", "remove intents from every file and index, for good", "3f9a2c1e")
    sub.add_argument("ids", nargs="+", metavar="ID", help="an id from `ctx log`, or its first characters")
    sub.add_argument("--yes", "-y", action="store_true", help=argparse.SUPPRESS)

    sub = command("archive", "upkeep:archive", "compress old records", "--older-than 90d", "--cold-folder /mnt/cold")
    sub.add_argument("--older-than", metavar="WHEN", help="an age or a date (default: retention.hot_storage, 90d)")
    sub.add_argument("--cold-folder", metavar="FOLDER", help="keep yearly archives here, outside the repository")
    sub.add_argument("--yes", "-y", action="store_true", help=argparse.SUPPRESS)

    command("rebuild-index", "upkeep:rebuild_index", "build the index again from the records", "")

    sub = command("audit", "upkeep:audit", "show the audit log, newest first", "", "--limit 1000 --json")
    sub.add_argument("--limit", "-n", type=positive, default=50, metavar="N", help="at most N entries (50)")

    summary = "write one HTML page that shows why the repository's code is there"
    sub = command("report", "report:report", summary, "--open", "src --output why.html")
    sub.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")
    sub.add_argument("--output", "-o", metavar="FILE", help="where to write it")
    sub.add_argument("--shared-only", action="store_true", help="leave out prompts that are not committed")
    sub.add_argument("--open", action="store_true", help="open it in your browser")

    sub = command("export", "integrations:export", "print an Agent Trace record for HEAD", "> trace.json", "src")
    sub.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")

    sub = command(
        "revive",
        "agents:revive",
        "show what an agent would be told of earlier conversations",
        '"why does login fail again?"',
        "--health",
    )
    sub.add_argument("prompt", nargs="*", help="what a person might type")
    sub.add_argument("--max-tokens", type=positive, metavar="N", help="the most that the block may take")
    sub.add_argument("--health", action="store_true", help="show revival's state and counts instead")

    examples = ("--fidelity metadata", "--review --depth deep", "--fix ruff_3f9a2c1e7b6d")
    sub = command("handoff", "agents:handoff", "print a lean JSON packet of findings for another agent", *examples)
    sub.add_argument("paths", nargs="*", metavar="PATH", help="only findings in these files or folders")
    kind = sub.add_mutually_exclusive_group()
    levels = ["full", "minimal", "selective", "filtered", "metadata"]
    kind.add_argument("--fidelity", type=str.lower, choices=levels, help="how much the packet holds (minimal)")
    kind.add_argument("--review", action="store_true", help="a packet for each of a review's five roles")
    kind.add_argument("--finding", metavar="ID", help="one finding, whole")
    kind.add_argument("--fix", metavar="ID", help="one finding, with its code, rules and history")
    sub.add_argument(
        "--depth", choices=["standard", "deep"], default="standard", help="how many checks each severity gets"
    )
    sub.add_argument("--category", action="append", default=[], metavar="NAME", help="what a selective packet is about")

    sub = command("mcp", "agents:mcp", "serve MCP on stdio, for an agent", "", json=False)
    sub.add_argument("folder", nargs="?", default=".", help="a folder of the repository, if it is not the current one")

    for name, summary in (("install", "add"), ("uninstall", "remove")):
        summary += " an agent's hooks and MCP server, or the git hook for trailers"
        sub = command(name, f"integrations:{name}", summary, "claude-code", "git-hooks", json=False)
        sub.add_argument("what", choices=["claude-code", "codex", "gemini", "cursor", "copilot", "git-hooks"])
        sub.add_argument("--yes", "-y", action="store_true", help=argparse.SUPPRESS)

    summary = "add Context-Intent trailers to a commit message, as the git hook does"
    sub = command("trailers", "integrations:trailers", summary, ".git/COMMIT_EDITMSG", json=False)
    sub.add_argument("message", metavar="FILE", help="the file that git passes to a commit-msg hook")

    summary = "set your agents to stop deleting their old logs"
    sub = command("keep-logs", "integrations:keep_logs", summary, "", "claude-code", json=False)
    sub.add_argument("agent", nargs="?", choices=["claude-code", "gemini"], help="only this agent")
    return parser if commands.choices else build_parser()


def with_whole_command(arguments: list[str]) -> list[str]:
    """A command of two words, such as `findings add`, as one argument."""
    second_words = {"add": arguments[1:2], "findings": ["add", "clear", "dismiss", "snooze", "restore", "raise"]}
    is_pair = len(arguments) > 1 and arguments[1] in second_words.get(arguments[0], ())
    return [" ".join(arguments[:2]), *arguments[2:]] if is_pair else arguments
