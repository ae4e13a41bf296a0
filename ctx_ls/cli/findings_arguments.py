"""The arguments and help of the commands about findings and constraints."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable

Command = Callable[..., ArgumentParser]
_SEVERITIES = ["error", "warning", "info", "style"]


def add_findings_commands(command: Command) -> None:
    _reading(command)
    _changing(command)
    _rules(command)


def _add_detail(sub: ArgumentParser) -> None:
    levels = "0 nothing, 1 a count, 2 a summary, 3 a list (the default), 4 every detail"
    sub.add_argument("--level", type=int, choices=range(5), default=3, help=levels)
    sub.add_argument("--all", action="store_true", help="list background findings too, however many")


def _reading(command: Command) -> None:
    examples = ("", "src/cart.py --json", "--staged", "--base origin/main --format github")
    sub = command("check", "check:check", "run the checkers", *examples)
    sub.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: the whole repository)")
    change = sub.add_mutually_exclusive_group()
    change.add_argument("--staged", action="store_true", help="only what the staged change adds")
    change.add_argument("--base", metavar="REF", help="only what was added since this branch left REF")
    sub.add_argument("--format", choices=["text", "json", "sarif", "github"], default="text", help="the output's form")
    _add_detail(sub)

    examples = ("", "--level 2", "--new --severity error --json", "--explain ruff_3f9a2c1e7b6d")
    sub = command("findings", "findings:findings", "show the stored findings, by tier", *examples)
    sub.add_argument("paths", nargs="*", metavar="PATH", help="only in these files or folders")
    sub.add_argument("--file", action="append", default=[], help=SUPPRESS)
    sub.add_argument("--tier", choices=["immediate", "relevant", "background"], help="only this tier")
    sub.add_argument("--severity", choices=_SEVERITIES, help="only this severity")
    sub.add_argument(
        "--category", action="append", default=[], metavar="NAME", help="only this category, which asking raises"
    )
    sub.add_argument("--source", metavar="NAME", help="only from this checker")
    sub.add_argument("--new", action="store_true", help="only those that HEAD does not have")
    sub.add_argument("--explain", metavar="ID", help="show the parts of one finding's score")
    _add_detail(sub)

    command("stats", "rules:stats", "show how often findings interrupted you, and what you did about them", "")


def _changing(command: Command) -> None:
    summary = "store another tool's report: SARIF, JUnit XML, Cobertura, Clover, LCOV or JSON"
    sub = command("findings add", "findings:add", summary, "semgrep.sarif", "junit.xml coverage.xml", "< findings.json")
    sub.add_argument("reports", nargs="*", metavar="FILE", help="a report; without one, or with -, stdin")
    sub.add_argument("--replace", action="store_true", help="first remove what the same sources added before")

    sub = command("findings clear", "findings:clear", "remove the findings that one source added", "tests", json=False)
    sub.add_argument("source", metavar="SOURCE", help="the findings' `agent`")

    for name, summary, default in (
        ("dismiss", "hide findings or a rule", None),
        ("snooze", "hide them for a while", "1d"),
    ):
        sub = command(f"findings {name}", "findings:dismiss", summary, "ruff_3f9a2c1e7b6d", "--rule E501", json=False)
        sub.add_argument("ids", nargs="*", metavar="ID", help="an id from `ctx findings --level 4`")
        sub.add_argument("--rule", action="append", default=[], metavar="CODE", help="every finding with this code")
        sub.add_argument(
            "--for", dest="duration", default=default, metavar="AGE", help=f"how long ({default or 'for good'})"
        )

    sub = command("findings restore", "findings:restore", "undo a dismissal, or list them", "", "E501", json=False)
    sub.add_argument("names", nargs="*", metavar="ID_OR_CODE", help="a rule also loses what was learned of it")

    summary = "raise a category for a while, in the editor and for agents"
    sub = command("findings raise", "findings:raise_category", summary, "type_error --for 2h", json=False)
    sub.add_argument("category", metavar="CATEGORY")
    sub.add_argument("--for", dest="duration", default="30m", metavar="AGE", help="how long (30m)")


def _rules(command: Command) -> None:
    sub = command("constraints", "rules:constraints", "list the team's constraints", "", "src/pay.py --json")
    sub.add_argument("paths", nargs="*", metavar="PATH", help="only those that bind these files")
    sub.add_argument("--all", action="store_true", help="also expired and proposed ones")

    examples = (
        """NO-PRINT --rule "Use the logger." --scope 'src/**' --pattern 'print($$$ARGS)' --language python""",
        """SALE --rule "No changes during the sale." --scope checkout/ --freeze --expires 2027-01-15""",
    )
    sub = command("add constraint", "rules:add_constraint", "add a rule to constraints.yaml", *examples, json=False)
    sub.add_argument("id", metavar="ID", help="a short name")
    sub.add_argument("--rule", metavar="TEXT", help="the rule and its reason")
    sub.add_argument("--scope", action="append", default=[], metavar="GLOB", help="the files that it binds (all)")
    sub.add_argument("--kind", choices=["technical", "regulatory", "business"], default="technical")
    sub.add_argument("--pattern", action="append", default=[], metavar="CODE", help="forbid this ast-grep pattern")
    sub.add_argument("--language", metavar="NAME", help="the pattern's language")
    sub.add_argument("--import", dest="module", action="append", default=[], metavar="NAME", help="forbid this import")
    sub.add_argument("--regex", action="append", default=[], metavar="REGEX", help="forbid this regular expression")
    sub.add_argument("--fix", metavar="CODE", help="what replaces a match")
    sub.add_argument("--freeze", action="store_true", help="forbid any change to the scope")
    sub.add_argument("--severity", choices=_SEVERITIES, help="the default, error, blocks")
    sub.add_argument("--decision", metavar="ID", help="the decision behind it")
    sub.add_argument("--expires", metavar="DATE", help="the last day on which it binds")

    sub = command("trust", "rules:trust", "let this repository's own tools run", "", "--revoke", json=False)
    sub.add_argument("--revoke", action="store_true", help="stop that again")
    sub.add_argument("--yes", "-y", action="store_true", help=SUPPRESS)
