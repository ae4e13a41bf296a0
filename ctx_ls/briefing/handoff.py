"""Packets for other agents: each gets only what its role needs, and fetches the rest by id."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest, encode, one_line, read_text, split_lines
from ctx_ls.briefing import answers
from ctx_ls.briefing.budget import compact
from ctx_ls.briefing.overview import RECENT_SECONDS, current_findings
from ctx_ls.briefing.sources import Sources
from ctx_ls.findings.model import Finding, with_id
from ctx_ls.store.layout import is_within

Packet = dict[str, Any]
ROLES = {
    "analyser": "full",
    "strategist": "minimal",
    "reviewer": "selective",
    "verifier": "filtered",
    "synthesiser": "metadata",
}
GRADES = ("critical", "high", "medium", "low")
# Who checks the findings of each grade. Low ones are not worth a check.
_CHECKS = {
    "standard": {"critical": 2, "high": 2, "medium": 1},
    "deep": {"critical": 4, "high": 2, "medium": 1},
}
_CHECKERS = ("evidence", "proportion", "alternatives", "confidence")
_CODE_LINES = 8
_LEDGER = "hand-offs"


def grade(finding: Finding) -> str:
    if finding.blocking or finding.category == "security":
        return "critical"
    return {"error": "high", "warning": "medium"}.get(finding.severity, "low")


class Handoffs:
    def __init__(
        self, project: Sources, paths: Sequence[str] = (), categories: Sequence[str] = (), tier: str | None = None
    ) -> None:
        """`paths` and `tier` limit every packet; `categories` are what a selective one is about."""
        self._project = project
        self._categories = [each.lower() for each in categories]
        found = [each for each in current_findings(project) if tier in (None, "all", each.tier)]
        for path in paths:
            answers.require_known(project, path)
        self._findings = [each for each in found if is_within(each.file, paths or ["."])]

    def packet(self, fidelity: str, depth: str = "standard") -> Packet:
        builders: dict[str, Callable[[str], Packet]] = {
            "full": self._full,
            "minimal": self._minimal,
            "selective": self._selective,
            "filtered": self._filtered,
            "metadata": self._metadata,
        }
        if (fidelity := fidelity.lower()) not in builders or depth not in _CHECKS:
            raise CtxError(f"The fidelity is one of {', '.join(builders)}, and the depth {' or '.join(_CHECKS)}.")
        return {"fidelity": fidelity, "depth": depth} | builders[fidelity](depth)

    def review(self, depth: str) -> Packet:
        return {role: self.packet(fidelity, depth) for role, fidelity in ROLES.items()}

    def finding(self, id: str) -> Packet:
        return {"finding": self._named(id).model_dump()}

    def fix(self, id: str) -> Packet:
        """One finding, with only its code, its rules and its history."""
        project, finding = self._project, self._named(id)
        first = max(1, finding.line - _CODE_LINES)
        try:
            lines = split_lines(read_text(project.layout.inside(finding.file), finding.file))
        except CtxError:
            lines = []
        last = min(len(lines), finding.line + _CODE_LINES)
        code = project.findings.inspector.redacted("\n".join(line[:300] for line in lines[first - 1 : last]))
        why = answers.intent_for_file(project, finding.file, first, last) if lines else {}
        return {
            "finding": answers.concise(finding),
            "code": {"start": first, "text": code},
            "constraints": [answers.rule(each) for each in project.constraints.governing(finding.file)],
            "decisions": why.get("decisions", []),
            "history": why.get("intents", [])[:3],
        }

    def _named(self, id: str) -> Finding:
        return with_id(self._findings, id, "it may have been fixed")

    def _counts(self) -> Packet:
        grades = Counter(map(grade, self._findings))
        return {"total": len(self._findings), "by_severity": {name: grades[name] for name in GRADES}}

    def _full(self, depth: str) -> Packet:
        project = answers.project_context(self._project, self._findings) | answers.editor_context(self._project)
        return project | self._counts() | {"findings": [each.model_dump() for each in self._findings]}

    def _minimal(self, depth: str) -> Packet:
        return self._counts() | {"by_category": dict(Counter(each.category for each in self._findings).most_common())}

    def _selective(self, depth: str) -> Packet:
        """Without categories, it is about the work in progress and whatever is grave."""
        if self._categories:
            wanted = [each for each in self._findings if each.category.lower() in self._categories]
        else:
            wanted = [each for each in self._findings if each.is_new or grade(each) in GRADES[:2]]
        files = {each.file for each in wanted}
        rules = [each for _, each in self._project.constraints.rulebook.entries if any(map(each.binds, files))]
        packet = {"constraints": list(map(answers.rule, rules)), "findings": list(map(answers.concise, wanted))}
        # So that a misspelt name is not taken for a clean bill.
        present = sorted({each.category.lower() for each in self._findings})
        return packet | ({"categories_with_findings": present} if {*self._categories} - {*present} else {})

    def _filtered(self, depth: str) -> Packet:
        by_grade = {name: [each for each in self._findings if grade(each) == name] for name in GRADES}
        batches = [
            {"severity": name, "checks": list(_CHECKERS[:checks]), "count": len(found), "ids": _ids_by_rule(found)}
            for name, checks in _CHECKS[depth].items()
            if (found := by_grade[name])
        ]
        return {"batches": batches, "skipped": len(by_grade["low"])}

    def _metadata(self, depth: str) -> Packet:
        scope = {
            "files": len({each.file for each in self._findings}),
            "new": sum(each.is_new for each in self._findings),
            "categories": len({each.category for each in self._findings}),
        }
        return self._counts() | scope | {"ids": [each.id for each in self._findings if grade(each) in GRADES[:2]]}


def _ids_by_rule(findings: Iterable[Finding]) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for finding in findings:
        ids[one_line(finding.code, 60)].append(finding.id)
    return dict(ids)


def note_sent(project: Sources, packets: Iterable[Packet]) -> None:
    """For `ctx stats`. An item is redundant if the very same was handed over within the hour."""
    if not project.layout.writable:
        return
    sent, counts = project.memory.said(_LEDGER, time.time() - RECENT_SECONDS), Counter[str]()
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
    project.memory.mark(_LEDGER, fresh)
    project.findings.habits.note(counts, Counter())


def metrics(counts: Mapping[str, int]) -> dict[str, float | None]:
    def ratio(part: str, whole: str) -> float | None:
        return round(counts.get(part, 0) / counts[whole], 3) if counts.get(whole) else None

    return {
        "context_bytes": counts.get("handoff_bytes", 0),
        "agent_calls": counts.get("handoff_calls", 0),
        "redundancy_ratio": ratio("handoff_repeated", "handoff_unique"),
        "grounding_efficiency": ratio("handoff_findings", "handoff_checks"),
    }


def hand_off(
    project: Sources,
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
    """What every door calls. A review is the five roles' packets at once."""
    handoffs = Handoffs(project, paths, categories, tier)
    if review:
        packets = handoffs.review(depth)
        note_sent(project, packets.values())
        return packets
    if fix:
        packet = handoffs.fix(fix)
    elif finding:
        packet = handoffs.finding(finding)
    else:
        packet = handoffs.packet(fidelity or "minimal", depth)
    packet = trim(packet)
    note_sent(project, [packet])
    return packet
