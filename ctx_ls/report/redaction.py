"""Keeps secrets and sensitive files out of the report, whatever the privacy mode."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from urllib.parse import unquote

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import printable, without_surrogates
from ctx_ls.privacy.policy import Policy
from ctx_ls.project import Project
from ctx_ls.store.layout import PROJECT_FILE


class ReportRedactor:
    def __init__(self, project: Project) -> None:
        try:
            team = project.configuration.team_privacy()
        except CtxError as error:
            raise CtxError(
                f"Fix the privacy settings in {PROJECT_FILE} first: they say what a report must hide."
            ) from error
        self._policy = Policy(team)
        self._in_any_case = Policy(team.model_copy(update={"patterns": [f"(?i){each}" for each in team.patterns]}))
        self._root = project.root
        self._paths: dict[str, str] = {}
        self._uses = Counter[str]()
        self._masked = cache(self._mask)
        self.name = cache(self._name)
        self.is_sensitive = cache(self._is_sensitive)
        self.secrets: set[str] = set()

    def _is_sensitive(self, path: str) -> bool:
        """Checks both the path and, for a symbolic link, its target."""
        real = os.path.relpath(os.path.realpath(self._root / path), self._root).replace(os.sep, "/")
        return self._policy.is_sensitive(path) or self._policy.is_sensitive(real)

    def clean(self, text: str) -> str:
        """Removes secrets and control characters. Every line keeps its number."""
        text, hidden = self._masked(text)
        self.secrets.update(hidden)
        return text

    def scan_ahead(self, texts: Iterable[str]) -> None:
        """Makes `clean` quick for these texts. Their secrets are not counted unless it is called."""
        for text in texts:
            self._masked(text)

    def _mask(self, text: str) -> tuple[str, list[str]]:
        text, hidden = self._policy.masked(without_surrogates(text), keep_lines=True)
        return printable(text), hidden

    def _name(self, name: str) -> str:
        """Cleans the name of a branch, a file or a person. There, "Project X" may be spelled `project-x`."""
        name = without_surrogates(name)
        spellings = {name, re.sub(r"[-_]", " ", name), name.replace("_", "-")}
        spans = sorted(span for each in spellings for span in self._in_any_case.custom_secrets(each))
        parts, done = [], 0
        for start, end, label in spans:
            if start >= done:
                parts += [name[done:start], f"[REDACTED:{label}]"]
                self.secrets.add(name[start:end])
            done = max(done, end)
        return self.clean("".join(parts) + name[done:])

    def path(self, path: str) -> str:
        """Cleans a path, and numbers those that become alike, because the page tells files apart by their paths."""
        if path not in self._paths:
            self._uses[name := self.name(path)] += 1
            self._paths[path] = name if self._uses[name] == 1 else f"{name} ({self._uses[name]})"
        return self._paths[path]

    def address(self, url: str | None) -> str | None:
        """Drops a link that has something to hide."""
        return url if url and self.name(unquote(url)) == unquote(url) else None
