"""Finds the origin of each line of a file: its intent, by content, and its commit."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import differences, is_notebook, same_lines, split_lines
from ctx_ls.git import BlamedLine, Commit, Git
from ctx_ls.history.attribution.edits import Edit, FileEdits
from ctx_ls.history.attribution.git_ai import GitAiNotes
from ctx_ls.history.attribution.line_ages import LineAges
from ctx_ls.history.attribution.moved_code import MovedCodeFinder
from ctx_ls.history.attribution.notebooks import cells_in
from ctx_ls.history.attribution.noted_lines import NotedLines
from ctx_ls.history.attribution.owners import Attribution, Lineage, Moved
from ctx_ls.history.attribution.tokens import Stream, stream_of
from ctx_ls.store.hunks import Evidence
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.rows import Intent, StoredEdit

if TYPE_CHECKING:
    from ctx_ls.git.bulk_blame import BulkBlame

# A change this many lines away can still decide who owns a line.
_REACH = 12
_Versions = tuple[bytes, str | None, object]


class Origin(NamedTuple):
    intent: str | None = None
    evidence: Evidence | None = None
    earlier: tuple[str, ...] = ()
    commit: Commit | None = None
    edit: str | None = None
    """The id of the edit record that wrote the line."""


class _Evidence(NamedTuple):
    """A text, and the recorded edits that may own its lines."""

    text: str
    stream: Stream
    former_names: list[str]
    own: list[Edit]
    """The edits to the file under any of its names, oldest first."""
    moved: list[Moved]


def _without_notes(edits: Sequence[Edit]) -> list[Edit]:
    return [edit for edit in edits if edit.evidence != "manual"]


class Blame:
    def __init__(self, layout: Layout, index: Index, git: Git, notice: Notices) -> None:
        self._moved_code = MovedCodeFinder(layout, index, git)
        self.current_name = self._moved_code.current_name
        self.expect_many = self._moved_code.expect_many
        self._index = index
        self._git = git
        self._notes = GitAiNotes(git, index, notice)
        # The extra arguments of these caches make an entry expire.
        self._origins = lru_cache(16)(self._origins_of)
        self._edits = lru_cache(256)(self._load_edits)
        self._history = lru_cache(32)(self._load_history)
        self._blamed_ahead: dict[tuple[str, str], list[BlamedLine]] = {}
        self._unblamed: set[str] = set()
        """The files whose history a partial clone lacks."""
        self._ages = LineAges(git, self._history)
        self._noted_lines = NotedLines(git)
        self._latest: tuple[str, object, str, list[Origin]] = ("", None, "", [])
        self._changes = lru_cache(1)(lambda old, new: differences(split_lines(old), split_lines(new)))

    def origins(self, path: str, text: str, *, all_commits: bool = False) -> list[Origin]:
        """Returns an origin for each line. Without `all_commits`, `git blame` is skipped if no edit is recorded."""
        versions = self.versions()
        origins = self._origins(path, text, versions, all_commits or self._notes.exist())
        self._latest = (path, versions, text, origins)
        return origins

    def origins_of_many(self, texts: Mapping[str, str]) -> Iterator[list[Origin]]:
        """Does what `origins` does for each path and text, but asks git about all of them at once."""
        (generation, head, _), has_notes = self.versions(), self._notes.exist()
        files = {path: self._evidence(path, text, generation) for path, text in texts.items()}
        if head:
            wanted = [path for path, file in files.items() if file.own or file.moved or has_notes]
            self._blamed_ahead = {(path, head): lines for path, lines in self._bulk.blame(wanted, head).items()}
        return (self._attribute(path, files.pop(path), head, all_commits=has_notes) for path in texts)

    @cached_property
    def _bulk(self) -> "BulkBlame":
        from ctx_ls.git.bulk_blame import BulkBlame  # A question about one file need not pay for this import.

        return BulkBlame(self._git)

    def origins_in(self, path: str, text: str, lines: range) -> list[Origin]:
        """Returns the origins of some lines. The last answer is reused if the text changed only far from them."""
        latest_path, versions, latest_text, origins = self._latest
        if (latest_path, versions) == (path, self.versions()):
            shift, is_near = 0, False
            for was, now in self._changes(latest_text, text) if text != latest_text else []:
                is_near |= now.start - _REACH < lines.stop and lines.start < now.stop + _REACH
                shift = was.stop - now.stop if now.stop <= lines.start else shift
            if not is_near:
                return origins[lines.start + shift : lines.stop + shift]
        return self.origins(path, text)[lines.start : lines.stop]

    def prefetch(self, path: str) -> None:
        """Fills the caches of git's answers, which another thread can do before `origins` needs them."""
        if head := self._git.head():
            self._history(path, head)
            self._notes.exist()

    def last_commits(self, path: str) -> list[BlamedLine]:
        """Returns what `git blame` says of each line that HEAD has."""
        return self._history(path, head)[1] if (head := self._git.head()) else []

    def versions(self) -> _Versions:
        """Returns a value that changes whenever the origins of an unchanged text may."""
        return self._index.generation(), self._git.head(), self._notes.stamp()

    def intents(self, ids: Collection[str]) -> dict[str, Intent]:
        from_notes = self._notes.intents
        return self._index.intents(ids) | {id: from_notes[id] for id in ids if id in from_notes}

    def _origins_of(self, path: str, text: str, versions: _Versions, all_commits: bool) -> list[Origin]:
        generation, head, _ = versions
        return self._attribute(path, self._evidence(path, text, generation), head, all_commits=all_commits)

    def _evidence(self, path: str, text: str, generation: bytes) -> _Evidence:
        stream = stream_of(text)
        former_names, moved = self._moved_code.find_sources(path, stream, lambda name: self._edits(name, generation))
        own = [edit for name in (*former_names, path) for edit in self._edits(name, generation).all]
        return _Evidence(text, stream, former_names, sorted(own, key=lambda edit: edit.time), moved)

    def _attribute(self, path: str, evidence: _Evidence, head: str | None, *, all_commits: bool) -> list[Origin]:
        text, stream, former_names, own, moved = evidence
        lines = stream.lines
        if not (own or moved or all_commits):
            return [Origin()] * len(lines)
        blamed = self._commits(lines, [path, *former_names], head)
        if path in self._unblamed and not any(blamed):
            own = [edit for edit in own if edit.stated or not edit.blind or self._was_new(path, edit.time)]
        ages = self._ages.of(path, stream, blamed, own)

        def origins_by(own: Sequence[Edit], moved: Sequence[Moved]) -> list[Origin]:
            origins = self._find_origins(stream, blamed, ages, own, moved)
            return self._with_cells(origins, text, ages, own, moved) if is_notebook(path) else origins

        origins = origins_by(own, moved)
        notes = [edit for edit in own if edit.evidence == "manual" and not edit.blind]
        if not (notes or any(origin.evidence == "manual" for origin in origins)):
            return origins
        # A note comes first, but must not hide the prompt that wrote its lines.
        moved = [each._replace(edits=FileEdits(_without_notes(each.edits.all))) for each in moved]
        beneath = origins_by(_without_notes(own), moved)
        for count, (note, followed) in enumerate(self._noted_lines.find(notes, lines, (path, *former_names))):
            newer = {each.intent for each in notes[count + 1 :]}
            for line in followed.lookalikes:
                origins[line] = beneath[line] if origins[line].intent == note.intent else origins[line]
            for line in followed.kept:
                if origins[line].intent not in newer:
                    origins[line] = Origin(note.intent, "manual", commit=origins[line].commit)
        return [
            top._replace(earlier=(under.intent, *under.earlier)) if top.evidence == "manual" and under.intent else top
            for top, under in zip(origins, beneath, strict=True)
        ]

    def _was_new(self, path: str, time: float) -> bool:
        """Without the lines' ages, an overwrite can be trusted only if no earlier commit had the file."""
        with self._git.unless_partial():
            return not self._git.commit_ids("-1", f"--before=@{int(time) - 1} +0000", "HEAD", paths=[path])
        return False

    def _with_cells(
        self, origins: list[Origin], text: str, ages: list[float | None], own: Sequence[Edit], moved: Sequence[Moved]
    ) -> list[Origin]:
        """Matches a notebook's cells as plain code. A line that holds a whole cell goes to the cell's newest edit."""
        source, file_lines = cells_in(text)
        stream, times = Stream(split_lines(source)), {edit.intent: edit.time for edit in own}
        found = self._find_origins(stream, [None] * len(file_lines), [ages[line] for line in file_lines], own, moved)
        placed = zip(file_lines, found, strict=True)
        for line, origin in sorted(placed, key=lambda pair: times.get(pair[1].intent or "", 0)):
            if origin.intent and origins[line].evidence != "manual":
                origins[line] = origin._replace(commit=origins[line].commit)
        return origins

    def _find_origins(
        self,
        stream: Stream,
        blamed: Sequence[BlamedLine | None],
        times: Sequence[float | None],
        own: Sequence[Edit],
        moved: Sequence[Moved],
    ) -> list[Origin]:
        commits = [line.commit if line else None for line in blamed]
        attribution = Attribution(stream, times, moved)
        owners = attribution.owners(own)
        # An agent that moves code owns it now, but the prompt that first wrote it still tells why.
        before_move = attribution.owners([]) if own and attribution.arrivals else owners
        lineage = Lineage([*own, *(edit for source in moved for edit in source.edits.all)])
        unowned = (None if owner else line for owner, line in zip(owners, blamed, strict=True))
        has_notes = self._notes.exist()
        from_notes = self._notes.explain(zip(unowned, stream.lines, strict=True)) if has_notes else [None] * len(owners)
        return [
            Origin(owner.edit.intent, owner.edit.evidence, lineage.earlier(owner, first), commit, owner.edit.id)
            if owner
            else Origin(intent, "inferred" if intent else None, commit=commit)
            for owner, first, intent, commit in zip(owners, before_move, from_notes, commits, strict=True)
        ]

    def _commits(self, lines: Sequence[str], names: list[str], head: str | None) -> list[BlamedLine | None]:
        """Blames HEAD and aligns the lines with it, because blaming each version of a buffer is too slow."""
        for name in names if head else []:
            committed_lines, commits = self._history(name, head)
            if commits:
                same = same_lines(committed_lines, lines)
                return [commits[same[line]] if line in same else None for line in range(len(lines))]
        return [None] * len(lines)

    def _load_history(self, path: str, head: str) -> tuple[list[str], list[BlamedLine]]:
        lines, commits = [], []
        self._unblamed.add(path)
        with self._git.unless_partial():
            lines = split_lines(text := self._git.show(path, head) or "")
            commits = self._blamed_ahead.pop((path, head), []) or (self._git.blame(path, head) if lines else [])
            if len(commits) < len(lines):
                # Git ends lines at LF alone, but editors also end them at a lone CR.
                pairs = zip(commits, text.split("\n"), strict=False)
                commits = [commit for commit, line in pairs for _ in range(1 + line.removesuffix("\r").count("\r"))]
            self._unblamed.discard(path)
        return lines, commits if len(commits) == len(lines) else []

    def _load_edits(self, path: str, generation: bytes) -> FileEdits:
        records = [record for record in self._index.edits(path) if record.hunks]
        abandoned = set(self._abandoned(records))
        return FileEdits(Edit.of(record) for record in records if record.id not in abandoned)

    def _abandoned(self, records: list[StoredEdit]) -> Iterator[str]:
        """When branches made identical edits and one's records were merged here, yields the other branches' ids."""
        by_hunks: dict[tuple[str, ...], list[StoredEdit]] = {}
        for record in records:
            by_hunks.setdefault(tuple(record.hunks), []).append(record)
        for copies in (group for group in by_hunks.values() if len(group) > 1):
            merged = self._index.sources_of([record.id for record in copies])
            branches = {
                id: each.branch for id, each in self._index.intents([record.intent for record in copies]).items()
            }
            here = {branches.get(record.intent) for record in copies if record.id in merged}
            if here:
                here.add(self._git.branch())
                yield from (record.id for record in copies if branches.get(record.intent) not in here)
