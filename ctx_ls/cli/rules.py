"""`ctx constraints`, `ctx add constraint`, `ctx trust` and `ctx stats`."""

from argparse import Namespace
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line, read_text
from ctx_ls.base.yaml_reading import line_of
from ctx_ls.briefing.handoff import metrics
from ctx_ls.cli.locations import glob_from_root, open_project, relative_path, require_store
from ctx_ls.cli.terminal import print_json, say, warn
from ctx_ls.knowledge import add_constraint as editing
from ctx_ls.store.layout import CONSTRAINTS_FILE


def constraints(args: Namespace) -> None:
    project = open_project()
    book, paths = project.constraints.rulebook, [relative_path(project, path, must_exist=False) for path in args.paths]
    entries = [
        (kind, each)
        for kind, each in book.entries
        if (args.all or each.standing == "active") and (not paths or any(map(each.binds, paths)))
    ]
    text = read_text(project.layout.inside(CONSTRAINTS_FILE), CONSTRAINTS_FILE) if book.faults else ""
    faults = [{"line": line_of(text, fault), "message": fault.named} for fault in book.faults]
    for fault in faults:
        warn(f"{CONSTRAINTS_FILE}:{fault['line']}: {fault['message']}")
    if args.json:
        listed = [
            each.model_dump(mode="json", by_alias=True) | {"kind": kind, "status": each.standing}
            for kind, each in entries
        ]
        print_json({"constraints": listed, "faults": faults})
        return
    for kind, each in entries:
        notes = [
            kind,
            each.force,
            each.standing != "active" and each.standing,
            each.expires and f"until {each.expires}",
            each.decision,
        ]
        say((one_line(each.id, 80), "yellow"), (f" {' · '.join(str(note) for note in notes if note)}", "dim"))
        say(one_line(each.rule, 400), indent=2)
        say((one_line(", ".join(each.scope), 400), "cyan"), indent=2)
    if not entries:
        say("No constraint applies. `ctx add constraint --help` shows how to write one.")


def add_constraint(args: Namespace) -> None:
    project = require_store(open_project())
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
    editing.add_constraint(project.layout, args.kind, entry | ({"forbid": forbid} if forbid else {}))
    if args.decision and not project.decisions.named(args.decision):
        warn(f"There is no decision {args.decision} yet.")
    force = "`ctx check` now enforces it." if forbid or args.freeze else "It is advice: shown on hover, not enforced."
    say(("Added ", "green"), f"{args.id} to {CONSTRAINTS_FILE}. {force}")


def trust(args: Namespace) -> None:
    project = open_project()
    if args.revoke:
        project.trust.revoke()
        say(f"The tools of {project.root} no longer run.")
        return
    project.trust.grant()
    names = project.findings.slow.names_wanted(project.tree.files())
    found = f" Now: {', '.join(names)}." if names else ""
    say(("Trusted ", "green"), f"{project.root}: ctx-ls may run its tools and the commands in its settings.{found}")


def stats(args: Namespace) -> None:
    habits = open_project().findings.habits
    counts = {
        name: habits.kept.counts.get(name, 0) for name in ("saves", "interrupted", "surfaced", "fixed", "ignored")
    }
    wholes = {"interrupted": "saves", "fixed": "surfaced", "ignored": "surfaced"}
    shares = {name: min(1, counts[name] / counts[whole]) if counts[whole] else None for name, whole in wholes.items()}
    learned = {code: points / 100 for code, points in sorted(habits.adjustments().points, key=lambda pair: pair[1])}
    handed = metrics(habits.kept.counts)
    if args.json:
        named = {f"{name}_share": share for name, share in shares.items()}
        print_json(counts | named | {"learned": learned, "handoffs": handed})
        return
    labels = {
        "interrupted": "Saves that interrupted",
        "fixed": "New findings fixed",
        "ignored": "Dismissed or committed",
    }
    for name, label in labels.items():
        share = "" if shares[name] is None else f" ({shares[name]:.0%})"
        say((f"{label:24}", "bold"), f"{counts[name]:,} of {counts[wholes[name]]:,}{share}")
    for name, value in handed.items():
        say(
            (f"{name.replace('_', ' ').capitalize():24}", "bold"),
            "none yet" if value is None else f"{value:,}",
            (" in hand-offs", "dim"),
        )
    if learned:
        say(
            (f"{'Learned':24}", "bold"),
            one_line(", ".join(f"{code} {points:+.2f}" for code, points in learned.items()), 400),
        )
