"""Answers "what does this change take back?", from git's history and from the recorded prompts."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ctx_ls.base.text import file_stamp, one_line, split_lines
from ctx_ls.git import Git
from ctx_ls.git.output import Status
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.history.commits.details import CommitDetails, CommitReader
from ctx_ls.history.guard.past_hunks import PastHunk, PastHunks, read_hunks
from ctx_ls.history.guard.undone_commits import ChangedPlace, CommitGuard, changed_places, changed_words, is_guarded
from ctx_ls.history.guard.undone_intents import FormerText, Guard
from ctx_ls.history.wording import words_of
from ctx_ls.queries.passages import MAX_SUMMARY
from ctx_ls.queries.summary import Subject, summary_of_commits
from ctx_ls.store.layout import Layout
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import saved_text

_MAX_OTHER_FILES = 30
_STATUS_SECONDS = 2


class FileEditText(NamedTuple):
    """One file before and after a change."""

    path: str
    before: FormerText
    text: str
    former_path: str | None = None


class UndoneFix(NamedTuple):
    path: str
    line: int
    """Where the fix stood, as a line of the new text, counted from 1."""
    commit: CommitDetails | None
    intent: Intent | None
    purpose: str
    """What the intent was for, as in "fix a bug". It is empty if only the commit shows that this was a fix."""
    places: Sequence[ChangedPlace]

    @property
    def source(self) -> str:
        return self.commit.sha if self.commit else self.intent.id if self.intent else ""

    @property
    def summary(self) -> str:
        """A prompt leads if it says what the fix was for, and otherwise the commit does."""
        if self.commit and not (self.purpose and self.intent and self.intent.request):
            of_commit = summary_of_commits(Subject(frozenset(), words_of(self.path)), [self.commit])
            return of_commit.text if of_commit else ""
        return one_line(self.intent.headline, MAX_SUMMARY) if self.intent else ""


@dataclass(eq=False)
class UndoneQueries:
    _layout: Layout
    _git: Git
    _past: PastHunks
    _intent_guard: Guard
    _blame: Blame
    _commits: CommitReader

    def __post_init__(self) -> None:
        self._commit_guard = CommitGuard(self._git)
        self._status: tuple[float, Future[Status]] | None = None
        self._status_thread = ThreadPoolExecutor(1, "git status")
        # The extra arguments of these caches make an entry expire.
        self._committed = lru_cache(_MAX_OTHER_FILES)(lambda path, head: split_lines(self._git.show(path) or ""))
        self._since_head = lru_cache(_MAX_OTHER_FILES)(lambda path, *stamps: self._places_since_head(path))

    def prepare(self, paths: Iterable[str], *, is_edit: bool) -> None:
        """Starts asking git about files that were read or are about to be edited, so that `in_edits` need not wait."""
        for path in filter(is_guarded, paths):
            self._past.start(path)
        if is_edit:
            self._start_status()

    def _start_status(self) -> tuple[float, Future[Status]]:
        self._status = (time.monotonic(), self._status_thread.submit(self._git.status))
        return self._status

    def in_edits(
        self,
        edits: Sequence[FileEditText],
        seconds: float,
        session: str | None = None,
        alongside: Sequence[FileEditText] = (),
    ) -> list[UndoneFix]:
        """Waits at most `seconds` for the files' history. A conversation is not asked about its own work."""
        deadline, paths = time.monotonic() + seconds, [each.path for each in edits if _has_history(each)]
        for path in paths:
            self._past.start(path)
        hunks = {path: self._past.of(path, max(0, deadline - time.monotonic())) for path in paths}
        return self._undone(edits, hunks, session, alongside, self._uncommitted_places())

    def since(self, base: str, edits: Sequence[FileEditText]) -> list[UndoneFix]:
        """`edits` are the whole change since `base`. Its own commits are not in that history, so they do not count."""
        names = {each.former_path or each.path: each.path for each in edits if _has_history(each)}
        hunks: dict[str, list[PastHunk]] = defaultdict(list)
        near = {
            each.former_path or each.path: changed_words(each.before.lines, split_lines(each.text))
            for each in filter(_has_history, edits)
        }
        for path, hunk in read_hunks(self._git, base, [path for path in names if near[path]], near):
            hunks[names[path]].append(hunk)
        return self._undone(edits, hunks, None, edits, ())

    def _undone(
        self,
        edits: Sequence[FileEditText],
        hunks: Mapping[str, Sequence[PastHunk]],
        session: str | None,
        alongside: Sequence[FileEditText],
        elsewhere: Iterable[ChangedPlace],
    ) -> list[UndoneFix]:
        files = {each.path: each for each in edits}
        places = {path: _places_of(edit) for path, edit in files.items() if hunks.get(path)}
        others = (place for each in alongside if each.path not in places for place in _places_of(each))
        found = []
        with self._git.unless_partial():
            for sha, hit in self._commit_guard.undone([*chain(*places.values())], hunks, chain(others, elsewhere)):
                edit, commit = files[hit[0].path], self._commits.details([sha])[sha]
                intent = self._writer(edit, hit[0])
                if not (intent and intent.session == session):
                    found.append(UndoneFix(edit.path, _line_of(edit, hit[0].now.start), commit, intent, "", hit))
        for fix in self._undone_intents(edits, session, alongside) if self._layout.initialised else ():
            same = (
                at for at, each in enumerate(found) if each.intent == fix.intent or fix.places[:1] == each.places[:1]
            )
            if (at := next(same, None)) is None:
                found.append(fix)
            else:
                found[at] = found[at]._replace(intent=fix.intent, purpose=fix.purpose)
        return found

    def _undone_intents(
        self, edits: Sequence[FileEditText], session: str | None, alongside: Sequence[FileEditText]
    ) -> Iterator[UndoneFix]:
        gained = lru_cache(None)(lambda at: [*alongside[at].before.gained(alongside[at].text)])
        for edit in edits:
            if not edit.before.has_lost(edit.text):
                continue
            moved = (hashed for at, each in enumerate(alongside) if each.path != edit.path for hashed in gained(at))
            for intent, purpose, line in self._intent_guard.undone(
                edit.path, edit.before, edit.text, session, moved=moved
            ):
                near = [each for each in _places_of(edit) if each.now.start - 1 <= line - 1 <= each.now.stop][:1]
                yield UndoneFix(edit.path, _line_of(edit, line - 1), None, intent, purpose, near)

    def _writer(self, edit: FileEditText, place: ChangedPlace) -> Intent | None:
        """Returns the intent that wrote the place's old lines."""
        if not self._layout.initialised:
            return None
        owners = self._blame.origins(edit.former_path or edit.path, "\n".join([*edit.before.lines, ""]))
        id = next((each.intent for each in owners[place.was.start : place.was.stop] if each.intent), None)
        return self._blame.intents([id]).get(id) if id else None

    def _uncommitted_places(self) -> Iterator[ChangedPlace]:
        """Yields what else has changed since HEAD, because code is often moved in two edits."""
        began, status = self._status or self._start_status()
        # While a person types, one `git status` serves for a while.
        status = status if time.monotonic() - began < _STATUS_SECONDS else self._start_status()[1]
        for path in sorted(filter(is_guarded, status.result().changed))[:_MAX_OTHER_FILES]:
            yield from self._since_head(path, self._git.head(), file_stamp(self._layout.root / path))

    def _places_since_head(self, path: str) -> list[ChangedPlace]:
        text = saved_text(self._layout, path)
        return changed_places(path, self._committed(path, self._git.head()), split_lines(text)) if text else []


def _has_history(edit: FileEditText) -> bool:
    return bool(edit.before.lines) and is_guarded(edit.path)


def _places_of(edit: FileEditText) -> list[ChangedPlace]:
    return changed_places(edit.path, edit.before.lines, split_lines(edit.text))


def _line_of(edit: FileEditText, index: int) -> int:
    """Returns the nearest line that is not blank, because an editor hardly shows a mark on a blank one."""
    lines = split_lines(edit.text)
    near = (each for each in (index, index - 1, index + 1, index - 2, index + 2) if 0 <= each < len(lines))
    return next((each + 1 for each in near if lines[each].strip()), max(1, min(index + 1, len(lines))))
