"""Tells the stories of files on disk, waiting for the walk through their history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.base.clock import local_date
from ctx_ls.base.line_ranges import existing_lines
from ctx_ls.base.progress import Advance
from ctx_ls.base.text import NotText
from ctx_ls.base.threads import parallel_map
from ctx_ls.git import Git, MissingObjects
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.history.commits.origins import WALK_SECONDS, CommittedFile, OriginFinder
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.lines import LineQueries, Target
from ctx_ls.queries.why import Story, StoryRange, StoryReader
from ctx_ls.store.rows import Intent
from ctx_ls.syntax.notebooks import as_written, notebook_in

_FEW_LINES = 50


class FileStory(NamedTuple):
    path: str
    lines: list[str]
    ranges: list[StoryRange]
    decisions: list[Decision]
    unseen: list[str]
    """Sentences that say what could not be seen."""

    def intents(self) -> dict[str, Intent]:
        stories = (each.story for each in self.ranges)
        return {each.id: each for story in stories for each in (story.intent, *story.earlier) if each}

    def by_summary(self) -> list[list[StoryRange]]:
        """Groups the ranges that have the same summary. Blank ones are left out, unless there are no others."""
        groups: dict[object, list[StoryRange]] = defaultdict(list)
        written = [span for span in self.ranges if any(map(str.strip, self.lines[span.start - 1 : span.end]))]
        for span in written or self.ranges:
            summary = span.story.summary
            groups[summary and (summary.text, summary.source)].append(span)
        return list(groups.values())

    def main_story(self) -> Story | None:
        """Returns a story with the summary that explains most of the lines."""
        told = (ranges for ranges in self.by_summary() if ranges[0].story.summary)
        largest = max(told, key=lambda ranges: sum(span.size for span in ranges), default=None)
        return largest[0].story if largest else None

    def commits(self) -> dict[str, CommitDetails]:
        return {commit.sha: commit for each in self.ranges for commit in each.story.commits}


@dataclass(eq=False)
class StoryQueries:
    _git: Git
    _lines: LineQueries
    _origins: OriginFinder
    _reader: StoryReader
    _decisions: Decisions

    def tell_all(self, targets: Sequence[Target], report: Advance) -> list[FileStory]:
        def tell(target: Target) -> FileStory | None:
            try:
                return self.tell(target)
            except NotText as error:
                return self._without_lines(target.path, error) if target.is_named else None

        return [each for each in parallel_map(tell, targets, report) if each]

    def tell(self, target: Target) -> FileStory:
        history, lines = self._lines.saved(target.path), target.lines
        if lines is None and (notebook := notebook_in(history.path, history.text)):
            lines = [*notebook.source_by_file_line] or None
        return self.tell_of(history, lines)

    def tell_of(self, history: FileHistory, lines: Sequence[int] | None, seconds: float = WALK_SECONDS) -> FileStory:
        """After `seconds`, the walk stops where it is, and says so."""
        path, lines = history.path, existing_lines(history.path, lines, len(history.lines))
        try:
            committed = self._traced(history, lines, seconds)
            ranges = self._reader.ranges(history, committed, lines)
            unseen = [] if committed else self._why_uncommitted(path)
        except MissingObjects as error:
            spans = self._reader.ranges(history, None, lines)
            ranges = [each._replace(story=each.story._replace(certain=False, unseen=str(error))) for each in spans]
            unseen = []
        unseen += dict.fromkeys(each.story.unseen for each in ranges if each.story.unseen)
        shown = as_written(path, history.text)
        return FileStory(path, shown, ranges, self._decisions.governing(path, history.text), unseen)

    def _traced(self, history: FileHistory, lines: Sequence[int], seconds: float) -> CommittedFile | None:
        if committed := self._origins.committed(history.path):
            # A few lines are traced far sooner than a whole file.
            older = (committed.line_for(history.lines, line) for line in lines)
            is_few = len(lines) <= min(_FEW_LINES, len(history.lines) // 2)
            self._origins.trace(committed, [n for n in older if n is not None] if is_few else None, seconds=seconds)
        return committed

    def _why_uncommitted(self, path: str) -> list[str]:
        if self._git.dirs is None:
            return ["This is not a git repository, so there are no commits to read."]
        return [f"{path} is in no commit yet." if self._git.head() else "This branch has no commits yet."]

    def _without_lines(self, path: str, error: NotText) -> FileStory:
        unseen = [str(error)]
        for commit, *_ in self._git.log("--max-count=1", paths=[path]):
            unseen.append(f"It was last changed on {local_date(commit.time)}, by {commit.author}: {commit.label}")
        return FileStory(path, [], [], self._decisions.governing(path), unseen)
