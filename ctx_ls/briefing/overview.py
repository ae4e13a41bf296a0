"""Views of a project that hooks, MCP tools and hand-offs share."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ctx_ls.base.clock import DAY
from ctx_ls.briefing.memory import Activity
from ctx_ls.briefing.sources import Sources
from ctx_ls.briefing.wording import plain
from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.findings.model import Finding
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.store.rows import Filters, Intent

if TYPE_CHECKING:
    from ctx_ls.knowledge.scan.profile import Profile

RECENT_SECONDS = 3600
_NOT_IN_SUMMARY = ("name", "description", "repository", "detected_from", "key_dependencies", "modules", "omitted")
_RECENT_WORK = 3
_MAX_CHANGED = 300


def current_findings(project: Sources, *, refresh: bool = True) -> list[Finding]:
    """Of the files on disk, ranked for an agent: the person's typing does not lower them."""
    service = project.findings
    if not service.publisher.is_on:
        return []
    if refresh:
        changed = project.tree.kept(project.git.status().changed if project.git.dirs else project.tree.files())
        service.disk.check([*changed[:_MAX_CHANGED], *service.disk.stale(), *OWN_FILES])
    situation = service.publisher.situation(project.editors.states(), heed_typing=False)
    return service.publisher.ranked(situation)


def recent_work(project: Sources) -> list[Intent]:
    """The last few requests of this week that changed files."""
    intents = project.index.log(Filters(since=time.time() - 7 * DAY), 50)
    distinct = {intent.headline: intent for intent in reversed(intents) if intent.files and intent.request}
    return sorted(distinct.values(), key=lambda intent: intent.timestamp, reverse=True)[:_RECENT_WORK]


def triggered(project: Sources, text: str) -> list[Decision]:
    """The decisions in force whose trigger words, id or files the text names."""
    paths = re.findall(r"[\w./-]+\.\w+", text[:4000])[:20]
    return [each for each in project.decisions.triggered_by(text, paths) if each.is_in_force]


def bearing_on(project: Sources, task: str, files: Sequence[str]) -> list[Decision]:
    """The decisions that a task triggers, that govern its files, or whose titles are like it."""
    governing = [each for path in files for each in project.decisions.governing(path, project.scan.text(path))]
    # A title says more than a path that some prose mentions.
    listing = [each for each in governing if each.lists_files]
    found = [*triggered(project, task), *listing, *project.decisions.titled_like(task), *governing]
    return list({each.path: each for each in found}.values())


def profile_of(project: Sources, report: Callable[[int, int], None] = lambda done, total: None) -> "Profile":
    from ctx_ls.knowledge.scan.profile import Profile

    return Profile(project.scan, project.scan.refresh(report), project.notice)


def summary_lines(facts: Mapping[str, Any], escape: Callable[[str, int], str] = plain) -> Iterator[str]:
    """Of the `project`, `stack` and `architecture` sections, whatever a person has made of them."""

    def flat(value: object, limit: int) -> str:
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        return escape(", ".join(map(str, items)), limit)

    sections: dict[str, dict[str, Any]] = {name: each for name, each in facts.items() if isinstance(each, dict)}
    about, stack, parts = (sections.get(name, {}) for name in ("project", "stack", "architecture"))
    name, description = (str(about.get(key) or "") for key in ("name", "description"))
    yield flat(
        description if description.lower().startswith(name.lower()) else f"{name}: {description}".removesuffix(": "),
        400,
    )
    rest = {key: value for key, value in (about | stack | parts).items() if key not in _NOT_IN_SUMMARY and value}
    yield from (
        f"- {flat(str(key).replace('_', ' ').capitalize(), 40)}: {flat(value, 300)}" for key, value in rest.items()
    )
    for module in parts["modules"] if isinstance(parts.get("modules"), list) else []:
        yield f"- Code in {flat(': '.join(map(str, module.values())) if isinstance(module, dict) else module, 240)}"


def open_failures(project: Sources, conversation: str | None, *, or_others: bool = True) -> list[Activity]:
    """Commands that failed and have not passed since, the latest first. A new conversation gets the last hour's."""
    commands = project.memory.recent("command", conversation)
    if or_others and not (conversation and commands):
        commands = project.memory.recent("command", None, time.time() - RECENT_SECONDS)
    latest = {each.name: each for each in reversed(commands)}
    return sorted((each for each in latest.values() if each.failed), key=lambda each: -each.time)


def working_memory(project: Sources) -> dict[str, list[Any]]:
    """The last hour's, of every conversation, the latest first."""
    since = time.time() - RECENT_SECONDS
    commands, files, tools = (project.memory.recent(kind, None, since) for kind in ("command", "file", "tool"))
    return {
        "recent_commands": [
            {"command": each.name, "exit_code": each.exit_code} | ({"error": each.detail} if each.failed else {})
            for each in commands
        ],
        "recent_files": list(dict.fromkeys(f"{each.detail} {each.name}" for each in files)),
        "recent_tools": [each.name + " (failed)" * each.failed for each in tools],
    }
