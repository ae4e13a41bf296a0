"""Marks the places where a buffer takes back an earlier fix, since it was opened or since the last commit."""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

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
class _Baseline:
    head: str | None
    text: FormerText
    awaits_history: bool = False


@dataclass(eq=False)
class BufferGuard:
    _project: Project
    _recheck_buffers: Callable[[], None]

    def __post_init__(self) -> None:
        self._baselines: WeakKeyDictionary[OpenFile, _Baseline] = WeakKeyDictionary()
        self.shown: dict[str, UndoneFix] = {}
        """What each of the findings is about, by its id."""

    def findings(self, path: str, file: OpenFile, text: str) -> list[Observed]:
        project, head = self._project, self._project.git.head()
        if (baseline := self._baselines.get(file)) is None or baseline.head != head:
            former = file.opened_with if baseline is None else spelt_like(text, project.git.show(path) or text)
            self._baselines[file] = baseline = _Baseline(head, FormerText.of(former))
        if file.edited_at is None or len(text) > MAX_FILE_BYTES:
            return []
        # Diagnostics never wait for the file's history. They are brought up to date once it has been read.
        if not baseline.awaits_history and is_guarded(path) and (reading := project.past_hunks.start(path)):
            baseline.awaits_history = True
            reading.done.add_done_callback(lambda _: self._recheck_buffers())
        project.index.refresh_if_quick()
        edit = FileEditText(path, baseline.text, text)
        return [self._finding(edit, each) for each in project.undone.in_edits([edit], 0)]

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
