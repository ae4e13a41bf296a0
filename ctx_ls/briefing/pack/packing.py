"""Assembles a pack. Sections that are the same for every task come first, so that a model can cache them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ctx_ls.base.environment import is_switched_on, number_in
from ctx_ls.base.errors import Notices
from ctx_ls.base.markdown import fence_for
from ctx_ls.base.progress import Advance, unreported
from ctx_ls.base.text import printable
from ctx_ls.briefing.budget import Item, Section, compose, tokens_in
from ctx_ls.briefing.lock.sections import ContextLock
from ctx_ls.briefing.memory import ConversationMemory
from ctx_ls.briefing.pack.chunks import Chunk, without_licence
from ctx_ls.briefing.pack.ranking import LISTED, FileRanker, RankedFile
from ctx_ls.briefing.revival.revival import Revival
from ctx_ls.briefing.wording import (
    AS_DATA,
    FAULTY_RULES,
    constraint_line,
    decision_line,
    intent_line,
    plain,
    quoted,
    summary_lines,
)
from ctx_ls.findings.live_context import Editors
from ctx_ls.knowledge.constraints import Constraints
from ctx_ls.knowledge.scan.profile import profile_of
from ctx_ls.knowledge.scan.scan import Scan
from ctx_ls.queries.decisions import DecisionQueries


class Preset(NamedTuple):
    tokens: int
    shares: dict[str, float]
    """The largest share of the budget that each section may take. Code gets what is left."""
    spread: float
    """The penalty for more chunks of one file. A plan needs many files, and an edit needs all of a few."""


PRESETS = {
    "planning": Preset(
        3000, {"overview": 0.2, "constraints": 0.2, "decisions": 0.15, "history": 0.1, "memory": 0.04}, 1.0
    ),
    "execution": Preset(
        3000, {"overview": 0.05, "constraints": 0.2, "decisions": 0.08, "history": 0.06, "memory": 0.1}, 0.1
    ),
    "normal": Preset(
        3500, {"overview": 0.1, "constraints": 0.2, "decisions": 0.1, "history": 0.08, "memory": 0.08}, 0.3
    ),
}
_FILES_SHARE = 0.08
_MAX_SKIPPED, _WORTH_SHOWING = 15, 0.03


class PackSection(NamedTuple):
    name: str
    text: str
    is_stable: bool = False


@dataclass
class Pack:
    preset: str
    budget: int
    files: list[RankedFile]
    redact: Callable[[str], str]
    parts: list[PackSection] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)
    omitted: dict[str, int] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts)

    @property
    def room(self) -> int:
        return self.budget - tokens_in(self.text) - 2 * bool(self.parts)

    def add(self, name: str, title: str, lines: Iterable[str], more: str = "", *, is_stable: bool = False) -> None:
        """Adds as many of the lines as fit the section's share of the budget."""
        share = max(_FILES_SHARE, 60 / self.budget) if name == "files" else PRESETS[self.preset].shares[name]
        items = [Item(self.redact(line)) for line in lines]
        text, kept = compose([Section(title, items, more)], min(self.room, int(share * self.budget)), 10 * self.budget)
        if text:
            self.parts.append(PackSection(name, text, is_stable))
        if left := len(items) - len(kept):
            self.omitted[name] = left

    def as_json(self) -> dict[str, Any]:
        cacheable = {"cache_control": {"type": "ephemeral"}}
        return {
            "files": [{"path": each.path, "score": round(each.score, 4)} for each in self.files[: 2 * LISTED]],
            "chunks": [{"path": each.path, "start": each.start, "end": each.end} for each in self.chunks],
            "text": self.text,
            "tokens": tokens_in(self.text),
            "max_tokens": self.budget,
            "preset": self.preset,
            "sections": [
                {"name": part.name, "text": part.text, "tokens": tokens_in(part.text)}
                | (cacheable if part.is_stable else {})
                for part in self.parts
            ],
            "omitted": self.omitted,
        }


@dataclass(eq=False)
class Packer:
    _scan: Scan
    _ranker: FileRanker
    _lock: ContextLock
    _constraints: Constraints
    _decisions: DecisionQueries
    _revival: Revival
    _editors: Editors
    _memory: ConversationMemory
    _notice: Notices

    def pack(self, task: str, preset: str = "normal", tokens: int | None = None, report: Advance = unreported) -> Pack:
        profile, settings = profile_of(self._scan, self._notice, report), PRESETS[preset]
        budget = tokens or int(number_in("MAX_CONTEXT_TOKENS") or settings.tokens)
        packed = Pack(preset, budget, self._ranker.rank(task, profile.files), self._scan.policy.redact)
        best = [each.path for each in packed.files[:3]]
        packed.add("overview", "# Project", summary_lines(self._lock.current_facts(profile)), is_stable=True)

        rules = sorted(self._constraints.active(), key=lambda each: not each.is_enforced)
        needed = tokens_in("\n".join(map(constraint_line, rules[:200]))) + 40
        all_fit = needed <= settings.shares["constraints"] * budget
        rules = rules if all_fit else sorted(rules, key=lambda each: not any(map(each.binds, best)))
        lines = list(map(constraint_line, rules))
        if any(not fault.is_warning for fault in self._constraints.rulebook.faults):
            self._notice(FAULTY_RULES)
            lines.insert(0, FAULTY_RULES)
        packed.add("constraints", "# Constraints", lines, "see `ctx constraints`", is_stable=all_fit)

        decisions = self._decisions.relevant_to(task, best)
        packed.add("decisions", "# Decisions", map(decision_line, decisions), "see `ctx decisions`")
        earlier = [each.intent for each in self._revival.retrieve(task, best[:1], 3) if {*each.files} & {*best}]
        lines = [f"- {intent_line(each)} Outcome: {each.outcome}." for each in earlier]
        packed.add("history", f"# Earlier work. {AS_DATA}", lines)
        packed.add("memory", "# Just now", self._just_now())
        retired = {each.path: f" ({each.status})" for each in self._decisions.find() if each.is_retired}
        lines = [f"- {plain(each.path, 200)}{retired.get(each.path, '')}" for each in packed.files[:LISTED]]
        packed.add("files", "# Likely files, the best first", lines)
        packed.chunks = best_chunks(self._scan, packed.files, packed.room - tokens_in("# Code\n\n"), settings.spread)
        if packed.chunks:
            packed.parts.append(PackSection("code", "\n\n".join(["# Code", *map(_fenced, packed.chunks)])))
        return packed

    def _just_now(self) -> Iterator[str]:
        if not is_switched_on("SESSION_CONTEXT_ENABLED"):
            return
        for editor in (editor for editor in self._editors.states() if editor.active):
            where = f", at line {editor.selection.line}" if editor.selection else ""
            yield f"- The person has {plain(editor.active or '', 200)} open{where}."
        for each in self._memory.open_failures(None)[:2]:
            yield f"- {quoted(each.name, 160)} failed: {quoted(each.detail, 300)}"
        recent = self._memory.last_hour()
        recent["recent_commands"] = [each["command"] for each in recent["recent_commands"] if "error" not in each]
        for name, items in recent.items():
            if items:
                yield f"- {name.replace('_', ' ').capitalize()}: {plain(', '.join([*dict.fromkeys(items)][:8]), 300)}"


def _fenced(chunk: Chunk) -> str:
    fence = fence_for(chunk.text)
    return f"{plain(chunk.path, 300)}:{chunk.start}-{chunk.end}\n{fence}\n{printable(chunk.text)}\n{fence}"


def best_chunks(
    scan: Scan, files: Sequence[RankedFile], room: int, spread: float, render: Callable[[Chunk], str] = _fenced
) -> list[Chunk]:
    """Returns redacted chunks in file and line order, which take at most `room` tokens once rendered."""
    worth = [
        (math.sqrt(file.score) * (score + 0.02) / (1 + rank) ** spread, number, without_licence(chunk))
        for number, file in enumerate(files[:LISTED])
        for rank, (score, chunk) in enumerate(sorted(file.chunks, key=lambda pair: -pair[0]))
    ]
    worth.sort(key=lambda each: -each[0])
    policy, taken, lines = scan.policy, list[tuple[int, Chunk]](), dict[str, list[str]]()
    for tried, (value, number, chunk) in enumerate(worth):
        if tried - len(taken) > _MAX_SKIPPED or value < _WORTH_SHOWING * worth[0][0]:
            break
        if chunk.path not in lines:
            lines[chunk.path] = scan.redacted_lines(chunk.path, policy)
        part = lines[chunk.path][chunk.start - 1 : chunk.end]
        while part:
            piece = chunk._replace(end=chunk.start + len(part) - 1, text="\n".join(part))
            if (cost := tokens_in(render(piece)) + 2) <= room:
                taken.append((number, piece))
                room -= cost
                break
            # Only the best chunk is shortened to fit.
            part = [] if taken else part[: min(len(part) - 1, len(part) * room // cost)]
    return [chunk for _, chunk in sorted(taken)]
