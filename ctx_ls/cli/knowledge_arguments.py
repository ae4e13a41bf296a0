"""The arguments and help of the commands about the project and its decisions."""

from argparse import ArgumentParser
from collections.abc import Callable


def add_knowledge_commands(command: Callable[..., ArgumentParser], positive: Callable[[str], int]) -> None:
    examples: tuple[str, ...] = (
        '"refunds ignore the discount"',
        "- --preset planning < issue.md",
        "login --max-tokens 8000 --json",
    )
    sub = command("pack", "knowledge:pack", "print the rules, decisions and code that a task needs", *examples)
    sub.add_argument("task", nargs="+", metavar="QUERY", help="the task, in words; - reads it from stdin")
    sub.add_argument("--max-tokens", type=positive, metavar="N", help="a hard limit (3500; 3000 for the other presets)")
    presets = ["normal", "planning", "execution"]
    sub.add_argument("--preset", "--mode", type=str.lower, choices=presets, default="normal", help="what gets the room")

    sub = command(
        "scan", "knowledge:scan", "show the project's stack, parts, symbols and TODOs", "", "src/pay", "--json"
    )
    sub.add_argument("paths", nargs="*", metavar="PATH", help="list the symbols and TODOs of these files or folders")

    sub = command(
        "decisions", "knowledge:decisions", "list the decision records", "", "caching", "--file src/pay.py --json"
    )
    sub.add_argument("query", nargs="*", help="only those with these words")
    sub.add_argument("--file", action="append", default=[], metavar="PATH", help="only those that govern this file")

    examples = ('"Count money in cents" --file "src/billing/*" --trigger rounding', '"Use fetch" --supersedes ADR-13')
    sub = command("add decision", "knowledge:add_decision", "start a decision record", *examples)
    sub.add_argument("title", nargs="+", metavar="TITLE")
    sub.add_argument("--status", type=str.lower, choices=["proposed", "accepted"], default="proposed")
    sub.add_argument("--file", action="append", default=[], metavar="GLOB", help="files that it governs")
    sub.add_argument("--trigger", action="append", default=[], metavar="WORD", help="a word that brings it up")
    sub.add_argument("--supersedes", action="append", default=[], metavar="ID", help="a decision that it replaces")
    sub.add_argument("--context", default="", metavar="TEXT", help="the problem")
    sub.add_argument("--decision", default="", metavar="TEXT", help="what will be done")

    summary = "have your chosen model summarise intents and draft decisions"
    sub = command("analyze", "analyze:analyze", summary, "--since 7d", "3f9a2c1e --draft")
    sub.add_argument("ids", nargs="*", metavar="ID", help="these intents (default: your latest without a summary)")
    sub.add_argument("--since", metavar="WHEN", help="only after an age (7d) or a date (2026-01-31)")
    sub.add_argument("--limit", "-n", type=positive, default=20, metavar="N", help="at most N intents (20)")
    sub.add_argument("--draft", action="store_true", help="draft a decision from each named intent, however small")

    check = "write nothing; exit with 1 if something is out of date"
    sub = command("lock", "summaries:lock", "bring .context/context.lock up to date", "", "--check")
    sub.add_argument("--check", action="store_true", help=check)
    sub.add_argument(
        "--force", action="store_true", help="overwrite edits to the sections that are made from other files"
    )
    sub = command(
        "sync", "summaries:sync", "update our block in CLAUDE.md, AGENTS.md and Cursor's rules", "", "--check"
    )
    sub.add_argument("--check", action="store_true", help=check)
    command("score", "summaries:score", "rate what is written down here, and say how to raise it", "")
