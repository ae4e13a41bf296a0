"""Converts findings, constraints, decisions and intents to the short JSON of MCP answers and hand-offs."""

import re
from collections import defaultdict
from typing import Any

from ctx_ls.base.clock import local_date
from ctx_ls.base.text import one_line
from ctx_ls.base.yaml_writing import without_blanks
from ctx_ls.briefing.wording import LONGEST_RULE
from ctx_ls.findings.model import Finding
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.knowledge.constraints import Constraint
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.queries.file_history import LineRange
from ctx_ls.queries.intents import IntentQueries
from ctx_ls.queries.labels import commit_label, line_numbers
from ctx_ls.queries.lines import FileExplanation
from ctx_ls.queries.stories import FileStory
from ctx_ls.store.rows import Intent

Answer = dict[str, Any]
_MAX_STORIES = 8


def _sentences(text: str | None, most: int, limit: int) -> str:
    return one_line(" ".join(re.split(r"(?<=[.!?])\s+", text or "")[:most]), limit)


def finding_json(finding: Finding) -> Answer:
    fields = {
        **finding.model_dump(include={"id", "file", "line", "severity", "blocking", "code", "is_new", "tier"}),
        **finding.model_dump(include={"cell", "cell_line"}),
        "message": _sentences(finding.message, 2, 200),
        "detail": _sentences(finding.detail, 3, 240),
        "suggestion": _sentences(finding.suggestion, 2, 160),
    }
    return without_blanks(fields)


def constraint_json(constraint: Constraint) -> Answer:
    fields = {
        "id": constraint.id,
        "rule": one_line(constraint.rule, LONGEST_RULE),
        "scope": constraint.scope[:10],
        "force": constraint.force,
        "decision": constraint.decision,
    }
    return without_blanks(fields)


def decision_json(decision: Decision) -> Answer:
    fields = {
        "id": decision.id,
        "title": one_line(decision.title, 120),
        "status": decision.status,
        "path": decision.path,
        "superseded_by": decision.superseded_by,
        "decision": one_line(decision.summary, 300),
    }
    return without_blanks(fields)


def intent_json(intent: Intent) -> Answer:
    fields = {
        "id": intent.id,
        "request": one_line(intent.headline, 400),
        "prompt": one_line(intent.follow_up, 120),
        "reason": one_line(intent.reason or "", 300),
        "summary": one_line(intent.summary or "", 300),
        "by": f"{intent.author}, {intent.agent}, {intent.timestamp[:10]}",
        "outcome": intent.outcome != "unknown" and intent.outcome,
        "outcome_reason": intent.outcome_reason,
    }
    return without_blanks(fields)


def stories_json(file: FileStory) -> list[Answer]:
    """Lists the summaries of some lines, the one that explains most first."""
    found = []
    for ranges in sorted(file.by_summary(), key=lambda ranges: -sum(span.size for span in ranges))[:_MAX_STORIES]:
        story = ranges[0].story
        if summary := story.summary:
            fields = {
                "lines": line_numbers(ranges, 200),
                "summary": summary.text,
                "lead": summary.lead,
                "guess": summary.is_guess,
                "detail": story.detail,
                "intent": story.intent and story.intent.id,
                "origin": story.origin and _commit_line(story.origin),
                "changes": list(map(_commit_line, story.changes[:2])),
            }
            found.append(without_blanks(fields))
    return found


def _commit_line(commit: CommitDetails) -> str:
    return f"{commit.sha[:7]} {local_date(commit.time)} {one_line(commit_label(commit), 120)}"


def explanation_json(file: FileExplanation, intents: IntentQueries) -> Answer:
    """Lists the intents behind some lines, the one that wrote most first, then earlier ones, commits and decisions."""
    ranges: dict[str, list[LineRange]] = defaultdict(list)
    for span in file.ranges:
        if span.intent:
            ranges[span.intent.id].append(span)
    known = file.intents()
    largest = sorted(ranges, key=lambda id: -sum(span.size for span in ranges[id]))
    commits = dict.fromkeys(span.commit for span in file.ranges if not span.intent)
    return {
        "path": file.path,
        "intents": [
            {"lines": line_numbers(ranges[each.id], 200)} | intent_json(each)
            for each in intents.with_outcomes(known[id] for id in largest)
        ],
        "earlier": [intent_json(each) for id, each in known.items() if id not in ranges][:5],
        "commits": [f"{each.sha[:7]} {one_line(each.subject, 100)}" for each in commits if each][:5],
        "decisions": list(map(decision_json, file.decisions)),
    }
