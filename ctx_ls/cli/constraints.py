"""`ctx constraints` lists the team's rules, and `ctx add constraint` writes a new one."""

from argparse import Namespace
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line
from ctx_ls.base.yaml_documents import line_of
from ctx_ls.cli.arguments import argument, command, flag, paths, repeatable
from ctx_ls.cli.locations import glob_from_root, open_project, open_store, path_filters
from ctx_ls.cli.terminal import print_json, say, warn
from ctx_ls.knowledge.add_constraint import add_constraint
from ctx_ls.knowledge.constraints import KINDS
from ctx_ls.queries.constraints import rules_for
from ctx_ls.store.layout import CONSTRAINTS_FILE


@command(
    paths("only those that bind these files"),
    flag("--all", "also expired and proposed ones"),
    examples=("", "src/pay.py --json"),
)
def constraints(args: Namespace) -> None:
    project = open_project()
    book = project.constraints.rulebook
    entries = rules_for(project.constraints, path_filters(project, args.paths), inactive_too=args.all)
    text = project.constraints.text() if book.faults else ""
    faults = [{"line": line_of(text, fault), "message": fault.named} for fault in book.faults]
    for fault in faults:
        warn(f"{CONSTRAINTS_FILE}:{fault['line']}: {fault['message']}")
    if args.json:
        listed = [
            each.model_dump(mode="json", by_alias=True) | {"kind": kind, "status": each.current_status}
            for kind, each in entries
        ]
        print_json({"constraints": listed, "faults": faults})
        return
    for kind, each in entries:
        status = each.current_status != "active" and each.current_status
        notes = [kind, each.force, status, each.expires and f"until {each.expires}", each.decision]
        say((one_line(each.id, 80), "yellow"), (f" {' · '.join(str(note) for note in notes if note)}", "dim"))
        say(one_line(each.rule, 400), indent=2)
        say((one_line(", ".join(each.scope), 400), "cyan"), indent=2)
    if not entries:
        say("No constraint applies. `ctx add constraint --help` shows how to write one.")


@command(
    argument("id", metavar="ID", help="a short name"),
    argument("--rule", metavar="TEXT", help="the rule and its reason"),
    repeatable("--scope", "GLOB", "the files that it binds (all)"),
    argument("--kind", choices=KINDS, default="technical"),
    repeatable("--pattern", "CODE", "forbid this ast-grep pattern"),
    argument("--language", metavar="NAME", help="the pattern's language"),
    repeatable("--import", "NAME", "forbid this import", dest="module"),
    repeatable("--regex", "REGEX", "forbid this regular expression"),
    argument("--fix", metavar="CODE", help="what replaces a match"),
    flag("--freeze", "forbid any change to the scope"),
    argument("--severity", choices=["error", "warning", "info", "style"], help="the default, error, blocks"),
    argument("--decision", metavar="ID", help="the decision behind it"),
    argument("--expires", metavar="DATE", help="the last day on which it binds"),
    examples=(
        """NO-PRINT --rule "Use the logger." --scope 'src/**' --pattern 'print($$$ARGS)' --language python""",
        """SALE --rule "No changes during the sale." --scope checkout/ --freeze --expires 2027-01-15""",
    ),
    json=False,
)
def add(args: Namespace) -> None:
    project = open_store()
    forbid: list[dict[str, str]] = [
        *({"pattern": pattern} | ({"language": args.language} if args.language else {}) for pattern in args.pattern),
        *({"regex": regex} for regex in args.regex),
    ]
    if args.fix is not None:
        if len(forbid) != 1:
            raise CtxError("--fix needs exactly one --pattern or --regex to belong to.")
        forbid[0]["fix"] = args.fix
    forbid += [{"import": module} for module in args.module]
    scope = [glob_from_root(project, each) for each in args.scope]
    entry: dict[str, Any] = {"id": args.id, "scope": scope or ["*"], "rule": args.rule or args.id}
    entry |= {name: value for name in ("decision", "severity", "expires", "freeze") if (value := getattr(args, name))}
    add_constraint(project.layout, args.kind, entry | ({"forbid": forbid} if forbid else {}))
    if args.decision and not project.decisions.named(args.decision):
        warn(f"There is no decision {args.decision} yet.")
    force = "`ctx check` now enforces it." if forbid or args.freeze else "It is advice: shown on hover, not enforced."
    say(("Added ", "green"), f"{args.id} to {CONSTRAINTS_FILE}. {force}")
