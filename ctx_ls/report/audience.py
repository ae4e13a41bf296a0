"""Decides what a report's readers may see: all that this clone knows, or only what is committed."""

from collections.abc import Mapping

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import MAX_FILE_BYTES, file_stamp, is_notebook, require_text
from ctx_ls.git import GitError
from ctx_ls.history.sharing.shared_parts import SharedPart
from ctx_ls.project import Project
from ctx_ls.queries.summary import Summary
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import file_text


class Audience:
    def __init__(self, project: Project, *, shared_only: bool) -> None:
        self._project = project
        self.shared_only = shared_only
        self.decisions = project.decision_records(at_head=True) if shared_only else project.decisions
        self.tracked = set(project.git.committed_files()) if shared_only else project.git.tracked(".")
        self.changed = project.git.status().changed
        self._parts: dict[str, SharedPart] = {}

    def may_name(self, path: str) -> bool:
        return path in self.tracked or not self.shared_only

    def shows_uncommitted(self, path: str) -> bool:
        return not self.shared_only and (path in self.changed or path not in self.tracked)

    def text_of(self, path: str) -> str | None:
        """Returns None for a link, and for a file that is gone or is not text."""
        try:
            if not self.shared_only:
                return file_text(self._project.layout, path)
            file = self._project.root / path
            if file.is_symlink() or not (stamp := file_stamp(file)):
                return None
            # Git would hand over a huge file whole before it could be refused.
            text = self._project.git.show(path) if stamp[1] <= MAX_FILE_BYTES or is_notebook(path) else None
            return text and require_text(path, text)
        except GitError:
            raise
        except CtxError:
            return None

    def admit(self, intents: Mapping[str, Intent]) -> dict[str, Intent]:
        """Returns those that may be shown, each without what may not be."""
        if self.shared_only:
            self._parts = self._project.publisher.shared_parts(intents, committed=True)
        else:
            self._parts = {id: SharedPart(each, None) for id, each in intents.items()}
        return {id: part.intent for id, part in self._parts.items()}

    def shows(self, intent: str) -> bool:
        return intent in self._parts

    def may_quote(self, summary: Summary) -> bool:
        part = self._parts.get(summary.source)
        return summary.lead == "commit" or bool(part and part.holds(summary.text))
