"""Answers "what should a reviewer know about this change?", for a branch or for the uncommitted work."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from ctx_ls.base.clock import from_iso
from ctx_ls.base.progress import unreported
from ctx_ls.base.text import NotText, decode, differences, require_text
from ctx_ls.base.threads import parallel_map
from ctx_ls.git import Git, MissingObjects
from ctx_ls.history.commits.details import CommitDetails, CommitReader
from ctx_ls.history.commits.origins import OriginFinder, committed_file
from ctx_ls.history.guard.undone_intents import FormerText
from ctx_ls.history.sharing.publisher import Publisher
from ctx_ls.history.wording import words_of
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.queries.lines import LineQueries
from ctx_ls.queries.removals import Removal, largest_removals
from ctx_ls.queries.summary import EditTalk, Subject, summary_of_commits, summary_of_edit, summary_of_note
from ctx_ls.queries.undone import FileEditText, UndoneFix, UndoneQueries
from ctx_ls.queries.why import StoryReader
from ctx_ls.store.layout import ARCHIVE, INTENTS, Layout
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import Tree, saved_text

MAX_FILES, MAX_COMMITS = 2000, 1000
_MAX_REMOVALS = 5
_WALK_SECONDS = 5
_RECORDS = (f"{INTENTS}/", f"{ARCHIVE}/")
_SHALLOW = "This is a shallow clone, so older fixes may be undone unseen; `git fetch --unshallow` gets the rest."


class Purpose(NamedTuple):
    """One thing that a change does: a request, a commit without one, or the uncommitted rest."""

    summary: str
    intent: Intent | None
    commits: list[CommitDetails]
    files: list[str]


class ExplainedRemoval(NamedTuple):
    removal: Removal
    summary: str
    commit: CommitDetails | None
    intent: Intent | None


class Review(NamedTuple):
    files: list[str]
    purposes: list[Purpose]
    removals: list[ExplainedRemoval]
    undone: list[UndoneFix]
    decisions: list[Decision]
    unseen: list[str]
    """Sentences that say what could not be read."""


@dataclass(eq=False)
class ReviewQueries:
    _layout: Layout
    _git: Git
    _publisher: Publisher
    _commits: CommitReader
    _origins: OriginFinder
    _decisions: Decisions
    _lines: LineQueries
    _stories: StoryReader
    _undone: UndoneQueries

    def since(self, base: str | None) -> Review:
        """`base` is the commit from which the change starts, or None before the first commit."""
        git, unseen = self._git, list[str]()
        changed = git.changed_since(base or "HEAD", staged=base is None)
        changed = changed | dict.fromkeys(Tree(git).kept(git.untracked()))
        paths = sorted(path for path in changed.keys() - changed.values() if not path.startswith(_RECORDS))
        if paths[MAX_FILES:]:
            unseen.append(f"Only the first {MAX_FILES:,} of the {len(paths):,} files were read.")
        edits = [*self._edits(base, {path: changed[path] for path in paths[:MAX_FILES]})]
        undone: list[UndoneFix] = []
        try:
            undone = self._undone.since(base, edits) if base else []
        except MissingObjects as error:
            unseen.append(str(error))
        unseen += [_SHALLOW] if git.shallow_commits() else []
        governing = (self._decisions.governing(each.path, each.text) for each in edits)
        decisions = {decision.path: decision for some in governing for decision in some}
        ignored = git.ignored(decisions)
        return Review(
            paths,
            self._purposes(base, paths, edits),
            [*self._removals(base, edits, undone)] if base else [],
            [*filter(None, map(self._without_private, undone))],
            [each for path, each in decisions.items() if path not in ignored],
            unseen,
        )

    def _edits(self, base: str | None, paths: Mapping[str, str | None]) -> Iterator[FileEditText]:
        """Binary and very large files are left out."""
        with self._git.blob_reader() as read:
            for path, former in paths.items():
                old = read(f"{base}:./{former or path}") if base and "\n" not in (former or path) else None
                text = saved_text(self._layout, path) if (self._layout.root / path).exists() else ""
                with suppress(NotText):
                    if text is not None:
                        yield FileEditText(path, FormerText.of(require_text(path, decode(old or b""))), text, former)

    def _shared(self, ids: Collection[str]) -> set[str]:
        """Returns the intents whose records are committed, or are about to be."""
        if not ids:
            return set()
        states = ("committed",) if self._git.ignored([f"{INTENTS}/any.jsonl"]) else ("committed", "uncommitted")
        return {id for id, state in self._publisher.sharing_of(ids).items() if state in states}

    def _without_private(self, fix: UndoneFix) -> UndoneFix | None:
        if fix.intent is None or self._shared([fix.intent.id]):
            return fix
        return fix._replace(intent=None, purpose="") if fix.commit else None

    def _purposes(self, base: str | None, paths: Collection[str], edits: Sequence[FileEditText]) -> list[Purpose]:
        """Each file is listed under its requests, and under each commit in which no request explains it."""
        selection = ("--no-merges", f"--max-count={MAX_COMMITS}", f"{base}..HEAD")
        entries = self._git.log_with_changes(*selection)[::-1] if base else []
        details = self._commits.details([each.commit.sha for each in entries], with_merges=False)
        since = self._commits.details([base], with_merges=False)[base].time if base else 0
        asked: dict[str, list[_AskedLine]] = defaultdict(list)
        for lines in parallel_map(lambda edit: [*self._asked_lines(edit, since)], edits, unreported):
            for line in lines:
                asked[line.intent.id].append(line)
        shared = self._shared(asked)
        asked = {id: lines for id, lines in asked.items() if id in shared}
        found = [_purpose_of(lines, details) for lines in asked.values()]
        found.sort(key=lambda each: each.intent.timestamp if each.intent else "")
        explained, present = {(line.commit, line.path) for lines in asked.values() for line in lines}, {*paths}
        for entry in entries:
            commit = details[entry.commit.sha]
            files = [each.path for each in entry.changes if each.path in present]
            if files := [path for path in files if (commit.sha, path) not in explained]:
                summary = summary_of_commits(Subject(frozenset(), words_of(" ".join(files[:50]))), [commit])
                found.append(Purpose(summary.text if summary else "", None, [commit], files))
        found = _merged(found)
        rest = sorted(path for path in self._git.status().changed & present if (None, path) not in explained)
        return [*found, Purpose("", None, [], rest)] if rest else found

    def _asked_lines(self, edit: FileEditText, since: float) -> Iterator["_AskedLine"]:
        """Yields the added lines that have an intent, and old ones that got a note since the change began."""
        history = self._lines.in_buffer(edit.path, edit.text)
        if not history.has_prompts:
            return
        added = {number for _, now in differences(edit.before.lines, history.lines) for number in now}
        for start, end, intent, evidence, _, commit in history.ranges():
            is_new_note = intent and evidence == "manual" and from_iso(intent.timestamp) > since
            lines = [history.lines[number] for number in range(start - 1, end) if is_new_note or number in added]
            if intent and (text := "\n".join(lines).strip()):
                yield _AskedLine(intent, edit.path, commit and commit.sha, text)

    def _removals(
        self, base: str, edits: Sequence[FileEditText], undone: Sequence[UndoneFix]
    ) -> Iterator[ExplainedRemoval]:
        """Explains the largest removals, except those that are already listed as undone."""
        deadline, files = time.monotonic() + _WALK_SECONDS, {each.path: each for each in edits}
        told = [place for fix in undone for place in fix.places]
        for removal in largest_removals(edits, told, _MAX_REMOVALS):
            edit = files[removal.path]
            text = "\n".join([*edit.before.lines, ""])
            try:
                committed = committed_file(edit.former_path or edit.path, text, base)
            except NotText:
                continue
            older = (committed.line_for(edit.before.lines, line) for line in removal.old_lines[:20])
            with self._git.unless_partial():
                self._origins.trace(committed, [n for n in older if n is not None], seconds=deadline - time.monotonic())
            history = self._lines.in_buffer(committed.path, text)
            stories = [span.story for span in self._stories.ranges(history, committed, removal.old_lines[:20])]
            sources = Counter(each.summary.source for each in stories if each.summary)
            story = max(stories, key=lambda each: sources[each.summary.source if each.summary else ""])
            summary, intent = story.summary, story.intent
            quoted = (
                {intent.id, *([summary.source] if summary and summary.lead != "commit" else [])} if intent else set()
            )
            if self._shared(quoted) != quoted:
                summary, intent = summary_of_commits(Subject(frozenset(), words_of(edit.path)), story.commits), None
            is_known = summary and summary.is_telling and (intent or not story.unseen)
            yield ExplainedRemoval(removal, summary.text if summary and is_known else "", story.commit, intent)


class _AskedLine(NamedTuple):
    intent: Intent
    path: str
    commit: str | None
    text: str


def _purpose_of(lines: Sequence[_AskedLine], details: Mapping[str, CommitDetails]) -> Purpose:
    intent, files = lines[0].intent, sorted({line.path for line in lines})
    carriers = {line.commit for line in lines}
    commits = [commit for sha, commit in details.items() if sha in carriers]
    subject = Subject(words_of("\n".join(line.text for line in lines)[:20_000]), words_of(" ".join(files[:50])))
    # The request has to explain the whole turn here, so it loses nothing for having changed many files.
    talk = EditTalk(replace(intent, files=files[:1]), "", None, ())
    summary = summary_of_note(intent) if intent.agent == "manual" else summary_of_edit(subject, talk, commits[:3])
    return Purpose(summary.text if summary else intent.headline, intent, commits, files)


def _merged(purposes: Sequence[Purpose]) -> list[Purpose]:
    """Joins commits that have the same summary, and names source files before the others."""
    found: dict[object, Purpose] = {}
    for each in purposes:
        same = found.get(key := (each.summary, each.intent and each.intent.id), each._replace(commits=[]))
        files = sorted({*same.files, *each.files}, key=lambda path: (kind_of(path) != "source", path))
        found[key] = same._replace(commits=[*same.commits, *each.commits], files=files)
    return list(found.values())
