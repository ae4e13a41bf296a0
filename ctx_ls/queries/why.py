"""Answers "why is this line here?": joins a line's intent with its commits, and leads with the best summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, get_args

from ctx_ls.history.attribution.blame import Blame, Origin
from ctx_ls.history.commits.details import CommitDetails, CommitReader
from ctx_ls.history.commits.origin_walk import LineOrigin
from ctx_ls.history.commits.origins import NOT_WALKED, CommittedFile
from ctx_ls.history.wording import words_of
from ctx_ls.queries.file_history import FileHistory, caveat_of, runs_of
from ctx_ls.queries.passages import passages_of
from ctx_ls.queries.summary import EditTalk, Subject, Summary, summary_of_commits, summary_of_edit, summary_of_note
from ctx_ls.store.hunks import Evidence
from ctx_ls.store.index import Index
from ctx_ls.store.rows import Intent, RemarkKind

_PARAGRAPH_LINES = 30
_MAX_HEADER_DISTANCE = 300
_TURNS_BEFORE = 4
_SHORT_TEXT = 240
_LEAST_ADDITION = -0.5


class Story(NamedTuple):
    """All that is known of why a line exists."""

    summary: Summary | None = None
    intent: Intent | None = None
    evidence: Evidence | None = None
    earlier: tuple[Intent, ...] = ()
    origin: CommitDetails | None = None
    certain: bool = True
    changes: tuple[CommitDetails, ...] = ()
    is_edited: bool = False
    """Whether the line has changed since HEAD."""
    unseen: str = ""
    detail: str = ""
    """What the commit's body, or else its pull request's title, adds to the summary."""
    reason: str = ""
    """What the agent's words add to the summary."""

    @property
    def caveat(self) -> str | None:
        return caveat_of(self.intent, self.evidence)

    @property
    def commits(self) -> tuple[CommitDetails, ...]:
        """The commits of the line's life, the oldest first."""
        return (self.origin, *reversed(self.changes)) if self.origin else ()

    @property
    def commit(self) -> CommitDetails | None:
        """The commit that the summary is from, or else the one that carried the intent's edit."""
        quoted = (each for each in self.commits if self.summary and each.sha == self.summary.source)
        return next(quoted, None) or (None if self.is_edited else next(reversed(self.commits), None))


class StoryRange(NamedTuple):
    """Consecutive lines that have the same story. They count from 1, and include both ends."""

    start: int
    end: int
    story: Story

    @property
    def size(self) -> int:
        return self.end - self.start + 1


@dataclass(eq=False)
class StoryReader:
    _index: Index
    _blame: Blame
    _commits: CommitReader

    def __post_init__(self) -> None:
        self._story = lru_cache(256)(self._compose)
        self._talk = lru_cache(64)(self._conversation)

    def ranges(
        self, history: FileHistory, committed: CommittedFile | None, lines: Sequence[int], *, quick: bool = False
    ) -> list[StoryRange]:
        """`lines` count from 0 and ascend. If `quick`, pull requests that only a merge names are not looked for."""
        if not lines:
            return []
        owners, text = history.origins_near(lines[0], lines[-1]), history.lines
        traced = [committed.origin_of(text, line) if committed else (None, False) for line in lines]
        shas = {sha for origin, _ in traced if origin for sha in (origin.commit, *origin.changes)}
        details = self._commits.details(shas, with_merges=not quick)
        generation = self._index.generation() if any(owner.intent for owner in owners) else None

        def stories() -> Iterator[Story]:
            paragraph, subject = range(0), Subject(frozenset(), words_of(history.path))
            for line, (origin, is_edited) in zip(lines, traced, strict=True):
                if line not in paragraph:
                    paragraph = _paragraph_of(text, line)
                    subject = subject._replace(near=_words_near(text, paragraph))
                commits = tuple(details[sha] for sha in (origin.commit, *origin.changes)) if origin else ()
                yield self._story(subject, owners[line - lines[0]], origin, is_edited, commits, generation)

        return [StoryRange(*run) for run in runs_of(zip(lines, stories(), strict=True))]

    def _compose(
        self,
        subject: Subject,
        owner: Origin,
        origin: LineOrigin | None,
        is_edited: bool,
        commits: tuple[CommitDetails, ...],
        generation: bytes | None,
    ) -> Story:
        """`commits` are the origin and then its changes. `generation` only makes a cached story expire."""
        talk, earlier = self._talk(owner, generation) if owner.intent else (None, ())
        intent = talk.intent if talk else None
        story = Story(None, intent, owner.evidence if intent else None, earlier, is_edited=is_edited)
        if origin:
            story = story._replace(origin=commits[0], certain=origin.certain, changes=commits[1:], unseen=origin.unseen)
        story = story._replace(summary=_summary(subject, story, talk))
        if story.summary is None:
            return story
        add = partial(_addition, subject, story.summary.text)
        commit = story.commit
        detail = commit and (add(commit.body, is_wrapped=True) or add(commit.pull_request_title))
        reason = talk and (add(talk.intent.reason or "") or add(talk.narration))
        return story._replace(detail=detail or "", reason=reason or "")

    def _conversation(self, owner: Origin, generation: bytes | None) -> tuple[EditTalk | None, tuple[Intent, ...]]:
        """Returns what was said about an edit, and the intents of the line's earlier versions."""
        intents = self._blame.intents([owner.intent or "", *owner.earlier])
        earlier, edit = tuple(filter(None, map(intents.get, owner.earlier))), owner.edit
        if not (intent := intents.get(owner.intent or "")):
            return None, earlier
        narration, step = (self._index.remark(kind, edit) if edit else None for kind in get_args(RemarkKind))
        before = self._index.before(intent, _TURNS_BEFORE)
        return EditTalk(intent, narration[0] if narration else "", step, before), earlier


def _summary(subject: Subject, story: Story, talk: EditTalk | None) -> Summary | None:
    intent = story.intent
    if intent and intent.agent == "manual" and intent.request:
        return summary_of_note(intent)
    # Where a clone's history begins, the commit may have nothing to do with the line.
    commits = story.commits[1:] if story.unseen not in ("", NOT_WALKED) else story.commits
    summary = talk and summary_of_edit(subject, talk, () if story.is_edited else commits[::-1][:3])
    if (summary := summary or summary_of_commits(subject, commits or story.commits)) is None:
        return Summary(intent.headline, "request", intent.id) if intent else None
    if summary.lead == "commit":
        is_origin = story.origin is not None and summary.source == story.origin.sha
        return summary._replace(is_guess=is_origin and not story.certain)
    return summary._replace(is_guess=summary.is_guess or (story.caveat or "").startswith("inferred"))


def _addition(subject: Subject, summary: str, text: str, *, is_wrapped: bool = False) -> str:
    """Returns a short text whole, or the best passage of a long one, if it says something that the summary does not."""
    passages = [each for each in passages_of(text, is_wrapped=is_wrapped) if not _repeats(each.text, summary)]
    if (best := subject.best(passages)) is None or best[0] < _LEAST_ADDITION:
        return ""
    is_short = len(text) <= _SHORT_TEXT and "\n\n" not in text and summary not in " ".join(text.split())
    return " ".join(text.split()) if is_short else best[1].text


def _repeats(text: str, other: str) -> bool:
    words = _words_of_passage(text)
    return len(words - _words_of_passage(other)) <= len(words) / 4


def _paragraph_of(lines: Sequence[str], line: int) -> range:
    """Returns the lines between two blank ones, with the blank ones that follow. A long run is taken in parts."""
    top = line - line % _PARAGRAPH_LINES
    bottom = min(len(lines), top + _PARAGRAPH_LINES)
    starts = [each for each in range(top + 1, bottom) if lines[each].strip() and not lines[each - 1].strip()]
    return range(
        max([top, *(each for each in starts if each <= line)]), min([bottom, *(each for each in starts if each > line)])
    )


def _words_near(lines: Sequence[str], paragraph: range) -> frozenset[str]:
    """Returns the words of a paragraph, and of the less indented lines above it, such as its function's signature."""
    texts = [lines[number] for number in paragraph]
    depth = len(texts[0]) - len(texts[0].lstrip()) if texts[0].strip() else 80
    for number in range(paragraph.start - 1, max(-1, paragraph.start - _MAX_HEADER_DISTANCE), -1):
        if not depth:
            break
        text = lines[number]
        if (code := text.lstrip()) and code[0] not in ")]}{" and (indent := len(text) - len(code)) < depth:
            texts.append(text)
            depth = indent
    return _words_of_lines("\n".join(text[:300] for text in texts))


_words_of_lines = lru_cache(64)(words_of)
_words_of_passage = lru_cache(512)(words_of)
