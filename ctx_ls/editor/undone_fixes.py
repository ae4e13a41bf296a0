"""Marks the places where a buffer takes back an earlier fix, also one that is not committed yet."""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ctx_ls.base.errors import contained
from ctx_ls.base.text import MAX_FILE_BYTES, digest, split_lines
from ctx_ls.editor.open_documents import OpenFile
from ctx_ls.editor.saved_notebooks import spelt_like
from ctx_ls.findings.checkers.base import Reported
from ctx_ls.findings.model import Fix, Observed, Replacement
from ctx_ls.findings.spans import problem_at
from ctx_ls.history.guard.undone_commits import is_guarded
from ctx_ls.history.guard.undone_intents import FormerText
from ctx_ls.project import Project
from ctx_ls.queries.labels import undone_question
from ctx_ls.queries.undone import FileEditText, UndoneFix

CHECKER = "guard"


@dataclass
class _Baselines:
    """The texts with which a buffer is compared: HEAD's, and the one that it was opened with, which may hold more."""

    head: str | None
    committed: FormerText | None
    opened: FormerText | None
    awaits_history: bool = False


@dataclass(eq=False)
class BufferGuard:
    _project: Project
    _recheck_buffers: Callable[[], None]

    def __post_init__(self) -> None:
        self._baselines: WeakKeyDictionary[OpenFile, _Baselines] = WeakKeyDictionary()
        self.shown: dict[str, UndoneFix] = {}
        """What each of the findings is about, by its id."""

    def findings(self, path: str, file: OpenFile, text: str) -> list[Observed]:
        """A fault here is reported, and costs no other diagnostic."""
        found: dict[str, Observed] = {}
        with contained(self._project.notice), self._project.git.unless_partial():
            for edit in self._edits(path, file, text) if len(text) <= MAX_FILE_BYTES else ():
                findings = (self._finding(edit, each) for each in self._project.undone.in_edits([edit], 0))
                found |= {each.id: each for each in findings}
        return list(found.values())

    def _edits(self, path: str, file: OpenFile, text: str) -> list[FileEditText]:
        project, git = self._project, self._project.git
        if (known := self._baselines.get(file)) is None or known.head != git.head():
            committed = spelt_like(text, project.findings.context.committed(path) or "")
            texts = (committed, file.opened_with if known is None else None)
            first, second = (FormerText.of(each) if each else None for each in texts)
            self._baselines[file] = known = _Baselines(git.head(), first, second if second != first else None)
        # During a merge or a rebase, the file differs from HEAD by other people's commits.
        formers = (None if git.is_busy() or git.is_merging() else known.committed, known.opened)
        lines = split_lines(text)
        edits = [FileEditText(path, each, text) for each in formers if each and each.lines != lines]
        # Diagnostics never wait for the file's history. They are brought up to date once it has been read.
        if edits and not known.awaits_history and is_guarded(path) and (reading := project.past_hunks.start(path)):
            known.awaits_history = True
            reading.done.add_done_callback(lambda _: self._recheck_buffers())
        if edits:
            project.index.refresh_if_quick()
        return edits

    def _finding(self, edit: FileEditText, fix: UndoneFix) -> Observed:
        lines, code = split_lines(edit.text), "intent-guard" if fix.purpose else "undone-fix"
        problem = problem_at(
            lines, (fix.line - 1, None), code=code, message=undone_question(fix), severity="info", category="intent"
        )
        (found,) = self._project.findings.inspector.observed(CHECKER, edit.path, lines, [Reported(problem)], [True])
        # The id stays while the person goes on typing there, so that they are asked only once.
        id = f"{CHECKER}-{digest(edit.path, fix.source)}"
        self.shown[id] = fix
        return found.model_copy(update={"id": id, "fix": _restoration(edit, fix, len(lines))})


def _restoration(edit: FileEditText, fix: UndoneFix, size: int) -> Fix | None:
    def restored(was: range, now: range) -> Replacement:
        lacks_line_end = now.start == size > 0 and not edit.text.endswith(("\n", "\r"))
        text = "\n" * lacks_line_end + "".join(f"{edit.before.lines[number]}\n" for number in was)
        return Replacement((now.start, 0), (now.stop, 0), text)

    replacements = [restored(each.was, each.now) for each in sorted(fix.places, key=lambda each: each.now.start)]
    return Fix("Restore the lines", replacements, safe=False) if replacements else None
