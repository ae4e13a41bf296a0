"""Gathers the report's data: files with the prompts and commits behind their lines, and decisions."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ctx_ls import __version__
from ctx_ls.base.clock import to_iso
from ctx_ls.base.progress import Advance, ShowProgress
from ctx_ls.base.text import is_notebook, split_lines
from ctx_ls.base.threads import parallel_map, prefetching
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.project import Project
from ctx_ls.queries.labels import agent_label
from ctx_ls.queries.owners import MANY_FILES, OwnedFile
from ctx_ls.report.audience import Audience
from ctx_ls.report.decisions import decision_entries
from ctx_ls.report.redaction import ReportRedactor
from ctx_ls.report.sources import COMMIT_KEY, Json, ShownFile, SourceWriter
from ctx_ls.store.rows import Intent
from ctx_ls.worker.child_pool import ChildPool

_WALKS_SECONDS = 40
"""This is processor time, so that a busy machine does not write a thinner page."""
# These bound the text of the files that have no prompt, each and in all. A longer one is rarely written by hand.
_MAX_FILE, _MAX_TEXT = 300_000, 20_000_000
_RECENT_COMMITS = 2000
_MAX_BODY = 4000


@dataclass
class Contents:
    about: Json
    files: list[Json]
    sources: list[Json]
    """The text and ranges of each file that is shown. The page parses one only when it is opened."""
    intents: list[Json]
    commits: list[Json]
    decisions: list[Json]


def gather(
    project: Project, pool: ChildPool, scope: list[str], progress: ShowProgress, *, shared_only: bool, quick: bool
) -> Contents:
    """With `quick`, only files that have a prompt are shown, and no line is followed to its origin."""
    with project.origins.tracing_many():
        return _Gatherer(project, scope, Audience(project, shared_only=shared_only), quick, pool).contents(progress)


@dataclass(eq=False)
class _Gatherer:
    _project: Project
    _scope: list[str]
    _audience: Audience
    _quick: bool
    _pool: ChildPool

    def __post_init__(self) -> None:
        self._redactor = ReportRedactor(self._project)
        self._unreached: set[str] = set()

    def contents(self, progress: ShowProgress) -> Contents:
        project, audience, redactor = self._project, self._audience, self._redactor
        targets = {target.path for given in self._scope for target in project.lines.targets(given)}
        found = sorted(filter(audience.may_name, targets))
        paths = [path for path in found if not redactor.is_sensitive(path)]
        meanwhile = prefetching(self._prepare_prompts, audience.decisions.all, lambda: project.publisher)
        with progress("Matching lines with prompts") as advance, meanwhile:
            owned = project.owners.find(paths, audience.text_of, advance, self._pool.owners, self._prepare_files)
        known = self._work | project.blame.intents({id for file in owned.values() for id in file.intents()})
        intents = audience.admit(known)
        sensitive = len(found) - len(paths)
        paths = [path for path in paths if path in audience.tracked or path in owned or not project.git.dirs]
        with progress("Reading each file's history") as advance:
            shown = self._shown_files(paths, owned, SourceWriter(project, audience, redactor, known), advance)
        decisions = [each for each in audience.decisions.all() if not redactor.is_sensitive(each.path)]
        numbers = {each.path: number for number, each in enumerate(decisions)}
        files: list[Json] = []
        sources: list[Json] = []
        for path in paths:
            files.append({"path": redactor.path(path)} | self._file_entry(path, shown.get(path), numbers, len(sources)))
            sources += [shown[path].source] if path in shown else []
        sharing = project.publisher.sharing_of(intents)
        newest_first = sorted(intents.values(), key=lambda each: (each.timestamp, each.id), reverse=True)
        prompts = [self._prompt(each) | {"sharing": sharing[each.id]} for each in newest_first]
        details = project.commits.details({sha for file in shown.values() for sha in file.commits})
        commits = [self._commit(each) for each in sorted(details.values(), key=lambda each: (-each.time, each.sha))]
        records = decision_entries(decisions, audience, redactor)
        about = self._about() | {
            "sensitive": sensitive,
            "withheld": len(known) - len(intents),
            "secrets": len(redactor.secrets),
        }
        return Contents(about, files, sources, prompts, commits, records)

    @cached_property
    def _work(self) -> dict[str, Intent]:
        return self._project.intents.work_in(self._scope)

    def _prepare_prompts(self) -> None:
        """This and `_prepare_files` do the slow parts of the page while child processes are matching lines."""
        for intent in self._work.values():
            self._redactor.scan_ahead([intent.headline, intent.follow_up, intent.reason or "", *intent.files])

    def _prepare_files(self, files: Collection[OwnedFile]) -> None:
        commits = {run.commit for file in files for run in file.runs if run.commit}
        details = self._project.commits.details(commits, with_merges=False).values()
        self._redactor.scan_ahead(text for each in details for text in (each.subject, each.body))
        self._redactor.scan_ahead("\n".join(split_lines(file.text)) for file in files)

    def _shown_files(
        self, paths: Sequence[str], owned: Mapping[str, OwnedFile], writer: SourceWriter, advance: Advance
    ) -> dict[str, ShownFile]:
        """Files with a prompt come first, and are always shown. The others follow while time and room are left."""
        if self._quick or not self._project.git.dirs:
            return {path: writer.blamed(file) for path, file in owned.items()}
        recent = self._recently_changed()
        ordered = sorted(paths, key=lambda path: (path not in owned, recent.get(path, len(recent))))
        traced = self._trace_ahead(ordered, owned, lambda done, total: advance(done // 2, total))
        shown, deadline, room = {}, time.process_time() + _WALKS_SECONDS - sum(traced.values()), _MAX_TEXT
        for done, path in enumerate(ordered, 1):
            is_late = path not in traced and time.process_time() > deadline
            if path in owned:
                shown[path] = writer.blamed(owned[path]) if is_late else writer.traced(path, owned[path])
            elif is_late or room < 0:
                self._unreached.add(path)
            elif text := self._handwritten(path):
                room -= len(text)
                shown[path] = writer.traced(path, OwnedFile(text, []))
            advance((done + len(ordered)) // 2 if traced else done, len(ordered))
        return shown

    def _trace_ahead(self, paths: Sequence[str], owned: Mapping[str, OwnedFile], advance: Advance) -> dict[str, float]:
        """Has child processes walk files' history while there is time. Returns the time that each file took."""
        traced: dict[str, float] = {}

        def trace(path: str) -> None:
            if sum([*traced.values()]) > _WALKS_SECONDS:
                return
            if self._project.origins.has_traced(path):
                traced[path] = 0
            elif (path in owned or self._handwritten(path)) and (seconds := self._pool.trace(path)) is not None:
                traced[path] = seconds

        if len(paths) >= MANY_FILES:
            parallel_map(trace, paths, advance)
        return traced

    def _handwritten(self, path: str) -> str | None:
        """Leaves out notebooks too, because their outputs may hold data that no one meant to send."""
        text = None if is_notebook(path) else self._audience.text_of(path)
        return text if text and len(text) <= _MAX_FILE and kind_of(path, text) != "generated" else None

    def _recently_changed(self) -> dict[str, int]:
        """Ranks paths by their latest commit. It also has those commits described at once, rather than file by file."""
        entries = []
        with self._project.git.unless_partial():
            entries = self._project.git.log_with_changes(f"--max-count={_RECENT_COMMITS}", paths=self._scope)
        self._project.commits.details([entry.commit.sha for entry in entries])
        latest_first = dict.fromkeys(change.path for entry in entries for change in entry.changes)
        return {path: rank for rank, path in enumerate(latest_first)}

    def _file_entry(self, path: str, file: ShownFile | None, numbers: Mapping[str, int], source: int) -> Json:
        decisions = self._audience.decisions
        if file is None:
            # Symbols and citations are looked for only in text that is shown.
            named = [each.path for each in decisions.all() if each.is_in_force and each.covers(path)]
            return {"decisions": [numbers[each] for each in named if each in numbers]}
        governing = [
            numbers[each.path] for each in decisions.governing(path, file.source["text"]) if each.path in numbers
        ]
        return file.entry | {"decisions": governing, "source": source, "changed": path in self._audience.changed}

    def _about(self) -> Json:
        git, name = self._project.git, self._redactor.name
        places = [each for each in self._scope if not self._redactor.is_sensitive(each) and self._is_public(each)]
        return {
            "name": name(self._project.root.name),
            "places": [] if "." in self._scope else list(map(name, places)),
            "branch": name(git.branch() or ""),
            "commit": git.head(),
            "made": to_iso(time.time()),
            "version": __version__,
            "sharedOnly": self._audience.shared_only,
            "quick": self._quick,
            "unreached": len(self._unreached),
        }

    def _is_public(self, place: str) -> bool:
        return self._audience.may_name(place) or any(each.startswith(f"{place}/") for each in self._audience.tracked)

    def _prompt(self, intent: Intent) -> Json:
        redactor = self._redactor
        return {
            "id": intent.id,
            "request": redactor.clean(intent.headline),
            "then": redactor.clean(intent.follow_up),
            "reason": redactor.clean(intent.reason or ""),
            "plan": intent.plan,
            "agent": redactor.name(agent_label(intent.agent)),
            "author": redactor.name(intent.author),
            "timestamp": intent.timestamp,
            "category": intent.category and redactor.name(intent.category),
            "files": [redactor.path(path) for path in intent.files if not redactor.is_sensitive(path)],
        }

    def _commit(self, commit: CommitDetails) -> Json:
        redactor = self._redactor
        return {
            "id": commit.sha[:COMMIT_KEY],
            "sha": commit.sha,
            # A merge's subject holds the name of a branch.
            "subject": redactor.name(commit.subject),
            "body": redactor.clean(commit.body)[:_MAX_BODY],
            "author": redactor.name(commit.author),
            "timestamp": to_iso(commit.time),
            "url": redactor.address(commit.url),
            "references": [[redactor.name(label), redactor.address(url)] for label, url in commit.references()],
        }
