"""Defines `HookContext`, the state and helpers that the handlers of all hook events share."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.registry import agent_named
from ctx_ls.base.environment import OFF
from ctx_ls.base.errors import Busy, CtxError
from ctx_ls.base.hook_faults import note_fault
from ctx_ls.base.text import digest, read_text
from ctx_ls.briefing.budget import Item, Section
from ctx_ls.briefing.memory import ConversationMemory
from ctx_ls.briefing.wording import finding_line
from ctx_ls.findings.live_context import unsaved_in
from ctx_ls.findings.model import Finding
from ctx_ls.history.catch_up import QUICK_SECONDS
from ctx_ls.hooks.edit_preview import with_lf
from ctx_ls.privacy.policy import Policy
from ctx_ls.project import Project
from ctx_ls.store.files import limited_waits
from ctx_ls.store.index_upkeep import IndexUnfinished
from ctx_ls.store.layout import PROJECT_FILE, path_within

_MAX_LISTED = 15
_INDEX_SECONDS = 0.3


@dataclass(eq=False)
class HookContext:
    project: Project
    event: HookEvent
    without_worker: bool

    def __post_init__(self) -> None:
        self.dialect = agent_named(self.event.agent).dialect
        self.settings = self.project.preferences.current().hooks
        if not self.project.layout.initialised:
            # Only these parts work without a store, because they need nothing but git's history.
            parts = {name for name, value in self.settings if value is True} - {"enabled", "guard", "revival"}
            if self.project.git.is_left_out(PROJECT_FILE):
                parts.discard("constraints")  # In a sparse checkout, the rules are read from git.
            self.settings = self.settings.model_copy(update=dict.fromkeys(parts, False))
        self.pending: dict[str, str] = {}
        """The entries to add to `sent` once the reply is ready."""
        self._is_behind = self.without_worker

    @cached_property
    def memory(self) -> ConversationMemory:
        layout = self.project.layout
        return self.project.memory if layout.initialised else ConversationMemory(layout.lasting_cache)

    @cached_property
    def sent(self) -> dict[str, str]:
        """The state of each key that earlier replies in this conversation recorded, so that nothing is repeated."""
        return self.memory.sent(self.event.conversation)

    @cached_property
    def policy(self) -> Policy:
        return self.project.consent.policy()

    @cached_property
    def may_capture(self) -> bool:
        return self.project.layout.consent_file.exists()

    @property
    def remembers(self) -> bool:
        is_off = self.event.environment.get("SESSION_CONTEXT_ENABLED", "").lower() in OFF
        return self.settings.memory and self.may_capture and not is_off

    @cached_property
    def unsaved(self) -> set[str]:
        return unsaved_in(self.project.editors.states())

    def catch_up(self) -> None:
        """Imports what is new in the agents' logs if no worker does. A large backlog is read a part at a time."""
        index, is_behind, self._is_behind = self.project.index, self._is_behind, False

        def unless_busy() -> None:
            # If another process is writing the index, its current contents are good enough.
            with limited_waits(_INDEX_SECONDS), suppress(Busy):
                if is_behind:
                    self.project.catch_up.run(
                        seconds=QUICK_SECONDS, session=self.event.session, log=self.event.transcript
                    )
                else:
                    index.refresh()

        self.attempt(unless_busy)

    def attempt(self, step: Callable[[], Iterable[Section] | None]) -> list[Section]:
        """Runs one part of the reply, and drops the items that were already sent. An error loses only that part."""
        try:
            return [replace(each, items=[*filter(self._is_unsent, each.items)]) for each in step() or []]
        except IndexUnfinished:
            return []
        except Exception as error:
            note_fault(self.project.root, error)
            return []

    def _is_unsent(self, note: Item) -> bool:
        return note.key is None or self.sent.get(note.key) != note.state

    def relative(self, name: str | Path) -> str | None:
        """Returns the path from the root, or None if it does not belong to this worktree."""
        path = path_within(self.project.root, os.path.join(self.event.cwd, str(name).replace("\0", "")))
        return path.as_posix() if path and self.project.tree.is_own(path.as_posix()) else None

    def text(self, path: str) -> str | None:
        """Returns the file's text, "" if it is missing, or None if it is not text."""
        try:
            return with_lf(read_text(self.project.root / path, path))
        except CtxError:
            return None if os.path.lexists(self.project.root / path) else ""

    def findings_section(self, title: str, findings: list[Finding], occasion: str = "finding") -> Section:
        """Lists the findings not yet sent on this occasion, blockers first. A sent one's state is its file's path."""
        keyed = [(f"{occasion} {digest(each.id)}", each) for each in findings]
        fresh = sorted(
            ((key, each) for key, each in keyed if not self.sent.get(key)), key=lambda pair: not pair[1].blocking
        )
        # Findings that were only counted are not repeated either.
        self.pending |= {key: each.file for key, each in fresh[_MAX_LISTED:]}
        notes = [Item(finding_line(each), key, each.file) for key, each in fresh[:_MAX_LISTED]]
        return Section(title, notes, "`ctx findings` lists them", len(fresh) - len(notes))
