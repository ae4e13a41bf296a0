"""`ctx lock`, `ctx sync`, `ctx score`, and the part of `ctx init` that gets to know the project."""

from argparse import Namespace
from contextlib import suppress
from typing import Any

from ctx_ls.agents.common.installer import installers
from ctx_ls.agents.registry import all_agents
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line
from ctx_ls.briefing.budget import tokens_in
from ctx_ls.briefing.lock import sync as syncing
from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.briefing.lock.sections import MAX_TOKENS, Lock, build_lock, current_facts, shared_profile
from ctx_ls.briefing.lock.writing import write_lock
from ctx_ls.briefing.overview import summary_lines
from ctx_ls.cli.locations import open_project, require_store
from ctx_ls.cli.terminal import print_json, progress, say, warn
from ctx_ls.project import Project
from ctx_ls.store.files import rewrite_text

_SHOWN = 16


def _lock_of(project: Project, *, force: bool = False) -> Lock:
    project.index.refresh(thorough=True)
    with progress("Scanning") as report:
        built = build_lock(project, shared_profile(project, report), force=force)
    if left := built.omitted.get("constraints"):
        warn(f"{count(left, 'constraint')} did not fit in {LOCK_FILE}, which says so and points to them.")
    if tokens_in(built.text) >= MAX_TOKENS:
        warn(f"What was written by hand takes {LOCK_FILE} over {MAX_TOKENS:,} tokens.")
    return built


def _tell(changed: list[str], args: Namespace, command: str, **details: object) -> int:
    if args.json:
        print_json({"stale" if args.check else "written": changed, **details})
    elif changed and args.check:
        say(("Out of date: ", "yellow"), f"{', '.join(changed)}. Run `ctx {command}`.")
    elif changed:
        say(("Wrote ", "green"), f"{', '.join(changed)}.")
    else:
        say("Up to date.")
    return int(bool(changed and args.check))


def lock(args: Namespace) -> int:
    project = require_store(open_project())
    built = _lock_of(project, force=args.force)
    changed = [LOCK_FILE] * built.is_changed if args.check else write_lock(project, built)
    return _tell(
        changed, args, "lock", checksum=built.facts["checksum"], tokens=tokens_in(built.text), omitted=built.omitted
    )


def sync(args: Namespace) -> int:
    project = require_store(open_project())
    built = _lock_of(project)
    changes = syncing.changes(project, syncing.block(project, built.facts))
    for name, text in [] if args.check else changes.items():
        rewrite_text(project.layout.inside(name), name, text)
    return _tell([*changes, *([] if args.check else write_lock(project, built))], args, "sync")


def score(args: Namespace) -> None:

    from ctx_ls.briefing.score import checks

    project, has_agent = open_project(), False
    project.index.refresh(thorough=True)
    for installer in installers(project.layout, all_agents()):
        with suppress(CtxError):
            has_agent |= bool(installer.commands())
    found = checks(project, has_agent=has_agent)
    total = sum(each.points for each in found)
    steps = sorted((each for each in found if each.step), key=lambda each: each.points - each.most)
    if args.json:
        listed = [{"name": each.name, "points": each.points, "most": each.most} for each in found]
        print_json(
            {
                "score": total,
                "checks": listed,
                "steps": [{"points": each.most - each.points, "step": each.step} for each in steps],
            }
        )
        return
    say((f"Context score: {total}/100", "bold"))
    for each in [*steps, *(each for each in found if not each.step)]:
        say(
            (f"{each.points:2}/{each.most:<2} ", "yellow" if each.step else "green"),
            f"{each.name:23}",
            each.step,
            indent=2,
        )


def get_to_know(project: Project, *, quiet: bool) -> dict[str, Any]:
    """Only where there is no lock yet, so that a second `ctx init` brings back nothing that someone deleted."""
    from ctx_ls.knowledge.bootstrap.proposals import propose

    if project.layout.inside(LOCK_FILE).exists():
        return {}
    with progress("Scanning") as report:
        profile = shared_profile(project, report)
    decisions, rules, terms = propose(project.layout, project.git, profile, project.decisions)
    project.index.refresh()
    try:
        write_lock(project, build_lock(project, profile))
    except CtxError as error:
        warn(f"There is no {LOCK_FILE} yet; run `ctx lock` once this is mended. {error}")
    if not quiet and profile.sources:
        about, *details = summary_lines(current_facts(project, profile), one_line)
        say()
        say((about, "bold"))
        for line in details[:_SHOWN]:
            say(line)
        if records := len(project.decisions.all()) - len(decisions):
            say(f"Found {count(records, 'decision record')}; `ctx decisions` lists them.")
        if decisions or rules or terms:
            say()
            say(("Proposed", "bold"), ", and binding no one until you accept it in .context/:")
        for each in decisions:
            say(("Decision ", "magenta"), each.title, (f" ({each.date})", "dim"), indent=2)
        for rule in rules:
            say(
                ("Constraint ", "magenta"),
                f"{rule['id']}: {rule['rule']}",
                (f" ({rule['evidence'][0]})", "dim"),
                indent=2,
            )
        if terms:
            say(("Glossary ", "magenta"), one_line(", ".join(term["term"] for term in terms), 200), indent=2)
        say()
    proposed = {"decisions": [each.id for each in decisions], "constraints": [each["id"] for each in rules]}
    return {"proposed": proposed | {"terms": [each["term"] for each in terms]}}
