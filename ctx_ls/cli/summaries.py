"""`ctx lock` and `ctx sync` update the summaries that agents read; `ctx score` rates what is written down."""

from argparse import Namespace

from ctx_ls.base.text import count
from ctx_ls.briefing.budget import tokens_in
from ctx_ls.briefing.lock import sync as syncing
from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.briefing.lock.sections import MAX_TOKENS, Lock
from ctx_ls.cli.arguments import command, flag
from ctx_ls.cli.locations import open_project, open_store
from ctx_ls.cli.terminal import print_json, progress, say, warn
from ctx_ls.project import Project
from ctx_ls.store.files import rewrite_text

_CHECK = flag("--check", "write nothing; exit with 1 if something is out of date")


def _build_lock(project: Project, *, force: bool = False) -> Lock:
    project.index.refresh(thorough=True)
    with progress("Scanning") as report:
        built = project.context_lock.build(project.shared_knowledge.profile(report), force=force)
    if left := built.omitted.get("constraints"):
        warn(f"{count(left, 'constraint')} did not fit in {LOCK_FILE}, which says so and points to them.")
    if tokens_in(built.text) >= MAX_TOKENS:
        warn(f"What was written by hand takes {LOCK_FILE} over {MAX_TOKENS:,} tokens.")
    return built


def _report_changes(changed: list[str], args: Namespace, command: str, **details: object) -> int:
    if args.json:
        print_json({"stale" if args.check else "written": changed, **details})
    elif changed and args.check:
        say(("Out of date: ", "yellow"), f"{', '.join(changed)}. Run `ctx {command}`.")
    elif changed:
        say(("Wrote ", "green"), f"{', '.join(changed)}.")
    else:
        say("Up to date.")
    return int(bool(changed and args.check))


@command(
    _CHECK, flag("--force", "overwrite edits to the sections that are made from other files"), examples=("", "--check")
)
def lock(args: Namespace) -> int:
    project = open_store()
    built = _build_lock(project, force=args.force)
    changed = [LOCK_FILE] * built.is_changed if args.check else project.context_lock.write(built)
    details = {"checksum": built.facts["checksum"], "tokens": tokens_in(built.text), "omitted": built.omitted}
    return _report_changes(changed, args, "lock", **details)


@command(_CHECK, examples=("", "--check"))
def sync(args: Namespace) -> int:
    project = open_store()
    built = _build_lock(project)
    changes = syncing.changes(project.layout, syncing.block(project.shared_knowledge, built.facts))
    for name, text in [] if args.check else changes.items():
        rewrite_text(project.layout.inside(name), name, text)
    return _report_changes([*changes, *([] if args.check else project.context_lock.write(built))], args, "sync")


@command()
def score(args: Namespace) -> None:
    project = open_project()
    project.index.refresh(thorough=True)
    found = project.score.criteria()
    total = sum(each.points for each in found)
    steps = sorted((each for each in found if each.step), key=lambda each: each.points - each.max_points)
    if args.json:
        listed = [{"name": each.name, "points": each.points, "most": each.max_points} for each in found]
        gains = [{"points": each.max_points - each.points, "step": each.step} for each in steps]
        print_json({"score": total, "checks": listed, "steps": gains})
        return
    say((f"Context score: {total}/100", "bold"))
    for each in [*steps, *(each for each in found if not each.step)]:
        colour = "yellow" if each.step else "green"
        say((f"{each.points:2}/{each.max_points:<2} ", colour), f"{each.name:23}", each.step, indent=2)
