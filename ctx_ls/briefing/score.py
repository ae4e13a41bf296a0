"""How much a newcomer or an agent can learn here, and what would add most."""

from collections.abc import Iterator
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.briefing.lock import sync
from ctx_ls.briefing.lock.sections import build_lock, current_facts, shared_profile
from ctx_ls.briefing.sources import Sources
from ctx_ls.knowledge.decisions.health import gone_files
from ctx_ls.store.rows import Filters

_ENOUGH = {"decisions": 3, "constraints": 2, "terms": 5, "intents": 20}


class Criterion(NamedTuple):
    name: str
    points: int
    most: int
    step: str
    """What would earn the rest."""


def checks(project: Sources, *, has_agent: bool) -> list[Criterion]:
    return [
        Criterion(name, points := int(most * min(1, share)), most, "" if points == most else step)
        for name, most, share, step in _shares(project, has_agent)
    ]


def _shares(project: Sources, has_agent: bool) -> Iterator[tuple[str, int, float, str]]:
    profile = shared_profile(project)
    try:
        lock = build_lock(project, profile)
        about, is_current = lock.facts["project"], not lock.is_changed
        is_synced = not sync.changes(project, sync.block(project, lock.facts))
    except CtxError as error:
        project.notice(str(error))
        about, is_current, is_synced = current_facts(project, profile)["project"], False, False
    is_described = isinstance(about, dict) and bool(about.get("description"))
    yield "Description", 10, is_described, "Say what the project is, as `project.description` in .context/context.lock."
    yield "Lock", 10, is_current, "Run `ctx lock`." if project.layout.initialised else "Run `ctx init`."

    known = project.decisions.all()
    binding, waiting = [each for each in known if each.binds], [each for each in known if each.status == "proposed"]
    step = f"Accept or delete {waiting[0].path}." if waiting else "Record one with `ctx add decision TITLE`."
    yield "Decisions", 15, len(binding) / _ENOUGH["decisions"], step
    paths = sorted(profile.paths)
    loose = [
        each
        for each in binding
        if gone_files(each, paths, project.git) or not (each.triggers or each.symbols or any(map(each.names, paths)))
    ]
    step = (
        f"Give {loose[0].id} `files` that exist, or `triggers`."
        if loose
        else "Give each decision `files` or `triggers`."
    )
    yield "Decisions tied to code", 10, 1 - len(loose) / len(binding) if binding else 0, step

    rules = project.constraints.active()
    proposed = [each.id for _, each in project.constraints.rulebook.entries if each.status == "proposed"]
    step = (
        f"Accept or delete {proposed[0]} in .context/constraints.yaml."
        if proposed
        else "Add one with `ctx add constraint`."
    )
    yield "Constraints", 10, len(rules) / _ENOUGH["constraints"], step
    yield "Enforcement", 5, any(each.is_enforced for each in rules), "Give a constraint a `forbid` pattern."

    terms = project.glossary.terms()
    accepted = sum(each.status != "proposed" for each in terms)
    step = f"{'Accept' if len(terms) > accepted else 'Define'} terms in .context/glossary.yaml."
    yield "Glossary", 10, accepted / _ENOUGH["terms"], step
    intents = project.index.log(Filters(), _ENOUGH["intents"])
    step = 'Run `ctx import`, or record reasons with `ctx log "why" --file PATH`.'
    yield "Recorded prompts", 15, len(intents) / _ENOUGH["intents"], step
    yield "Agents' instructions", 10, is_synced, "Run `ctx sync`."
    yield "Hooks", 5, has_agent, "Run `ctx install AGENT`."
