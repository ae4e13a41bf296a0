"""Offers revival to Python programs that build their own prompts."""

import logging
import os
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.prompts import without_preamble
from ctx_ls.api.arguments import listed
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.briefing.revival.block import Recalled
from ctx_ls.briefing.revival.prompt_analysis import files_in
from ctx_ls.project import Project
from ctx_ls.store.layout import find_root, is_plain_relative

OUTCOMES = ("success", "failure", "partial", "unknown")
Folder = str | os.PathLike[str] | None


@dataclass
class ContextEntry:
    id: int | None = None
    session_id: str = ""
    user_prompt: str = ""
    context_data: str = ""
    files_involved: list[str] = field(default_factory=list)
    timestamp: datetime | None = None
    outcome: str = "unknown"
    metadata: dict[str, Any] = field(default_factory=dict)
    relevance_score: float = 0.0
    compressed: bool = False


class ContextRevivalHook:
    """Store errors are logged and give an empty answer, so that a prompt can go ahead without its history."""

    def __init__(self, root: Path) -> None:
        self._project = Project(root, Notices(logging.getLogger("ctx_ls").warning))
        self.cache = self._project.revival.cache

    def generate_context_injection(self, prompt: str) -> str:
        try:
            self._project.catch_up.attempt()
            return self._project.revival.revive(prompt).text
        except CtxError as error:
            self._project.notice(str(error))
            return ""

    def extract_file_context(self, prompt: str) -> list[str]:
        return files_in(without_preamble(prompt), self._project.revival.settings)

    def get_health_status(self) -> dict[str, Any]:
        return self._project.revival.health()

    def retrieve(self, query: str, files: list[str], most: int) -> list[ContextEntry]:
        try:
            self._project.catch_up.attempt()
            return list(map(_entry, self._project.revival.retrieve(query, self._relative(files), most)))
        except CtxError as error:
            self._project.notice(str(error))
            return []

    def store(self, prompt: str, context: str, files: list[str], outcome: str) -> int | None:
        if outcome not in OUTCOMES:
            raise CtxError(f"The outcome is one of {', '.join(OUTCOMES)}, not {outcome!r}.")
        project = self._project
        try:
            if not project.layout.initialised:
                raise CtxError(f"{project.root} has no store to keep this in; run `ctx init` first.")
            id = project.notes.remember(prompt, context, self._relative(files), outcome, project.revival.settings)
            return _number(id)
        except CtxError as error:
            project.notice(str(error))
            return None

    def _relative(self, files: list[str]) -> list[str]:
        root = self._project.root
        paths = (os.path.relpath(root / name, root).replace(os.sep, "/") for name in listed(files))
        return list(filter(is_plain_relative, paths))


def _number(id: str) -> int:
    """Converts an intent's id to a number that JSON and SQLite can hold."""
    return int(id[:13], 16) if set(id[:13]) <= set("0123456789abcdef") else 0


def _entry(recalled: Recalled) -> ContextEntry:
    intent = recalled.intent
    return ContextEntry(
        id=_number(intent.id),
        session_id=intent.session,
        user_prompt=intent.request,
        context_data=recalled.account,
        files_involved=recalled.files,
        timestamp=datetime.fromisoformat(intent.timestamp),
        outcome=intent.outcome,
        metadata={"intent": intent.id, "agent": intent.agent, "outcome_reason": intent.outcome_reason},
        relevance_score=recalled.score,
        compressed=recalled.is_compressed,
    )


_hook_at = lru_cache(16)(ContextRevivalHook)


def get_context_revival_hook(project_dir: Folder = None) -> ContextRevivalHook:
    folder = Path(project_dir or ".").resolve()
    return _hook_at(find_root(folder) or folder)


def get_context_revival_injection(prompt: str, project_dir: Folder = None) -> str:
    return get_context_revival_hook(project_dir).generate_context_injection(prompt)


def store_conversation_context(
    user_prompt: str,
    context_data: str,
    files_involved: list[str] | None = None,
    outcome: str = "unknown",
    project_dir: Folder = None,
) -> int | None:
    return get_context_revival_hook(project_dir).store(user_prompt, context_data, files_involved or [], outcome)


def retrieve_relevant_context(
    query: str, files_involved: list[str] | None = None, max_results: int = 5, project_dir: Folder = None
) -> list[ContextEntry]:
    return get_context_revival_hook(project_dir).retrieve(query, files_involved or [], max_results)
