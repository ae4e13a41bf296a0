"""Turns one log's events into records: which turn each edit belongs to, and what explains that turn."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctx_ls.agents.common.log_events import (
    Change,
    Event,
    Excerpt,
    Narration,
    NewConversation,
    Offer,
    OutcomeEvidence,
    Prompt,
    Proposal,
    Reply,
    Unprompted,
)
from ctx_ls.agents.common.prompts import content_words, dependence, without_preamble
from ctx_ls.agents.common.shell.results import verdict_in
from ctx_ls.base.text import digest
from ctx_ls.history.attribution.fingerprint import changed_region
from ctx_ls.history.capture.progress import Timeline
from ctx_ls.history.capture.recorder import Recorder, RepositoryFolders
from ctx_ls.history.capture.summaries import plan_step, reason_from
from ctx_ls.history.capture.whole_lines import HadLines, WholeLines
from ctx_ls.store.records import EditRecord, Record

_SEQUEL_SECONDS = 6 * 3600
_OPENER = 40
_LONG_REPLY = 300
"""A shorter message before a turn's last is only talk about the next step."""


@dataclass
class _Turn:
    id: str
    prompt: Prompt
    request: "_Turn | None"
    """The earlier turn whose request this one continues."""
    recorded: bool = False


def turn_at(timeline: Timeline, time: float) -> str | None:
    begun = (entry for entry in timeline if entry[0] <= time)
    return max(begun, key=lambda entry: entry[0], default=(0, ""))[1] or None


@dataclass(eq=False)
class Conversation:
    """Reads a log's new events. `_earlier_turn` finds the stored intent for a moment before those events."""

    _agent: str
    _recorder: Recorder
    _folders: RepositoryFolders
    _since: float
    _timeline: Timeline = field(default_factory=list)
    _earlier_turn: Callable[[float], str | None] = lambda moment: None
    _is_stored: Callable[[str], bool] = lambda intent: False
    _has_edits: Callable[[str], bool] = lambda intent: False
    _had_lines: HadLines = lambda path, time, text: False

    def __post_init__(self) -> None:
        self._whole_lines = WholeLines(self._had_lines)
        self.records: list[Record] = []
        self.worktrees: dict[str, Path] = {}
        self._turns: dict[str, _Turn] = {}
        self._open: list[_Turn] = []
        """The turn under way, and prompts queued during it."""
        self._last_request: _Turn | None = None
        self._reply: Reply | None = None
        self._last_text: Reply | None = None
        self._announcement: Reply | None = None
        """What the agent said before its first edit. It is the reason if the turn is cut short."""
        self._narration = Narration("")
        self._unprompted: list[int] = []
        self._evidence: OutcomeEvidence | None = None
        self._proposal: Proposal | None = None
        self._is_unprompted = False
        self.placed: list[tuple[str, Change]] = []
        """Each change whose turn is known, or is known to have no prompt, with its path. Its text is left out."""

    def read(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case Prompt(approves=True):
                    self._approval(event)
                case Prompt():
                    self._prompt(replace(event, text=without_preamble(event.text)))
                case Proposal():
                    # Its turn is replayed with it, so that a reply on the same line goes to that turn again.
                    turn_lines = [at for each in self._open for at in each.prompt.at]
                    self._proposal = Proposal(event.plan, [*event.at, *turn_lines])
                case Change():
                    self._change(event)
                case Excerpt():
                    if found := self._folders.locate(event.path, event.cwd):
                        self._whole_lines.saw(found[1], event.text)
                case Reply():
                    self._reply = event
                    if not (event.text or self._open) and self._timeline and not self._timeline[-1][1]:
                        # Other work has begun, so a later "yes" no longer answers the last request.
                        self._last_request = None
                    self._last_text = event if event.text else self._last_text
                    self._keep_words(event.text if len(event.text) >= _LONG_REPLY else "", event.time)
                case Offer():
                    self._keep_words(event.text, event.time)
                case Narration():
                    self._narration = event if event.text.strip() else self._narration
                case OutcomeEvidence():
                    self._evidence = event
                case Unprompted():
                    self._no_prompt(event)
                case NewConversation():
                    self._close()
                    self._open, self._last_request, self._turns = [], None, {}
                    self._timeline.clear()
                    self._proposal, self._whole_lines = None, WholeLines(self._had_lines)
        self._close()

    def replay_offsets(self) -> list[int]:
        """Returns the offsets of the log lines that the next reading must replay."""
        turns = [*self._open, self._last_request, *(turn.request for turn in self._open)]
        proposed = self._proposal.at if self._proposal else []
        prompted = [at for turn in turns if turn for at in turn.prompt.at]
        return prompted + self._unprompted + proposed + self._narration.at

    def keep(self, id: str) -> bool:
        """Records a turn of this reading, if consent covers it."""
        turn = self._turns.get(id)
        if turn is None or turn.prompt.time < self._since:
            return False
        if not turn.recorded:
            turn.recorded = True
            asked = turn.request
            earlier = (asked.id, asked.prompt) if asked and asked.prompt.time >= self._since else None
            self.records.append(self._recorder.intent(id, self._agent, turn.prompt, earlier))
            self.records += filter(None, [self._recorder.reply(id, turn.prompt.plan or "", turn.prompt.time)])
        return True

    def _keep_words(self, text: str, time: float) -> None:
        """Keeps an agent's words with the latest of the open turns that is recorded."""
        recorded = (turn.id for turn in reversed(self._open) if turn.recorded or self._is_stored(turn.id))
        if text and (intent := next(recorded, None)):
            self.records += filter(None, [self._recorder.reply(intent, text, time)])

    def _no_prompt(self, event: Unprompted) -> None:
        self._close()
        self._open, self._unprompted, self._is_unprompted, self._narration = [], event.at, True, Narration("")
        if event.time is not None and (event.time, "") not in self._timeline:
            self._timeline.append((event.time, ""))

    def _approval(self, button: Prompt) -> None:
        """The request is the plan that the button brings, or else the one proposed, or else what was asked before."""
        is_whole_plan = "\n" in (button.plan or "")
        if self._proposal and not is_whole_plan:
            self._prompt(replace(button, text="", plan=self._proposal.plan, at=[*self._proposal.at, *button.at]))
        elif self._last_request and not button.plan:
            self._prompt(replace(button, text="", steers=True))
        elif button.plan or button.text:
            self._prompt(button)
        else:
            self._no_prompt(Unprompted(button.at, button.time))

    def _prompt(self, prompt: Prompt) -> None:
        if prompt.queued and any(turn.prompt.text == prompt.text for turn in self._open):
            return
        request = self._last_request if self._continues_request(prompt) else None
        turn = _Turn(digest("intent", self._agent, prompt.key), prompt, request)
        self._turns[turn.id] = turn
        if prompt.queued and self._open:
            self._open.append(turn)
        else:
            self._evidence = verdict_in(prompt.text, prompt.time) or self._evidence
            self._close()
            self._open, self._unprompted, self._narration = [turn], [], Narration("")
            self._last_request = request or turn
            if (prompt.time, turn.id) not in self._timeline:
                self._timeline.append((prompt.time, turn.id))
        # A turn in another folder is recorded only if it changes a file here.
        if self._folders.holds(prompt.cwd, prompt.time):
            self.keep(turn.id)

    def _continues_request(self, prompt: Prompt) -> bool:
        """A quoted request gets published, so a sequel may only follow a turn that changed files."""
        kind = None if prompt.plan else "answer" if prompt.steers else dependence(prompt.text)
        recent = (turn.id for turn in self._open if prompt.time - turn.prompt.time < _SEQUEL_SECONDS)
        return kind == "answer" or (kind == "sequel" and any(map(self._changed_files, recent)))

    def _changed_files(self, intent: str) -> bool:
        return intent in self.worktrees or self._has_edits(intent)

    def _change(self, change: Change) -> None:
        found = self._folders.locate(change.path, change.cwd, change.time)
        if found is None:
            return
        change = self._whole_lines.complete(change, *found)
        if change.asked_at is None:
            intent = self._open[0].id if self._open else None
        else:
            intent = turn_at(self._timeline, change.asked_at)
        if self._open and intent == self._open[0].id:
            intent = self._best_fit(change).id
        if intent is None or not self.keep(intent):
            intent = None if change.asked_at is None else self._earlier_turn(change.asked_at)
        self._proposal = None
        if intent or (self._is_unprompted and not self._open and change.asked_at is None):
            self.placed.append((found[1], replace(change, parts=[])))
        if intent:
            edit = self._recorder.edit(intent, self._agent, change, found[1])
            self.records += [edit, *filter(None, self._remarks(edit, change))]
            self.worktrees[intent] = found[0]
            if self._open and intent == self._open[0].id:
                self._announcement = self._announcement or self._last_text

    def _remarks(self, edit: EditRecord, change: Change) -> Iterator[Record | None]:
        yield self._recorder.remark("narration", edit.intent, edit, self._narration.text)
        turn = self._turns.get(edit.intent)
        planned = turn and (turn.request or turn)
        if planned and planned.prompt.plan and (planned.recorded or self._is_stored(planned.id)):
            written = "\n".join(line for part in change.parts for line in changed_region(*part)[1])
            yield self._recorder.remark("step", planned.id, edit, plan_step(planned.prompt.plan, edit.path, written))

    def _best_fit(self, change: Change) -> _Turn:
        """Returns the open turn whose prompt shares most words with the change."""
        if len(self._open) == 1:
            return self._open[0]
        words = content_words(Path(change.path).name)
        for old, new in (changed_region(*part) for part in change.parts):
            words |= content_words("\n".join({*new} - {*old})) - content_words("\n".join({*old} - {*new}))
        return max(self._open, key=lambda turn: len(words & content_words(turn.prompt.plan or turn.prompt.text)))

    def _close(self) -> None:
        evidence, self._evidence = self._evidence, None
        for turn in self._open if evidence else []:
            if evidence and (self._changed_files(turn.id) or (evidence.reason == "rejected" and turn.recorded)):
                self.records.append(self._recorder.outcome(turn.id, evidence))
        reply = self._reply if self._reply and self._reply.text else self._announcement
        self._reply = self._last_text = self._announcement = None
        # A short closing message is kept too, unless its reason already says all of it.
        if reply and len(reason_from(reply.text)) + _OPENER < len(reply.text) < _LONG_REPLY:
            self._keep_words(reply.text, reply.time)
        if reply:
            recorded = [turn.id for turn in self._open if turn.recorded or self._is_stored(turn.id)]
            self.records += filter(None, (self._recorder.reason(id, reply.text, reply.time) for id in recorded))
