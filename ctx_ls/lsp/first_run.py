"""Leads a person from an offer, through consent and the import, to a line that shows its prompt."""

import asyncio
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lsprotocol import types as lsp

from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode, digest, one_line
from ctx_ls.base.user_folders import user_folder
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.forms import Forms
from ctx_ls.lsp.workspace import Workspace
from ctx_ls.privacy.policy import Policy
from ctx_ls.project import Project
from ctx_ls.queries.consent_terms import PRIVACY_TERMS, audit_and_retention_terms
from ctx_ls.queries.conversations import conversations_found
from ctx_ls.queries.first_line import first_prompted_line
from ctx_ls.settings.team import PrivacyMode, PrivacySettings
from ctx_ls.store.files import private_folder
from ctx_ls.store.layout import PROJECT_FILE

ACTION = "Capture my prompts in this repository…"
_IMPORT, _ONLY_NEW, _DECLINE = "Import…", "Only New Prompts…", "No Thanks"
_CHOICES: dict[PrivacyMode, str] = {"local_only": "Private", "redacted": "Shared", "minimal": "No Text"}
_IMPORT_SECONDS = 3600


@dataclass(eq=False)
class FirstRun:
    _workspace: Workspace
    _client: Client
    _forms: Forms
    _is_quiet: bool
    """Whether to say nothing where there is nothing to import."""

    def __post_init__(self) -> None:
        self._invited: set[Path] = set()
        self._importing: set[Path] = set()

    def invite(self) -> None:
        """Makes the offer for each open folder in which this person has agreed to nothing."""
        if self._client.is_agent:
            return
        for project in (session.project for session in self._workspace.sessions):
            is_open = any(folder.is_relative_to(project.root) for folder in self._workspace.folders)
            if is_open and project.root not in self._invited and self._workspace.preferences.current().offer_init:
                self._invited.add(project.root)
                if not project.layout.consent_file.exists():
                    self._client.in_background(self._offer(project))

    async def _offer(self, project: Project) -> None:
        answered = user_folder("data") / "offered" / digest(project.root)
        if answered.exists():
            return
        found = await asyncio.to_thread(self._found, project)
        if not found:
            if not (self._is_quiet or project.layout.initialised):
                name = project.root.name
                self._client.inform(f"Run `ctx init --import-history` in {name} to see the prompts behind its code.")
        elif not self._client.can_ask:
            self._client.inform(f"{found} To import them, choose the code action “{ACTION}”")
        else:
            answer = await self._client.ask(f"{found} Import them, to see each line's prompt?", _IMPORT, _DECLINE)
            with suppress(OSError):  # The offer then comes again, which is all that is lost.
                (private_folder(answered.parent) / answered.name).touch()
            if answer == _IMPORT:
                await self._ask_for_consent(project, history=True)

    def _found(self, project: Project) -> str:
        is_alone = len(self._workspace.folders) < 2
        return conversations_found(project.git, "this repository" if is_alone else one_line(project.root.name, 60))

    async def start(self, uri: str | None, history: bool | None) -> None:
        """Runs the command, for a person who asked and needs no offer. Without `history`, they are asked about it."""
        if self._client.is_agent:
            raise CtxError("Only a person can agree to capture, in their editor or with `ctx init`.")
        project = self._workspace.session_for(uri).project
        if history is None and self._client.can_ask and (found := await asyncio.to_thread(self._found, project)):
            question = f"{found}\nImport them, to see each line's prompt? You choose next who may read them."
            if not (answer := await self._client.ask(question, _IMPORT, _ONLY_NEW)):
                return
            history = answer == _IMPORT
        await self._ask_for_consent(project, history=history is not False)

    async def _ask_for_consent(self, project: Project, *, history: bool) -> None:
        choices, terms = await asyncio.to_thread(_terms, project)
        past = ", past ones included" if history else ""
        question = f"Capture your prompts in {one_line(project.root.name, 60)}{past}?"
        on_answer = partial(self._on_answer, project, choices, history)
        if not self._client.can_ask:
            text = "\n\n".join(textwrap.fill(each, 76) for each in (question, *terms))
            wanted = f"one of: {', '.join(choices.values())}.\n\n{text}\n\nSaving agrees to it."
            await self._forms.open(project, "choice", wanted, on_answer)
        elif answer := await self._client.ask("\n\n".join([question, *terms]), *choices.values()):
            await on_answer(answer)

    async def _on_answer(self, project: Project, choices: dict[PrivacyMode, str], history: bool, answer: str) -> None:
        privacy = next((mode for mode, label in choices.items() if label.lower() == answer.lower()), None)
        if privacy is None:
            raise CtxError(f"Nothing was agreed to, because the answer is none of: {', '.join(choices.values())}.")
        if project.root in self._importing:
            raise CtxError("An import is already under way.")
        self._importing.add(project.root)
        try:
            await asyncio.to_thread(self._initialise, project, privacy, history)
        finally:
            self._importing.discard(project.root)
        self._workspace.refresh()
        await self._show_a_prompt(self._workspace.session_for(project.root.as_uri()).project)

    def _initialise(self, project: Project, privacy: PrivacyMode, history: bool) -> None:
        """Runs `ctx init` in a child, because a first import would slow every hover."""
        options = ["--yes", "--json", "--privacy", privacy, *["--import-history"] * history]
        with self._client.progress("Importing conversations" if history else "Setting up"):
            command = processes.module_command("ctx_ls.cli", "init", *options)
            try:
                result = processes.run(command, project.root, timeout=_IMPORT_SECONDS)
            except OSError as error:
                raise CtxError(f"`ctx init` failed: {error}.") from error
        if result.returncode:
            cause = decode(result.stderr).strip().rpartition("\n")[2].removeprefix("ctx: ")
            raise CtxError(cause or "`ctx init` failed; run it in a terminal to see why.")

    async def _show_a_prompt(self, project: Project) -> None:
        own = [each for each in self._workspace.buffers.values() if each.session.project is project]
        texts = {each.path: each.document.text for each in reversed(own) if not each.is_notebook}
        found = await asyncio.to_thread(first_prompted_line, project.index, project.lines, texts)
        if found is None:
            self._client.inform("Your prompts are captured from now on. No line of today's files has one yet.")
            return
        path, line, intent = found
        start = lsp.Position(line, 0)
        await self._client.show(project.root / path, lsp.Range(start, start))
        written = f"{path}:{line + 1} was written for “{one_line(intent.headline, 100)}”"
        self._client.inform(f"Ready. {written}. Hover on any line to see why it is there.")


def _terms(project: Project) -> tuple[dict[PrivacyMode, str], list[str]]:
    """Returns the choices that the team's settings leave, and the paragraphs that say what each means."""
    has_store = project.layout.initialised or project.git.is_left_out(PROJECT_FILE)
    team = project.configuration.team_privacy() if has_store else PrivacySettings()
    choices = {mode: label for mode, label in _CHOICES.items() if Policy(team, mode).mode == mode}
    store = "" if has_store else "This adds the folder .context/ to the repository. "
    rest = audit_and_retention_terms(project.configuration.team, project.index)
    meanings = [f"{label}: {PRIVACY_TERMS[mode]}" for mode, label in choices.items()]
    return choices, [*meanings, f"{store}Nothing leaves this machine unless you push it, or turn on a model.{rest}"]
