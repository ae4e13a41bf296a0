"""`ctx init` creates the store and asks for consent, and `ctx import` reads the agents' logs into it."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line
from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.briefing.wording import summary_lines
from ctx_ls.cli.agents import offer_to_connect
from ctx_ls.cli.arguments import argument, command, flag, repeatable, yes
from ctx_ls.cli.install import warn_of_log_deletion
from ctx_ls.cli.locations import open_project
from ctx_ls.cli.proposals import show_proposals
from ctx_ls.cli.terminal import can_ask, confirm, print_json, progress, say, warn
from ctx_ls.history.capture.agent_trace import USUAL_FILE
from ctx_ls.knowledge.bootstrap.proposals import propose
from ctx_ls.privacy.policy import Policy
from ctx_ls.project import Project
from ctx_ls.queries.consent_terms import PRIVACY_TERMS, audit_and_retention_terms
from ctx_ls.queries.labels import agent_label
from ctx_ls.settings.team import PrivacyMode, PrivacySettings
from ctx_ls.store.checkout import check_out_store, why_never_shared
from ctx_ls.store.create import add_merge_driver, create_store, make_enterprise
from ctx_ls.store.layout import ARCHIVE, INTENTS
from ctx_ls.worker.bulk_import import import_on_two_cores

_MAX_SUMMARY_LINES = 16
_OTHERWISE = "To keep them to yourself, run `ctx init --privacy local_only`; to store no text, `--privacy minimal`."


@command(
    flag("--import-history", "also read your agents' past logs"),
    argument("--privacy", choices=list(PRIVACY_TERMS), help="your mode in this clone"),
    flag("--enterprise", "for the team: local only, an audit log, 90 days' retention"),
    yes("consent without being asked"),
    examples=("--import-history", "--privacy local_only --yes"),
)
def init(args: Namespace) -> None:
    project = open_project()
    check_out_store(project.git)
    layout, before = project.layout, project.consent.given()
    if args.enterprise and args.privacy not in (None, "local_only"):
        raise CtxError(f"--enterprise keeps prompts local, which --privacy {args.privacy} would not; give one of them.")
    chosen: PrivacyMode | None = "local_only" if args.enterprise else args.privacy
    team_mode: PrivacyMode = "full" if chosen == "full" else "redacted"
    team = project.configuration.team_privacy() if layout.initialised else PrivacySettings(mode=team_mode)
    mode = Policy(team, chosen or (before.privacy if before else "redacted")).mode
    if not (args.yes or can_ask()) and (args.import_history or chosen):
        raise CtxError("Storing your prompts needs your consent, and there is no terminal to ask in; add --yes.")
    if layout.git_dirs is None:
        warn(layout.without_git)
    if chosen and mode != chosen:
        warn(f"This repository's project.yaml asks for stricter privacy, so your mode is {mode}.")
    terms = _terms(project, mode, enterprise=args.enterprise)
    if args.json:
        print(terms, file=sys.stderr)
    else:
        say((f"Privacy: {mode}. ", "bold"), terms)
    past = ", past ones included" if args.import_history else ""
    agreed = args.yes or (can_ask() and confirm(f"Capture your prompts in {project.root}{past}?"))
    create_store(layout, team_mode)
    add_merge_driver(project.git)
    if args.enterprise and agreed:
        make_enterprise(layout, has_shared_files=bool(project.git.tracked(INTENTS, ARCHIVE)))
    if agreed:
        project.consent.agree(history=args.import_history, privacy=chosen, terms=project.configuration.team)
        project.retention.expire()
        warn_of_log_deletion()
    elif before and before.delete_after != project.configuration.team.retention.delete_after:
        warn(f"Until you agree, your retention stays {before.delete_after}; `ctx init --yes` agrees.")
    if ignored := why_never_shared(layout, project.git, shares_intents=mode != "local_only"):
        warn(ignored)
    capturing = bool(agreed or before)
    if not args.json:
        say(("Ready: ", "green"), f"{project.root / '.context'}", wrap=False)
    summary = _import(project, [], quiet=args.json) if agreed and args.import_history else {}
    summary |= _first_scan(project, quiet=args.json)
    _check_changed_files(project)
    if args.json:
        print_json({"root": str(project.root), "privacy": mode, "capturing": capturing, **summary})
        return
    offer_to_connect(project)
    if not capturing:
        say("Your prompts are not being captured. To start, run ", ("ctx init --yes", "cyan"), ".")
    else:
        if not args.import_history:
            say("New prompts are captured from now on. For earlier ones, run ", ("ctx import", "cyan"), ".")
        why, score = ("ctx why FILE:LINE", "cyan"), ("ctx score", "cyan")
        say("Next: open a file in your editor, or run ", why, " or ", score, ".")


def _terms(project: Project, mode: PrivacyMode, *, enterprise: bool = False) -> str:
    otherwise = f" {_OTHERWISE}" if mode in ("full", "redacted") else ""
    team_terms = audit_and_retention_terms(project.configuration.team, project.index, enterprise=enterprise)
    return PRIVACY_TERMS[mode] + otherwise + team_terms


def _check_changed_files(project: Project) -> None:
    """Writes the first findings files, so that agents see the state of the work in progress at once."""
    service = project.findings
    with progress("Checking changed files") as report:
        service.disk.check(project.tree.kept(project.git.status().changed) if service.publisher.is_on else [], report)
    service.publisher.write_agent_files()


@command(
    repeatable("--from", "FOLDER", "a folder where this repository used to be", dest="former"),
    repeatable("--agent-trace", "FILE", "also read these Agent Trace records"),
    yes(),
    examples=("", "--from ~/old/place/of/this/repo"),
)
def import_logs(args: Namespace) -> None:
    project = open_project()
    before = project.consent.given()
    if not project.layout.initialised and before is None:
        raise CtxError(f"{project.root} has no store yet; run `ctx init --import-history` instead.")
    mode = project.consent.policy().mode
    if not project.layout.initialised:
        warn("This worktree has no .context/, so nothing is published; `ctx init` makes it again.")
    if before is None:
        warn(_terms(project, mode))
        warn_of_log_deletion()
    former = [Path(os.path.realpath(os.path.expanduser(folder))) for folder in args.former]
    if taken := [folder for folder in former if (folder / ".git").exists() and folder not in project.git.worktrees()]:
        raise CtxError(
            f"{taken[0]} is still a repository of its own; --from is for a folder that was moved or deleted."
        )
    project.consent.agree(history=True, former_roots=former, terms=None if before else project.configuration.team)
    project.index.refresh()
    project.retention.apply_team_changes()
    summary = _import(project, list(map(Path, args.agent_trace)), quiet=args.json)
    if args.json:
        print_json(summary)


def _import(project: Project, traces: list[Path], *, quiet: bool) -> dict[str, object]:
    with progress("Reading agents' logs") as report:
        imported = import_on_two_cores(project, report)
    for trace in traces:
        project.importer.import_trace(trace, imported)
    if (project.root / USUAL_FILE).is_file():
        try:
            project.importer.import_trace(project.layout.inside(USUAL_FILE), imported)
        except CtxError as error:
            warn(str(error))
    with progress("Publishing"):
        published = project.publisher.publish(thorough=True)
    if not quiet:
        if imported.prompts or imported.edits:
            agents = f" from {' and '.join(sorted(map(agent_label, imported.agents)))}" if imported.agents else ""
            edits = f"{count(imported.edits, 'edit')} to {count(len(imported.files), 'file')}"
            say(("Imported ", "green"), f"{count(imported.prompts, 'prompt')} and {edits}{agents}.")
        elif project.index.journal.path.exists():
            say("Nothing new in your agents' logs.")
        else:
            say("No agent's log mentions this folder. If it has moved, use ", ("ctx import --from OLD", "cyan"), ".")
        if published:
            say(f"Wrote {count(len(published), 'file')} in .context/intents/, which `ctx share` shows.")
    return {"prompts": imported.prompts, "edits": imported.edits, "published": published}


def _first_scan(project: Project, *, quiet: bool) -> dict[str, Any]:
    """Proposes decisions, constraints and terms. It runs once, so that deleted proposals do not come back."""
    if project.layout.inside(LOCK_FILE).exists():
        return {}
    with progress("Scanning") as report:
        profile = project.shared_knowledge.profile(report)
    decisions, rules, terms = propose(project.layout, project.git, profile, project.decisions)
    project.index.refresh()
    try:
        project.context_lock.write(project.context_lock.build(profile))
    except CtxError as error:
        warn(f"There is no {LOCK_FILE} yet; run `ctx lock` once this is fixed. {error}")
    if not quiet and profile.sources:
        about, *details = summary_lines(project.context_lock.current_facts(profile), one_line)
        say()
        say((about, "bold"))
        for line in details[:_MAX_SUMMARY_LINES]:
            say(line)
        if records := len(project.decisions.all()) - len(decisions):
            say(f"Found {count(records, 'decision record')}; `ctx decisions` lists them.")
        if decisions or rules or terms:
            say()
            show_proposals(project.proposals.all())
        say()
    proposed = {"decisions": [each.id for each in decisions], "constraints": [each["id"] for each in rules]}
    return {"proposed": proposed | {"terms": [each["term"] for each in terms]}}
