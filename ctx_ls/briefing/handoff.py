"""Builds hand-off packets, which give another agent only the findings and context that its role needs."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest, encode, one_line, split_lines
from ctx_ls.briefing.budget import compact
from ctx_ls.briefing.json_forms import constraint_json, explanation_json, finding_json
from ctx_ls.briefing.memory import RECENT_SECONDS, ConversationMemory
from ctx_ls.briefing.overview import Overview
from ctx_ls.findings.model import Finding, with_id
from ctx_ls.findings.service import FindingsService
from ctx_ls.queries.constraints import rules_for
from ctx_ls.queries.findings import FindingFilter, FindingQueries
from ctx_ls.queries.intents import IntentQueries
from ctx_ls.queries.lines import LineQueries, Target
from ctx_ls.store.tree import saved_text

Packet = dict[str, Any]
ROLES = {
    "analyser": "full",
    "strategist": "minimal",
    "reviewer": "selective",
    "verifier": "filtered",
    "synthesiser": "metadata",
}
GRADES = ("critical", "high", "medium", "low")
# This is how many checks a finding of each grade gets, at each depth. Low ones get none.
_CHECK_COUNTS = {"standard": {"critical": 2, "high": 2, "medium": 1}, "deep": {"critical": 4, "high": 2, "medium": 1}}
_CHECKS = ("evidence", "proportion", "alternatives", "confidence")
_CODE_LINES = 8
_MEMORY_KEY = "hand-offs"


def grade(finding: Finding) -> str:
    if finding.blocking or finding.category == "security":
        return "critical"
    return {"error": "high", "warning": "medium"}.get(finding.severity, "low")


@dataclass(eq=False)
class Handoffs:
    _service: FindingsService
    _findings: FindingQueries
    _lines: LineQueries
    _intents: IntentQueries
    _overview: Overview
    _memory: ConversationMemory

    def hand_off(
        self,
        fidelity: str | None = None,
        *,
        review: bool = False,
        depth: str = "standard",
        finding: str | None = None,
        fix: str | None = None,
        paths: Sequence[str] = (),
        categories: Sequence[str] = (),
        tier: str | None = None,
        trim: Callable[[Packet], Packet] = lambda packet: packet,
    ) -> Packet:
        """Returns one packet, or with `review` one for each of the five roles.

        `paths` and `tier` limit every packet, and `categories` say what a selective one is about.
        """
        found, topics = self._findings.for_agent(FindingFilter(paths, tier)), [each.lower() for each in categories]
        if review:
            packets = {role: self._packet(found, each, depth, topics) for role, each in ROLES.items()}
            self._count_sent(packets.values())
            return packets
        if id := fix or finding:
            named = with_id(found, id, "it may have been fixed")
            packet = self._for_fixing(named) if fix else {"finding": named.model_dump()}
        else:
            packet = self._packet(found, (fidelity or "minimal").lower(), depth, topics)
        self._count_sent([packet := trim(packet)])
        return packet

    def _packet(self, found: list[Finding], fidelity: str, depth: str, categories: list[str]) -> Packet:
        builders: dict[str, Callable[[], Packet]] = {
            "full": lambda: self._full(found),
            "minimal": lambda: _minimal(found),
            "selective": lambda: self._selective(found, categories),
            "filtered": lambda: _filtered(found, depth),
            "metadata": lambda: _metadata(found),
        }
        if fidelity not in builders or depth not in _CHECK_COUNTS:
            raise CtxError(f"The fidelity is one of {', '.join(builders)}, and the depth {' or '.join(_CHECK_COUNTS)}.")
        return {"fidelity": fidelity, "depth": depth} | builders[fidelity]()

    def _for_fixing(self, finding: Finding) -> Packet:
        """Returns one finding with only its code, its rules and its history."""
        context, first = self._service.context, max(1, finding.line - _CODE_LINES)
        lines = split_lines(saved_text(context.layout, finding.file) or "")
        near = range(first - 1, min(len(lines), finding.line + _CODE_LINES))
        code = self._service.inspector.redacted("\n".join(lines[number][:300] for number in near))
        why = explanation_json(self._lines.explain(Target(finding.file, near)), self._intents) if near else {}
        return {
            "finding": finding_json(finding),
            "code": {"start": first, "text": code},
            "constraints": list(map(constraint_json, context.constraints.governing(finding.file))),
            "decisions": why.get("decisions", []),
            "history": why.get("intents", [])[:3],
        }

    def _full(self, found: list[Finding]) -> Packet:
        overview = self._overview.of_project(found) | self._overview.of_editors(self._service.publisher)
        return overview | _counts(found) | {"findings": [each.model_dump() for each in found]}

    def _selective(self, found: list[Finding], categories: list[str]) -> Packet:
        """Without categories, this selects the new findings and those graded critical or high."""
        if categories:
            wanted = [each for each in found if each.category.lower() in categories]
        else:
            wanted = [each for each in found if each.is_new or grade(each) in GRADES[:2]]
        rules = rules_for(self._service.context.constraints, {each.file for each in wanted}) if wanted else []
        packet = {
            "constraints": [constraint_json(each) for _, each in rules],
            "findings": list(map(finding_json, wanted)),
        }
        # This keeps a misspelt category from being read as "nothing is wrong".
        present = sorted({each.category.lower() for each in found})
        return packet | ({"categories_with_findings": present} if {*categories} - {*present} else {})

    def _count_sent(self, packets: Iterable[Packet]) -> None:
        """Counts packets for `ctx stats`. An item is redundant if it was already sent within the hour."""
        if not self._service.context.layout.writable:
            return
        sent, counts = self._memory.sent(_MEMORY_KEY, time.time() - RECENT_SECONDS), Counter[str]()
        fresh: dict[str, str] = {}
        for packet in packets:
            counts.update(handoff_calls=1, handoff_bytes=len(encode(compact(packet))))
            for item in (each for value in packet.values() for each in (value if isinstance(value, list) else [value])):
                key = digest(text := compact(item))
                counts["handoff_repeated" if key in sent or key in fresh else "handoff_unique"] += len(encode(text))
                fresh[key] = ""
            for batch in packet.get("batches", []):
                counts.update(handoff_findings=batch["count"], handoff_checks=batch["count"] * len(batch["checks"]))
            counts["handoff_findings"] += packet.get("skipped", 0)
        self._memory.record_sent(_MEMORY_KEY, fresh)
        self._service.habits.note(counts, Counter())


def _counts(found: list[Finding]) -> Packet:
    grades = Counter(map(grade, found))
    return {"total": len(found), "by_severity": {name: grades[name] for name in GRADES}}


def _minimal(found: list[Finding]) -> Packet:
    return _counts(found) | {"by_category": dict(Counter(each.category for each in found).most_common())}


def _filtered(found: list[Finding], depth: str) -> Packet:
    by_grade = {name: [each for each in found if grade(each) == name] for name in GRADES}
    batches = [
        {"severity": name, "checks": list(_CHECKS[:checks]), "count": len(batch), "ids": _ids_by_rule(batch)}
        for name, checks in _CHECK_COUNTS[depth].items()
        if (batch := by_grade[name])
    ]
    return {"batches": batches, "skipped": len(by_grade["low"])}


def _metadata(found: list[Finding]) -> Packet:
    return _counts(found) | {
        "files": len({each.file for each in found}),
        "new": sum(each.is_new for each in found),
        "categories": len({each.category for each in found}),
        "ids": [each.id for each in found if grade(each) in GRADES[:2]],
    }


def _ids_by_rule(findings: Iterable[Finding]) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for finding in findings:
        ids[one_line(finding.code, 60)].append(finding.id)
    return dict(ids)


def handoff_metrics(counts: Mapping[str, int]) -> dict[str, float | None]:
    def ratio(part: str, whole: str) -> float | None:
        return round(counts.get(part, 0) / counts[whole], 3) if counts.get(whole) else None

    return {
        "context_bytes": counts.get("handoff_bytes", 0),
        "agent_calls": counts.get("handoff_calls", 0),
        "redundancy_ratio": ratio("handoff_repeated", "handoff_unique"),
        "grounding_efficiency": ratio("handoff_findings", "handoff_checks"),
    }
