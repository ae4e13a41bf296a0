"""Puts our hooks and servers into an agent's settings, in one scope, and takes them out again."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, reduce
from operator import getitem
from pathlib import Path
from typing import NamedTuple

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.excluded_files import ExcludedFiles
from ctx_ls.agents.common.hook_commands import HOOK_PROGRAM
from ctx_ls.agents.common.setup import SCOPES, OffSwitch, Scope, Setup, SetupTarget, program
from ctx_ls.agents.common.setup_parts import SERVER_NAME, File, Keys, OwnFile, Part, State, parse_settings
from ctx_ls.base.errors import CtxError, cause
from ctx_ls.base.text import decode, digest, read_text
from ctx_ls.base.user_folders import user_folder
from ctx_ls.git import Git
from ctx_ls.store.files import PRIVATE, make_private, read_json, replace_file, rewrite_text, writing
from ctx_ls.store.layout import Layout


class Installed(NamedTuple):
    """One part of a set-up, as its file has it now."""

    part: Part
    state: State | None
    programs: list[str]
    missing_events: list[str]
    changed_events: list[str]

    @property
    def names_this_machine(self) -> bool:
        return any("/" in each or "\\" in each for each in self.programs)


class Installer:
    def __init__(self, layout: Layout, git: Git, agent: Agent, setup: Setup, scope: Scope) -> None:
        self._layout, self._git = layout, git
        self.agent, self.setup, self.scope = agent, setup, scope
        dirs = layout.git_dirs
        self._clone = layout.root if dirs is None else dirs.common.parent if dirs.common.name == ".git" else dirs.top
        self._excluded = ExcludedFiles(layout, agent.name)
        self._state_file = (
            user_folder("data") / f"installed-{agent.name}.json"
            if scope == "user"
            else layout.private / f"installed-{agent.name}-{digest(layout.root)}.json"
        )
        self.parts = self._parts_in(scope)

    def in_scope(self, scope: Scope) -> "Installer":
        return Installer(self._layout, self._git, self.agent, self.setup, scope)

    @cached_property
    def shared_files(self) -> list[str]:
        """The files that a local set-up has to leave out, because git tracks them."""
        names = _names(self.parts) if self.scope == "local" and self._layout.git_dirs else []
        return [name for name in names if self._git.tracked(self._real_name(name))]

    @property
    def server_files(self) -> list[File]:
        return [part.file for part in self.parts if part.is_server_entry]

    @property
    def has_only_servers(self) -> bool:
        return all(part.is_server_entry for part in self.parts)

    def servers(self) -> list[Installed]:
        """Returns the entries for our servers that this scope's files have."""
        return [found for found in self.examine() if found.part.is_server_entry and found.state in ("ours", "changed")]

    def for_own_servers(self) -> "Installer":
        """Returns the narrowest scope that lists our servers in no file that the project's scope uses."""
        local = self.in_scope("local")
        return local if {*local.server_files}.isdisjoint(self.server_files) else self.in_scope("user")

    def install(self, *, only: Callable[[Part], bool] = lambda part: True) -> list[File]:
        """Returns the files that changed. If one cannot be changed, none is."""
        wanted = self.setup.parts(SetupTarget(self.agent.name, self.scope, self._clone, program))
        parts = [part for part in wanted if only(part) and part.file not in self.shared_files]
        if not parts:
            raise CtxError(
                f"Git tracks {' and '.join(self.shared_files)}, and {self.agent.label} has no other place for a local "
                "set-up; use --scope project or --scope user."
            )
        texts = self._changed(parts, lambda part, text: part.added(text))
        if users := next(filter(self._is_the_users, _names(parts)), None):
            raise CtxError(f"Here, {users} holds your own settings for every repository; use --scope user.")
        in_the_way = {file for each in texts for file in self._files_in_the_way(each)}
        kept = dict.fromkeys([*self._was_there(), *self._existing_entries(parts)])
        make_private(self._state_file.parent)
        replace_file(self._state_file, json.dumps({"version": 1, "was_there": [*kept]}).encode(), mode=PRIVATE)
        for file in in_the_way:
            with writing(file):
                file.unlink()
        # A file must be hidden from git before it names this machine's paths, and until it no longer does.
        names = list(map(self._real_name, _names(parts)))
        self._excluded.change(add=names if self.scope == "local" else ())
        self._write(texts)
        self._excluded.change(remove=names if self.scope == "project" else ())
        return list(texts)

    def uninstall(self, *, only: Callable[[Installed], bool] = lambda found: True) -> list[File]:
        kept, parts = self._was_there(), [found.part for found in self.examine() if found.state and only(found)]
        texts = self._changed(
            parts, lambda part, text: part.removed(text, lambda keys: _entry(part.file, keys) in kept)
        )
        self._write(
            {
                file: None if _entry(file) not in kept and text.strip() in ("", "{}") else text
                for file, text in texts.items()
            }
        )
        for folder in (folder for file in texts for folder in _folders_of(file) if _entry(folder) not in kept):
            with suppress(OSError):
                (self._layout.root / folder).rmdir()
        if self.scope == "local":
            in_use = _names(found.part for found in self.examine() if found.state == "changed")
            self._excluded.change(remove=[self._real_name(name) for name in _names(self.parts) if name not in in_use])
        with suppress(CtxError):
            if not any(self.in_scope(scope).is_installed() for scope in SCOPES if (scope == "user") == self._is_users):
                self._state_file.unlink(missing_ok=True)
        return list(texts)

    def take_over(self) -> list[File]:
        """Removes what 0.1.0 wrote for one person into the project's files, unless it was committed."""

        def is_personal(found: Installed) -> bool:
            if not found.names_this_machine or found.part.file in self.shared_files:
                return False
            return not self._examined(found.part, self._git.show(str(found.part.file)) or "").state

        project = self.in_scope("project")
        is_needed = self.scope != "project" and any(map(is_personal, project.examine()))
        return project.uninstall(only=is_personal) if is_needed else []

    def examine(self) -> list[Installed]:
        """Raises CtxError if a file that mentions us is not valid."""
        return [self._examined(part, self._read(part.file) if self._owns(part.file) else "") for part in self.parts]

    def is_installed(self) -> bool:
        return any(found.state in ("ours", "changed") for found in self.examine())

    def switched_off(self) -> Iterator[tuple[OffSwitch, Path]]:
        """Yields each of the agent's own settings that turns a part of ours off, with the file that holds it."""
        for switch in self.setup.off_switches:
            for file in self.setup.settings_files(self._layout.root):
                if (value := _value_in(file, switch.key)) is not None:
                    if switch.is_off(value):
                        yield switch, file
                    break

    @property
    def command(self) -> str:
        return f"ctx install {self.agent.name}" + f" --scope {self.scope}" * (self.scope != "project")

    def name_taken_message(self, part: Part) -> str:
        kind = "language server" if "lsp" in part.features else "MCP server"
        taken = f"{part.file} already has another {kind} named `{SERVER_NAME}`"
        taken = f"{part.file} is not a file that ctx-ls wrote" if isinstance(part, OwnFile) else taken
        return f"{taken}, so ours was not added. Rename that one, and run `{self.command}` again."

    @property
    def _is_users(self) -> bool:
        return self.scope == "user"

    def _examined(self, part: Part, text: str) -> Installed:
        # Other files are not parsed, so that the user's own settings cost nothing and are never called invalid.
        text = _or_empty(part.file, text if isinstance(part, OwnFile) or SERVER_NAME in text else "")
        with _naming(part.file):
            return Installed(
                part, part.state(text), part.programs(text), part.missing_events(text), part.changed_events(text)
            )

    def _owns(self, file: File) -> bool:
        """Where the local and the project's scope use one file, it is the local one's while we hide it from git."""
        if isinstance(file, Path):
            return True
        # We never write through a link that leads out of the repository.
        if self._is_the_users(file) or not self._real_path(file).is_relative_to(self._layout.root):
            return False
        if file not in _names(self._parts_in("project" if self.scope == "local" else "local")):
            return True
        is_hidden = (name := self._real_name(file)) in self._excluded and not self._git.tracked(name)
        return is_hidden == (self.scope == "local")

    def _is_the_users(self, name: str) -> bool:
        """In the home folder, a project's settings file is the user's own."""
        return self._real_path(name) in [self._real_path(part.file) for part in self._parts_in("user")]

    def _parts_in(self, scope: Scope) -> Sequence[Part]:
        """Only writing needs our programs' paths, so these parts lack them."""
        return self.setup.parts(SetupTarget(self.agent.name, scope, self._clone, locate=str))

    def _was_there(self) -> list[str]:
        kept = (read_json(self._state_file) or {}).get("was_there")
        return [each for each in kept if isinstance(each, str)] if isinstance(kept, list) else []

    def _existing_entries(self, parts: Sequence[Part]) -> Iterator[str]:
        """Yields the empty folders, the files and the keys that exist before we install. Uninstalling keeps them."""
        written = {part.file for part in parts if self._examined(part, self._read(part.file)).state == "ours"}
        for part in (part for part in parts if part.file not in written):
            for folder in _folders_of(part.file):
                with suppress(OSError):
                    yield from [] if os.listdir(self._layout.root / folder) else [_entry(folder)]
            if self._path(part.file).exists():
                keys = part.existing_keys(_or_empty(part.file, self._read(part.file)))
                yield from (_entry(part.file, each) for each in [(), *keys])

    def _files_in_the_way(self, file: File) -> Iterator[Path]:
        """Codex's sandbox leaves an empty file in the place of its folder."""
        for folder in _folders_of(file):
            if os.path.isfile(path := self._layout.root / folder):
                if path.stat().st_size or path.is_symlink():
                    raise CtxError(f"{folder} is a file, and {file} needs it to be a folder; move it and try again.")
                yield path

    def _path(self, file: File) -> Path:
        return self._real_path(file if isinstance(file, Path) else self._layout.inside(file))

    def _real_path(self, file: File) -> Path:
        return Path(os.path.realpath(self._layout.root / file))

    def _real_name(self, name: str) -> str:
        """Git knows a linked file by the name of its target."""
        path = self._real_path(name)
        return path.relative_to(self._layout.root).as_posix() if path.is_relative_to(self._layout.root) else name

    def _read(self, file: File) -> str:
        if not os.path.exists(self._layout.root / file):
            return ""
        if isinstance(file, str) or not file.is_file():
            return read_text(self._path(file), str(file))
        try:
            return decode(file.read_bytes())  # An agent's own state can outgrow the limit for a source file.
        except OSError as error:
            raise CtxError(f"Cannot read {file}: {cause(error)}.") from error

    def _changed(self, parts: Iterable[Part], change: Callable[[Part, str], str]) -> dict[File, str]:
        texts: dict[File, str] = {}
        for part in parts:
            self._path(part.file)  # This refuses a link that leads out of the repository, before anything is written.
            text = texts.get(part.file) or _or_empty(part.file, self._read(part.file))
            with _naming(part.file, ", so nothing was changed; fix it and try again"):
                if (after := change(part, text)) != text:
                    texts[part.file] = after
        return texts

    def _write(self, texts: Mapping[File, str | None]) -> None:
        for file, text in texts.items():
            path = self._path(file)
            if text is None:
                with writing(path):
                    path.unlink()
            else:
                rewrite_text(path, str(file), text, mode_if_new=PRIVATE if isinstance(file, Path) else 0o666)


def installers(layout: Layout, git: Git, agents: Iterable[Agent]) -> list[Installer]:
    """Returns an installer for each scope of each of these agents that can be set up."""
    return [Installer(layout, git, agent, agent.setup, scope) for agent in agents if agent.setup for scope in SCOPES]


def has_hooks(installer: Installer) -> bool:
    with suppress(CtxError):
        return any(HOOK_PROGRAM in each for found in installer.examine() for each in found.programs)
    return False


@contextmanager
def _naming(file: File, consequence: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise CtxError(f"{file} is not valid ({error}){consequence}.") from None


def _names(parts: Iterable[Part]) -> list[str]:
    return list(dict.fromkeys(part.file for part in parts if isinstance(part.file, str)))


def _or_empty(file: File, text: str) -> str:
    return "{}\n" if str(file).endswith(".json") and not text.strip() else text


def _folders_of(file: File) -> list[Path]:
    """Returns the folders that we may have made for a file, innermost first."""
    parents = Path(file).parents[:-1]
    return [each for each in parents if isinstance(file, str) or Path.home() in each.parents]


def _entry(file: File, keys: Keys = ()) -> str:
    return " ".join([Path(file).as_posix(), *map(str, keys)])


def _value_in(file: Path, key: str) -> object:
    with suppress(CtxError, ValueError, RecursionError, KeyError, TypeError):
        return reduce(getitem, key.split("."), parse_settings(file, read_text(file, str(file))))
    return None
