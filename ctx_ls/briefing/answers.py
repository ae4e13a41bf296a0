"""Short, structured answers to an agent's questions. Lists come with what matters most first."""

import re
from collections import Counter, defaultdict
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line, read_text, split_lines
from ctx_ls.base.yaml_writing import without_blanks
from ctx_ls.briefing.budget import compact, tokens_in
from ctx_ls.briefing.lock.file import stored_facts
from ctx_ls.briefing.overview import (
    bearing_on,
    current_findings,
    open_failures,
    profile_of,
    recent_work,
    summary_lines,
    working_memory,
)
from ctx_ls.briefing.sources import Sources
from ctx_ls.briefing.wording import LONGEST_RULE
from ctx_ls.findings.checkers.constraints import ConstraintChecker
from ctx_ls.findings.live_context import unsaved_in
from ctx_ls.findings.model import TIERS, Finding
from ctx_ls.findings.running.novelty import are_new
from ctx_ls.knowledge.constraints import Constraint
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.store.layout import is_within
from ctx_ls.store.rows import Intent

Answer = dict[str, Any]
_MAX_FILES = 10


def _sentences(text: str | None, most: int, limit: int) -> str:
    return one_line(" ".join(re.split(r"(?<=[.!?])\s+", text or "")[:most]), limit)


def concise(finding: Finding) -> Answer:
    return without_blanks(
        {
            **finding.model_dump(include={"id", "file", "line", "severity", "blocking", "code", "is_new", "tier"}),
            "message": _sentences(finding.message, 2, 200),
            "detail": _sentences(finding.detail, 3, 240),
            "suggestion": _sentences(finding.suggestion, 2, 160),
        }
    )


def rule(constraint: Constraint) -> Answer:
    fields = {
        "id": constraint.id,
        "rule": one_line(constraint.rule, LONGEST_RULE),
        "scope": constraint.scope[:10],
        "force": constraint.force,
    }
    return without_blanks(fields | {"decision": constraint.decision})


def _decision(decision: Decision) -> Answer:
    fields = {
        "id": decision.id,
        "title": one_line(decision.title, 120),
        "status": decision.status,
        "path": decision.path,
    }
    return without_blanks(
        fields | {"superseded_by": decision.superseded_by, "decision": one_line(decision.summary, 300)}
    )


def _intent(intent: Intent) -> Answer:
    return without_blanks(
        {
            "id": intent.id,
            "request": one_line(intent.headline, 400),
            "prompt": intent.prompt != intent.request and one_line(intent.prompt, 120),
            "reason": one_line(intent.reason or "", 300),
            "summary": one_line(intent.summary or "", 300),
            "by": f"{intent.author}, {intent.agent}, {intent.timestamp[:10]}",
            "outcome": intent.outcome != "unknown" and intent.outcome,
            "outcome_reason": intent.outcome_reason,
        }
    )


def project_context(project: Sources, findings: list[Finding] | None = None) -> Answer:
    tiers = Counter(each.tier for each in (current_findings(project) if findings is None else findings))
    return {
        "name": project.root.name,
        "branch": project.git.branch(),
        "overview": [line.removeprefix("- ") for line in summary_lines(stored_facts(project.layout)) if line],
        "finding_counts": {tier: tiers[tier] for tier in TIERS},
        "constraints": list(map(rule, project.constraints.active())),
        "decisions": [{"id": each.id, "title": each.title} for each in reversed(project.decisions.all()) if each.binds],
        "recent_work": [_intent(each) | {"files": each.files[:5]} for each in recent_work(project)],
    }


def search_decisions(project: Sources, query: str) -> Answer:
    return {"decisions": list(map(_decision, project.decisions.search(query)))}


def intent_for_file(project: Sources, path: str, first: int | None = None, last: int | None = None) -> Answer:
    text = read_text(project.layout.inside(path), path)
    first = 1 if first is None and last else first
    origins = project.blame.origins(path, text, all_commits=first is not None)
    if first is not None and not 1 <= first <= min(last or first, len(origins)):
        raise CtxError(f"{path} has no line {first}{f' to {last}' if last else ''}; its lines are 1 to {len(origins)}.")
    wanted = range(len(origins)) if first is None else range(first - 1, min(last or first, len(origins)))
    lines: dict[str, list[int]] = defaultdict(list)
    for number in wanted:
        if intent := origins[number].intent:
            lines[intent].append(number + 1)
    earlier = [id for number in wanted for id in origins[number].earlier if id not in lines]
    found = project.blame.intents([*lines, *earlier])
    intents = project.outcomes.settled(found[id] for id in sorted(lines, key=lambda id: -len(lines[id])) if id in found)
    commits = (origins[number].commit for number in wanted if not origins[number].intent)
    return {
        "path": path,
        "intents": [{"lines": _ranges(lines[each.id])} | _intent(each) for each in intents],
        "earlier": [_intent(found[id]) for id in dict.fromkeys(earlier) if id in found][:5],
        "commits": list(dict.fromkeys(f"{each.sha[:7]} {one_line(each.subject, 100)}" for each in commits if each))[:5],
        "decisions": list(map(_decision, project.decisions.governing(path, text))),
    }


def _ranges(numbers: list[int]) -> str:
    present = {*numbers}
    starts, ends = ([each for each in numbers if each + step not in present] for step in (-1, 1))
    return one_line(", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)), 200)


def check_constraints(project: Sources, path: str | None, content: str | None) -> Answer:
    """Of a text that is proposed for the path; or else of the files on disk."""
    if content is None:
        if path:
            project.findings.disk.check(project.tree.files(path) if (project.root / path).is_dir() else [path])
        stored = [each for each in current_findings(project) if each.category == "constraint"]
        violations = [concise(each) for each in stored if is_within(each.file, [path or "."])]
    elif not path:
        raise CtxError("Give the path that this content is for, because rules depend on it.")
    else:
        checker = ConstraintChecker(project.findings.context)
        old = checker.text(path)
        found, known = checker.check(path, content), [each.problem for each in checker.check(path, old)]
        new = are_new([each.problem for each in found], split_lines(content), known, split_lines(old))
        violations = [
            without_blanks(
                problem.model_dump(include={"line", "code", "message", "blocking"})
                | {"is_new": is_new, "suggestion": fix and fix.title}
            )
            for (problem, fix), is_new in zip(found, new, strict=True)
        ]
    book = project.constraints.rulebook
    files = [] if not path else project.tree.files(path) if (project.root / path).is_dir() else [path]
    rules = [each for _, each in book.entries if (any(map(each.binds, files)) if files else each.standing == "active")]
    return {
        "ok": not any(each.get("blocking") and each.get("is_new") for each in violations),
        "violations": violations,
        "constraints": list(map(rule, rules)),
    } | without_blanks({"rules_that_cannot_run": [fault.named for fault in book.faults]})


def require_known(project: Sources, path: str) -> None:
    """A deleted file may still have findings."""
    if not (project.root / path).exists() and not project.findings.table.seen([path]):
        raise CtxError(f"{path} does not exist; give a path from the repository's root.")


def findings(project: Sources, path: str | None, tier: str | None, category: str | None) -> Answer:
    """Without a tier or a category, the background ones are only counted."""
    service = project.findings
    require_known(project, path or ".")
    if path and (project.root / path).is_file() and service.publisher.is_on:
        service.disk.check([path])
    found = [
        each
        for each in current_findings(project)
        if is_within(each.file, [path or "."]) and (category or "").lower() in ("", each.category.lower())
    ]
    if tier == "all" or (category and not tier):
        listed = found
    else:
        listed = [each for each in found if (each.tier == tier if tier else each.tier != "background")]
    unsaved = sorted(unsaved_in(project.editors.states()))
    return {"findings": list(map(concise, listed)), "not_listed": len(found) - len(listed)} | without_blanks(
        {"unsaved_files": unsaved, "turned_off": not service.publisher.is_on}
    )


def editor_context(project: Sources) -> Answer:
    states = sorted(project.editors.states(), key=lambda each: -each.active_at)
    editors = [each.for_agents(most_documents=30) for each in states]
    return {"editors": editors, "phase": project.findings.publisher.situation(states).phase, **working_memory(project)}


def relevant_context(project: Sources, query: str, tokens: int) -> Answer:
    """Code takes the room that the rest leaves."""
    from ctx_ls.briefing.pack.packing import PRESETS, best_chunks, ranked_for

    ranked = ranked_for(project, query, profile_of(project))
    files = [each.path for each in ranked[:_MAX_FILES]]
    answer = {
        "files": files,
        "constraints": [rule(each) for each in project.constraints.active() if any(map(each.binds, files[:5]))],
        "decisions": list(map(_decision, bearing_on(project, query, files[:3]))),
        "history": [
            _intent(each.intent) | {"files": each.files[:5]} for each in project.revival.retrieve(query, (), 3)
        ],
        "failed_commands": [
            {"command": each.name, "exit_code": each.exit_code, "error": each.detail}
            for each in open_failures(project, None)[:2]
        ],
        "chunks": [],
    }
    usual = PRESETS["normal"]
    # Where no code fits, the usual amount is cut afterwards, and so counted as omitted.
    for room in (tokens - tokens_in(compact(answer)), usual.tokens):
        if chunks := best_chunks(project, ranked, room, usual.spread, lambda chunk: compact(chunk._asdict())):
            break
    return answer | {"chunks": [chunk._asdict() for chunk in chunks]}
