"""`ctx decisions` lists the decision records, and `ctx add decision` starts a new one."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line
from ctx_ls.cli.arguments import argument, command, flag, repeatable
from ctx_ls.cli.locations import caught_up, glob_from_root, open_project, open_store, parse_target, path_filters
from ctx_ls.cli.terminal import print_json, say, warn
from ctx_ls.knowledge.add_decision import Draft, add_decision
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.knowledge.decisions.record import stem_of
from ctx_ls.project import Project


@command(
    argument("query", nargs="*", help="only those with these words"),
    repeatable("--file", "PATH", "only those that govern this file"),
    examples=("", "caching", "--file src/pay.py --json"),
)
def decisions(args: Namespace) -> None:
    project = open_project()
    queries, files = project.decision_queries, path_filters(project, args.file)
    found = queries.find(" ".join(args.query) if args.query else None, files)
    problems = list(queries.problems(found))
    if args.json:
        listed = list(map(_decision_json, found, queries.files_of(found)))
        print_json({"decisions": listed, "problems": [each._asdict() for each in problems]})
        return
    for each in found:
        relation = " by" if "superseded" in (each.status or "") else "; see"
        newer = f"{relation} {', '.join(each.superseded_by)}" if each.superseded_by else ""
        notes = [each.status and each.status + newer, each.is_inferred and "inferred", each.date, each.path]
        # An id that is only the file's name would repeat the title.
        label = "" if each.id == stem_of(each.path) and len(each.id) > 20 else f"{one_line(each.id, 80)} "
        say((label, "yellow"), (one_line(each.title, 160), "dim" if each.is_retired else "bold"))
        say((one_line(" · ".join(str(note) for note in notes if note), 400), "dim"), indent=2, wrap=False)
    for problem in problems:
        say((f"{problem.path}:{problem.line} ", "cyan"), problem.message)
    if not found and (args.query or args.file):
        say("No decision matches.")
    elif not found:
        say('There are no decisions yet; `ctx add decision "TITLE"` starts one.')


def _decision_json(decision: Decision, files: list[str]) -> dict[str, Any]:
    return {name: getattr(decision, name) for name in ("id", "title", "status", "date", "path", "triggers")} | {
        "files": files,
        "supersedes": decision.supersedes,
        "superseded_by": decision.superseded_by,
        "inferred": decision.is_inferred,
    }


@command(
    argument("title", nargs="*", metavar="TITLE"),
    argument("--from", dest="line", metavar="PATH:LINE", help="draft it from this line's prompt or commit"),
    flag("--quote-private", "with --from, quote the prompt even if it is local-only"),
    argument("--status", type=str.lower, choices=["proposed", "accepted"], default="proposed"),
    repeatable("--file", "GLOB", "files that it governs"),
    repeatable("--trigger", "WORD", "a word that brings it up"),
    repeatable("--supersedes", "ID", "a decision that it replaces"),
    argument("--context", default="", metavar="TEXT", help="the problem"),
    argument("--decision", default="", metavar="TEXT", help="what will be done"),
    examples=(
        '"Count money in cents" --file "src/billing/*" --trigger rounding',
        '"Use fetch" --supersedes ADR-13',
        "--from src/cart.py:12",
    ),
)
def add(args: Namespace) -> None:
    project = open_store()
    if unknown := [id for id in args.supersedes if not project.decisions.named(id)]:
        raise CtxError(f"There is no decision {unknown[0]} to supersede; `ctx decisions` lists them.")
    base = _drafted(caught_up(project), args.line, quote_private=args.quote_private) if args.line else Draft("")
    draft = replace(
        base,
        title=" ".join(args.title) or base.title,
        context=args.context or base.context,
        decision=args.decision or base.decision,
        files=[*base.files, *(glob_from_root(project, each) for each in args.file)],
        triggers=args.trigger,
        status=args.status,
        supersedes=args.supersedes,
    )
    added = add_decision(project.layout, project.decisions, draft)
    written: list[str] = []
    with suppress(CtxError):  # Reading the decisions has already reported this error.
        written = project.shared_knowledge.write_decision_index()
    if args.json:
        print_json(_decision_json(added, added.files))
    else:
        waiting = "" if added.binds else " It binds once its status is `accepted`."
        say(("Added ", "green"), f"{added.id} as {added.path}.{waiting}", wrap=False)
        for path in written:
            say(("Wrote ", "green"), f"{path}.", wrap=False)


def _drafted(project: Project, target: str, *, quote_private: bool) -> Draft:
    from ctx_ls.queries.drafts import LEFT_OUT  # Listing decisions need not pay for reading a line's history.

    path, lines = parse_target(project, target)
    if not lines:
        raise CtxError(f"--from needs a line, as in {target}:12.")
    source = project.drafts.source_of(project.lines.saved(path), lines[0])
    if known := project.drafts.drafted_before(source):
        raise CtxError(f"{known.path} was drafted from that line already; edit it, or add a decision without --from.")
    if source.is_private and not quote_private:
        warn(f"{LEFT_OUT} --quote-private puts it in.")
    return project.drafts.draft(source, quote_private=quote_private)
