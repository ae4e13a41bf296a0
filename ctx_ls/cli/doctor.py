"""`ctxd doctor` reports what is wrong with the set-up, and how to fix it."""

import os
import shutil
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ctx_ls.agents.common.installer import Installer, has_hooks, installers
from ctx_ls.agents.registry import agent_named, agents_deleting_logs, all_agents
from ctx_ls.base.clock import DAY, local_date, to_iso
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.hook_faults import faults_file, faults_of
from ctx_ls.base.text import count
from ctx_ls.cli.agents import features_in
from ctx_ls.cli.locations import open_project
from ctx_ls.cli.terminal import print_json, say
from ctx_ls.findings.checkers import CHECKERS
from ctx_ls.findings.checkers.programs import find_program
from ctx_ls.history.catch_up import QUICK_SECONDS
from ctx_ls.project import Project
from ctx_ls.store.checkout import LEFT_OUT, why_never_shared
from ctx_ls.store.layout import CONSTRAINTS_FILE, PROJECT_FILE
from ctx_ls.syntax.languages import language_of

_STATUS_LABELS = {"ok": ("ok     ", "green"), "note": ("note   ", "yellow"), "problem": ("problem", "red")}
_MAX_FILES = 2000


class Check(NamedTuple):
    status: Literal["ok", "note", "problem"]
    message: str
    fix: str | None = None


def show_checks(as_json: bool) -> None:
    root, notices = open_project().root, list[str]()
    project = Project(root, Notices(notices.append))
    areas = {
        "store": _store,
        "hooks": _hooks,
        "trust": _trust,
        "checkers": _checkers,
        "retention": _retention,
        "logs": _logs,
    }
    checks = []
    for area, examine in areas.items():
        found: list[Check] = []
        try:
            found += examine(project)
        except CtxError as error:
            notices.append(str(error))
        # A notice needs no `fix`, because its message includes one.
        checks += [(area, each) for each in (*found, *(Check("problem", message) for message in notices))]
        notices.clear()
    if as_json:
        listed = [{"area": area, **each._asdict()} for area, each in checks]
        print_json({"ok": all(each.status != "problem" for _, each in checks), "checks": listed})
        return
    for area, each in checks:
        say(_STATUS_LABELS[each.status], (f" {area:10}", "bold"), each.message, wrap=False)
        if each.fix:
            say((each.fix, "cyan"), indent=18, wrap=False)


def _store(project: Project) -> Iterator[Check]:
    if project.git.is_left_out(PROJECT_FILE):
        yield Check("problem", LEFT_OUT, "Run `ctx init`, which adds it.")
        return
    if not project.layout.initialised:
        yield Check("problem", f"{project.root} has no store.", "Run `ctx init --import-history`.")
        return
    project.preferences.current()
    project.index.rebuild()  # This reads every record, and reports the damaged ones.
    if project.layout.writable:
        intents = count(project.index.totals()["intents"], "intent")
        yield Check("ok", f"{intents}; privacy is {project.consent.policy().mode}.")
    shares = project.consent.policy().mode != "local_only"
    if ignored := why_never_shared(project.layout, project.git, shares_intents=shares):
        yield Check("problem" if shares else "note", ignored)
    if project.consent.given() is None:
        yield Check("note", "Your prompts are not being captured.", "Run `ctx init --yes`.")
    elif not os.access(project.layout.private, os.W_OK):
        yield Check("problem", f"{project.layout.private} is read-only, so nothing is captured.", "Make it writable.")
    for fault in project.constraints.rulebook.faults:
        yield Check("problem", f"{CONSTRAINTS_FILE}: {fault.named}.", "`ctx constraints` gives the line to fix.")
    if (state := project.revival.health()["circuit_breaker"]) != "closed":
        message = f"Revival has been failing; its circuit breaker is {state}."
        yield Check("note", message, "It tries again within 5 minutes.")


def _hooks(project: Project) -> Iterator[Check]:
    checks = [check for each in installers(project.layout, project.git, all_agents()) for check in _set_up(each)]
    yield from checks or [Check("note", "No agent has the hooks.", "Run `ctx install AGENT`; `ctx agents` lists them.")]
    if not project.preferences.current().hooks.enabled:
        yield Check("note", "Hooks are turned off.", "Remove hooks.enabled from your settings.")
    if recent := [each for each in faults_of(project.root) if each["time"] >= to_iso(time.time() - 7 * DAY)]:
        last = f"{count(len(recent), 'fault')} in hooks this week; the last: {recent[-1]['message']}"
        yield Check("problem", last, f"`ctxd logs` lists them. Once the cause is fixed, delete {faults_file()}.")


def _set_up(installer: Installer) -> Iterator[Check]:
    label, fix = installer.agent.label, f"Run `{installer.command}`."
    try:
        if not installer.is_installed():
            return
    except CtxError as error:
        yield Check("problem", str(error), f"Fix it, then run `{installer.command}`.")
        return
    found = [each for each in installer.examine() if each.part.file not in installer.shared_files]
    if installer.scope == "project":
        # A team may have left the MCP entry to each person.
        found = [each for each in found if each.state or not each.part.is_server_entry]
    elif not has_hooks(installer):
        # A person may have only the MCP entry, beside the hooks that a repository holds.
        found = [each for each in found if each.state or each.part.is_server_entry]
    programs = [os.path.expanduser(os.path.expandvars(name)) for each in found for name in each.programs]
    missing = [name for each in found for name in (each.missing_events if each.state else [features_in([each.part])])]
    if gone := next((name for name in programs if not shutil.which(name)), None):
        if os.path.dirname(gone):
            yield Check("problem", f"{label}'s set-up runs {gone}, which is not there.", fix)
        else:
            yield Check("problem", f"{label}'s set-up runs {gone}, which is not on PATH.", "Add its folder to PATH.")
    elif taken := [each.part for each in found if each.state == "foreign"]:
        yield Check("problem", installer.name_taken_message(taken[0]))
    elif missing:
        yield Check("problem", f"{label}'s set-up lacks {', '.join(dict.fromkeys(missing))}.", fix)
    elif switches := list(installer.switched_off()):
        for (key, part, _), file in switches:
            yield Check("problem", f"{label} is set not to use our {part}.", f"Change {key} in {file}.")
    elif installer.scope == "project" and (personal := [each.part.file for each in found if each.names_this_machine]):
        yield Check("note", f"{personal[0]} names this machine's paths, so it would not work for a teammate.", fix)
    else:
        scope = "" if installer.scope == "project" else f" ({installer.scope} scope)"
        yield Check("ok", f"{label} has {features_in([each.part for each in found], hooks='the hooks')}{scope}.")


def _trust(project: Project) -> Iterator[Check]:
    names = project.findings.slow.names_wanted(project.tree.files()[:_MAX_FILES])
    if project.trust or not names:
        yield Check("ok", "The project's own tools may run." if project.trust else "No tool here needs trust.")
    else:
        yield Check("note", f"This repository is not trusted, so {', '.join(names)} cannot run.", "Run `ctx trust`.")


def _checkers(project: Project) -> Iterator[Check]:
    service, paths = project.findings, project.tree.files()[:_MAX_FILES]
    tools = {job.checker.name: (job.checker, job.unit) for job in service.slow.wanted(paths)} if project.trust else {}
    samples = {language_of(path): path for path in paths}
    quick = [kind(service.context) for kind in CHECKERS if kind.name not in service.context.settings.disabled_checkers]
    used = [each for each in quick if any(each.handles(path, language) for language, path in samples.items())]
    ready = []
    for checker, unit in [*((each, ".") for each in used), *tools.values()]:
        if checker.program and not find_program(checker, checker.program, unit):
            fix = f"Install it, or add {checker.name} to findings.disabled_checkers."
            yield Check("problem", f"{checker.name} is set up here, but `{checker.program}` is not installed.", fix)
        else:
            ready.append(checker.name)
    if "python" in samples:
        service.inspector.inspect(samples["python"], "")  # This reports a broken ruff configuration.
    yield Check("ok", f"Ready: {', '.join(ready) or 'none'}.")


def _retention(project: Project) -> Iterator[Check]:
    deleting = agents_deleting_logs()
    for agent, retention in deleting:
        fix = f"Run `ctx keep-logs {agent.name}`."
        yield Check("note", f"{agent.label} deletes its logs after {retention.age}.", fix)
    if not deleting:
        yield Check("ok", "No agent is set to delete its logs.")


def _logs(project: Project) -> Iterator[Check]:
    if not (project.layout.initialised and project.layout.writable):
        return
    project.catch_up.run(seconds=QUICK_SECONDS)
    if logs_left := project.importer.unread_logs():
        size = f"{project.importer.backlog(logs_left) / 1e6:,.1f} MB in {count(len(logs_left), 'log')}"
        oldest = min(os.path.getmtime(log) for log in logs_left)
        behind = f"Capture is behind by {size}; the oldest was written on {local_date(oldest)}."
        yield Check("note", behind, "Hooks and editors catch up by themselves. `ctx import` does so now.")
    elif project.consent.given():
        yield Check("ok", "Capture is up to date.")
    for (agent, version), logs in project.importer.skipped_logs().items():
        skipped = f"Skipped {count(len(logs), agent_named(agent).label + ' log')} in an unknown format ({version})"
        yield Check("problem", f"{skipped}, such as {logs[0]}.", "Upgrade ctx-ls. It will then read what it skipped.")
