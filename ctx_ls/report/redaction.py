"""Keeps secrets and sensitive files out of the report, whatever the privacy mode."""

import os

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import printable, without_surrogates
from ctx_ls.privacy.policy import Policy
from ctx_ls.project import Project
from ctx_ls.store.layout import PROJECT_FILE


class ReportRedactor:
    def __init__(self, project: Project) -> None:
        try:
            self._policy = Policy(project.configuration.team_privacy())
        except CtxError as error:
            raise CtxError(
                f"Fix the privacy settings in {PROJECT_FILE} first: they say what a report must hide."
            ) from error
        self._root = project.root
        self.secrets: set[str] = set()

    def is_sensitive(self, path: str) -> bool:
        """Checks both the path and, for a symbolic link, its target."""
        real = os.path.relpath(os.path.realpath(self._root / path), self._root).replace(os.sep, "/")
        return self._policy.is_sensitive(path) or self._policy.is_sensitive(real)

    def clean(self, text: str) -> str:
        """Removes secrets and control characters. Every line keeps its number."""
        text, hidden = self._policy.masked(without_surrogates(text), keep_lines=True)
        self.secrets.update(hidden)
        return printable(text)
