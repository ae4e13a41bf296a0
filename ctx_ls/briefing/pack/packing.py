"""The prompt for a task. What is the same for every task comes first, so that a model's cache can keep it."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ctx_ls.base.environment import is_switched_on, number_in
from ctx_ls.base.errors import Notices
from ctx_ls.base.text import printable
from ctx_ls.briefing.budget import Item, Section, compose, tokens_in
from ctx_ls.briefing.lock.sections import ContextLock
from ctx_ls.briefing.memory import ConversationMemory
from ctx_ls.briefing.pack.chunks import Chunk, without_licence
from ctx_ls.briefing.pack.ranking import LISTED, FileRanker, Ranked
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
    """The most of the budget that each section may take. Code gets all that is left."""
    spread: float
    """How quickly further chunks of one file lose worth: a plan wants many files, an edit all of a few."""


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
_MAX_MISFITS, _WORTH_SHOWING = 15, 0.03


class Part(NamedTuple):
    name: str
    text: str
    is_stable: bool = False


@dataclass
class Pack:
    preset: str
    budget: int
    files: list[Ranked]
    redact: Callable[[str], str]
    parts: list[Part] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)
    omitted: dict[str, int] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts)

    @property
    def room(self) -> int:
        return self.budget - tokens_in(self.text) - 2 * bool(self.parts)

    def add(self, name: str, section: Section, share: float, *, is_stable: bool = False) -> None:
        section.notes = [Item(self.redact(note.text)) for note in section.notes]
        text, notes = compose([section], min(self.room, int(share * self.budget)), 10 * self.budget)
        self.parts += [Part(name, text, is_stable)] if text else []
        if left := len(section.notes) - len(notes):
            self.omitted[name] = left

    def as_json(self) -> dict[str, Any]:
        mark = {"cache_control": {"type": "ephemeral"}}
        return {
            "files": [{"path": each.path, "score": round(each.score, 4)} for each in self.files[: 2 * LISTED]],
            "chunks": [{"path": each.path, "start": each.start, "end": each.end} for each in self.chunks],
            "text": self.text,
            "tokens": tokens_in(self.text),
            "max_tokens": self.budget,
            "preset": self.preset,
            "sections": [
                {"name": part.name, "text": part.text, "tokens": tokens_in(part.text)}
                | (mark if part.is_stable else {})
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

    def pack(
        self,
        task: str,
        preset: str = "normal",
        tokens: int | None = None,
        report: Callable[[int, int], None] = lambda done, total: None,
    ) -> Pack:
        profile, chosen = profile_of(self._scan, self._notice, report), PRESETS[preset]
        packed = Pack(
            preset,
            tokens or int(number_in("MAX_CONTEXT_TOKENS") or chosen.tokens),
            self._ranker.rank(task, profile.files),
            self._scan.policy.redact,
        )
        best, shares = [each.path for each in packed.files[:3]], chosen.shares
        lines = summary_lines(self._lock.current_facts(profile))
        packed.add("overview", Section("# Project", list(map(Item, lines))), shares["overview"], is_stable=True)

        rules = sorted(self._constraints.active(), key=lambda each: not (each.forbid or each.freeze))
        all_fit = tokens_in("\n".join(map(constraint_line, rules[:200]))) + 40 <= shares["constraints"] * packed.budget
        rules = rules if all_fit else sorted(rules, key=lambda each: not any(map(each.binds, best)))
        notes = [Item(constraint_line(each)) for each in rules]
        if any(not fault.is_doubt for fault in self._constraints.rulebook.faults):
            self._notice(FAULTY_RULES)
            notes.insert(0, Item(FAULTY_RULES))
        packed.add(
            "constraints",
            Section("# Constraints", notes, "see `ctx constraints`"),
            shares["constraints"],
            is_stable=all_fit,
        )

        notes = [Item(decision_line(each)) for each in self._decisions.bearing_on(task, best)]
        packed.add("decisions", Section("# Decisions", notes, "see `ctx decisions`"), shares["decisions"])
        recalled = self._revival.retrieve(task, best[:1], 3)
        notes = [
            Item(f"- {intent_line(each.intent)} Outcome: {each.intent.outcome}.")
            for each in recalled
            if {*each.files} & {*best}
        ]
        packed.add("history", Section(f"# Earlier work. {AS_DATA}", notes), shares["history"])
        packed.add("memory", Section("# Just now", list(map(Item, self._just_now()))), shares["memory"])
        retired = {each.path: f" ({each.status})" for each in self._decisions.find() if each.is_retired}
        notes = [Item(f"- {plain(each.path, 200)}{retired.get(each.path, '')}") for each in packed.files[:LISTED]]
        packed.add("files", Section("# Likely files, the best first", notes), max(_FILES_SHARE, 60 / packed.budget))
        packed.chunks = best_chunks(self._scan, packed.files, packed.room - tokens_in("# Code\n\n"), chosen.spread)
        if packed.chunks:
            packed.parts.append(Part("code", "\n\n".join(["# Code", *map(_shown, packed.chunks)])))
        return packed

    def _just_now(self) -> Iterator[str]:
        if not is_switched_on("SESSION_CONTEXT_ENABLED"):
            return
        for editor in (editor for editor in self._editors.states() if editor.active):
            where = f", at line {editor.selection.line}" if editor.selection else ""
            yield f"- The person has {plain(editor.active or '', 200)} open{where}."
        yield from (
            f"- {quoted(each.name, 160)} failed: {quoted(each.detail, 300)}"
            for each in self._memory.open_failures(None)[:2]
        )
        recent = self._memory.last_hour()
        recent["recent_commands"] = [each["command"] for each in recent["recent_commands"] if "error" not in each]
        for name, items in recent.items():
            if items:
                yield f"- {name.replace('_', ' ').capitalize()}: {plain(', '.join([*dict.fromkeys(items)][:8]), 300)}"


def best_chunks(
    scan: Scan, files: Sequence[Ranked], room: int, spread: float, shown: Callable[[Chunk], str] | None = None
) -> list[Chunk]:
    """Redacted, and in the order of their files and lines. As `shown`, they take at most `room` tokens."""
    worth = [
        (math.sqrt(file.score) * (score + 0.02) / (1 + place) ** spread, number, without_licence(chunk))
        for number, file in enumerate(files[:LISTED])
        for place, (score, chunk) in enumerate(sorted(file.chunks, key=lambda pair: -pair[0]))
    ]
    worth.sort(key=lambda each: -each[0])
    policy, taken, lines = scan.policy, list[tuple[int, Chunk]](), dict[str, list[str]]()
    for tried, (value, number, chunk) in enumerate(worth):
        if tried - len(taken) > _MAX_MISFITS or value < _WORTH_SHOWING * worth[0][0]:
            break
        if chunk.path not in lines:
            lines[chunk.path] = scan.redacted_lines(chunk.path, policy)
        part = lines[chunk.path][chunk.start - 1 : chunk.end]
        while part:
            piece = chunk._replace(end=chunk.start + len(part) - 1, text="\n".join(part))
            if (cost := tokens_in((shown or _shown)(piece)) + 2) <= room:
                taken.append((number, piece))
                room -= cost
                break
            # The best chunk is worth having in part.
            part = [] if taken else part[: min(len(part) - 1, len(part) * room // cost)]
    return [chunk for _, chunk in sorted(taken)]


def _shown(chunk: Chunk) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", chunk.text)), default=0))
    return f"{plain(chunk.path, 300)}:{chunk.start}-{chunk.end}\n{fence}\n{printable(chunk.text)}\n{fence}"
