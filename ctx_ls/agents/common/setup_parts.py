"""Defines the kinds of entry that a set-up consists of. Each adds itself to a file's text, and takes itself out."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from ctx_ls.agents.common import json_editing, toml_editing
from ctx_ls.agents.common.hook_commands import is_as_we_write, program_in, runs_our_hook
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest

SERVER_NAME = "ctx"
File = str | Path
"""A string is relative to the repository's root. A path lies among the user's own settings."""
Feature = Literal["hooks", "mcp", "lsp"]
Keys = Sequence[str | int]
WasThere = Callable[[Keys], bool]
"""Tells whether the file had these keys before we installed. No keys stand for the file itself."""
State = Literal["ours", "changed", "foreign"]
"""An entry is as some release wrote it, or the user has changed it, or it only has the name that we need."""

_COMMAND_KEYS = ("command", "commandWindows", "bash", "powershell")
_TOML_COMMENT = "Added by `ctx install {}`."


@dataclass(frozen=True)
class Part(ABC):
    """Its methods raise ValueError for a text that is not valid."""

    file: File
    features: tuple[Feature, ...] = field(default=("hooks",), kw_only=True)

    @property
    def is_server_entry(self) -> bool:
        """An agent starts such an entry's program without asking whether it exists, which a plugin does ask."""
        return "hooks" not in self.features

    @abstractmethod
    def state(self, text: str) -> State | None: ...

    @abstractmethod
    def added(self, text: str) -> str:
        """Adds the entry, or brings it up to date. One that is not ours stays."""

    @abstractmethod
    def removed(self, text: str, was_there: WasThere) -> str: ...

    @abstractmethod
    def programs(self, text: str) -> list[str]:
        """Returns the names or paths of the programs that the installed entries start."""

    def missing_events(self, text: str) -> list[str]:
        return []

    def changed_events(self, text: str) -> list[str]:
        return []

    def existing_keys(self, text: str) -> list[Keys]:
        """Returns what `WasThere` will be asked about, if the text has it."""
        return []


@dataclass(frozen=True)
class JsonHooks(Part):
    """Lists of hooks under `hooks`, by event."""

    entries: Mapping[str, Mapping[str, object]]
    header: Mapping[str, object] = field(default_factory=dict)
    """Other keys that the file needs."""

    def state(self, text: str) -> State | None:
        return "changed" if self.changed_events(text) else "ours" if any(_our_hooks(text)) else None

    def added(self, text: str) -> str:
        for key, value in self.header.items():
            text = text if json_editing.find(text, [key]) else json_editing.added(text, [], key, value)
        for event, entry in self.entries.items():
            present = [json_editing.find(text, keys) for keys, _ in _our_hooks(text) if keys[1] == event]
            # An entry that is up to date keeps its place, by which Codex remembers that it was approved.
            if [node and node.value for node in present] != [entry]:
                text = _without_hooks(text, event)
                if event not in self.changed_events(text):
                    text = json_editing.added(text, ["hooks", event], None, entry)
        return text

    def removed(self, text: str, was_there: WasThere) -> str:
        events = dict.fromkeys(keys[1] for keys, commands in _our_hooks(text) if all(map(is_as_we_write, commands)))
        for event in events:
            text = _without_empty(_without_hooks(text, event), ["hooks", event], was_there)
        # Hooks that the user has added since may depend on our header.
        new = [keys for keys in self.existing_keys(text) if not was_there(keys)] if events else []
        for keys in new if all(keys[0] in self.header for keys in new) else []:
            text = json_editing.removed(text, keys)
        return text

    def programs(self, text: str) -> list[str]:
        return [program_in(commands[0]) for _, commands in _our_hooks(text)]

    def missing_events(self, text: str) -> list[str]:
        return sorted(self.entries.keys() - {keys[1] for keys, _ in _our_hooks(text)})

    def changed_events(self, text: str) -> list[str]:
        return [str(keys[1]) for keys, commands in _our_hooks(text) if not all(map(is_as_we_write, commands))]

    def existing_keys(self, text: str) -> list[Keys]:
        top = json_editing.parse(text).children
        events = top["hooks"].children if "hooks" in top else {}
        return [*([key] for key in top), *(["hooks", event] for event in events)]


@dataclass(frozen=True)
class ServerEntry(Part):
    """A server named `ctx`, in the JSON object or TOML table that `keys` lead to."""

    keys: tuple[str, ...]
    entry: Mapping[str, object]
    agent: str = ""
    """The name in the comment above a TOML table."""
    features: tuple[Feature, ...] = field(default=("mcp",), kw_only=True)

    def state(self, text: str) -> State | None:
        return None if (found := self._found(text)) is None else _server_state(found, self.entry)

    def added(self, text: str) -> str:
        if self.state(text) in ("changed", "foreign") or self._found(text) == self.entry:
            return text
        text = self.removed(text, lambda keys: True)
        if not is_toml(self.file):
            return json_editing.added(text, self.keys, SERVER_NAME, self.entry)
        try:
            return toml_editing.added(text, self.keys[0], SERVER_NAME, self.entry, _TOML_COMMENT.format(self.agent))
        except ValueError:
            raise CtxError(
                f"{self.file} has {self.keys[0]} as an inline table, which cannot be added to, so nothing was "
                f"changed. Write each server as a [{self.keys[0]}.NAME] table, and try again."
            ) from None

    def removed(self, text: str, was_there: WasThere) -> str:
        if self.state(text) != "ours":
            return text
        if is_toml(self.file):
            return toml_editing.removed(text, self.keys[0], SERVER_NAME, _TOML_COMMENT.format(self.agent))
        return _without_empty(json_editing.removed(text, [*self.keys, SERVER_NAME]), self.keys, was_there)

    def programs(self, text: str) -> list[str]:
        return [self._found(text)["command"]] if self.state(text) == "ours" else []

    def existing_keys(self, text: str) -> list[Keys]:
        parents = (self.keys[: count + 1] for count in range(len(self.keys)))
        return [keys for keys in parents if not is_toml(self.file) and json_editing.find(text, keys)]

    def _found(self, text: str) -> Any:
        servers = parse_settings(self.file, text)
        for key in self.keys:
            servers = servers.get(key, {}) if isinstance(servers, dict) else None
        if not isinstance(servers, dict):
            raise ValueError(f"{self.keys[-1]} is not a table")
        return servers.get(SERVER_NAME)


@dataclass(frozen=True)
class TomlList(Part):
    """Hooks, or one server, as the tables of a TOML array."""

    key: str
    entries: Sequence[Mapping[str, object]]
    agent: str

    def state(self, text: str) -> State | None:
        states = set(self._found(text).values())
        return min(states, default=None)

    def added(self, text: str) -> str:
        tables = self._tables(text)
        if self.state(text) in ("changed", "foreign") or [tables[at] for at in self._found(text)] == self.entries:
            return text
        text = self.removed(text, lambda keys: True)
        try:
            return toml_editing.with_tables(text, self.key, self.entries, _TOML_COMMENT.format(self.agent))
        except ValueError:
            raise CtxError(
                f"{self.file} has {self.key} as an inline list, which cannot be added to, so nothing was changed. "
                f"Write each item as a [[{self.key}]] table, remove `{self.key} = [...]`, and try again."
            ) from None

    def removed(self, text: str, was_there: WasThere) -> str:
        ours = [at for at, state in self._found(text).items() if state == "ours"]
        return toml_editing.without_tables(text, self.key, ours, _TOML_COMMENT.format(self.agent)) if ours else text

    def programs(self, text: str) -> list[str]:
        tables = self._tables(text)
        commands = [tables[at]["command"] for at, state in self._found(text).items() if state == "ours"]
        return [*map(program_in, commands)] if "hooks" in self.features else commands

    def _tables(self, text: str) -> list[dict[str, Any]]:
        tables = toml_editing.parse(text).get(self.key, [])
        if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
            raise ValueError(f"{self.key} is not a list of tables")
        return tables

    def _found(self, text: str) -> dict[int, State]:
        tables = list(enumerate(self._tables(text)))
        if "hooks" not in self.features:
            return {at: _server_state(each, self.entries[0]) for at, each in tables if each.get("name") == SERVER_NAME}
        commands = {at: command for at, each in tables if runs_our_hook(command := str(each.get("command")))}
        return {at: "ours" if is_as_we_write(command) else "changed" for at, command in commands.items()}


@dataclass(frozen=True)
class OwnFile(Part):
    """A file that is wholly ours, such as a plugin. Its first line has a digest, which shows a user's changes."""

    body: Callable[[], str]
    comment_mark: str

    def state(self, text: str) -> State | None:
        if found := re.match(r".* Written by `ctx install` \((\w+)\)\..*\n", text):
            return "ours" if found[1] == _digest_of_words(text[found.end() :]) else "changed"
        return "foreign" if text.strip() else None

    def added(self, text: str) -> str:
        body = self.body()
        mark = f"Written by `ctx install` ({_digest_of_words(body)})."
        if self.state(text) in ("changed", "foreign") or mark in text:
            return text
        return f"{self.comment_mark} {mark} If you change this file, ctx-ls no longer updates it.\n{body}"

    def removed(self, text: str, was_there: WasThere) -> str:
        return "" if self.state(text) == "ours" else text

    def programs(self, text: str) -> list[str]:
        named = re.findall(r'(?:ctx|hook|command): "((?:[^"\\]|\\.)*)"', text) if self.state(text) == "ours" else []
        return [each.replace("\\\\", "\\") for each in named]


def is_toml(file: File) -> bool:
    return str(file).endswith(".toml")


def parse_settings(file: File, text: str) -> Any:
    if is_toml(file):
        return toml_editing.parse(text)
    try:
        return json.loads(text)  # This is far quicker, and an agent's file of state can be large.
    except ValueError:
        return json_editing.parse(text).value


def _digest_of_words(text: str) -> str:
    """A formatter, or git's line endings, do not change this."""
    return digest(re.sub(r"\W", "", text))[:8]


def _server_state(found: object, entry: Mapping[str, object]) -> State:
    """An earlier release may have written fewer fields, or shorter lists."""
    fields, wanted = found if isinstance(found, dict) else {}, PureWindowsPath(str(entry["command"])).stem

    def is_ours(key: str) -> bool:
        own, given = entry.get(key), fields.get(key)
        if isinstance(own, dict) and isinstance(given, dict):
            return all(own.get(name) == value for name, value in given.items())
        if isinstance(own, list) and isinstance(given, list):
            return bool(given) and all(each in own for each in given)
        return own == given

    if PureWindowsPath(str(fields.get("command"))).stem == wanted and all(
        map(is_ours, {*fields, "args"} - {"command"})
    ):
        return "ours"
    words = {
        word.removesuffix(".exe") for word in re.findall(r"[\w.-]+", f"{fields.get('command')} {fields.get('args')}")
    }
    return "changed" if wanted in words and ("mcp" in words or "args" not in entry) else "foreign"


def _our_hooks(text: str) -> Iterator[tuple[list[str | int], list[str]]]:
    """Yields the keys and commands of each of our hooks. The keys lead to its whole group if it is alone there."""
    hooks = json_editing.find(text, ["hooks"])
    for event, entries in hooks.children.items() if hooks else []:
        for number, entry in entries.children.items():
            inner = entry.children["hooks"].children if "hooks" in entry.children else {0: entry}
            for index, hook in inner.items():
                commands = [str(hook.value[key]) for key in _COMMAND_KEYS if key in hook.children]
                if any(map(runs_our_hook, commands)):
                    yield ["hooks", event, number, *(["hooks", index] if len(inner) > 1 else [])], commands


def _without_hooks(text: str, event: str | int) -> str:
    while ours := [keys for keys, each in _our_hooks(text) if keys[1] == event and all(map(is_as_we_write, each))]:
        text = json_editing.removed(text, ours[0])
    return text


def _without_empty(text: str, keys: Keys, was_there: WasThere) -> str:
    """Removes the container at `keys`, and then its parents, as long as they are empty and were added by us."""
    while keys and (node := json_editing.find(text, keys)) and not node.value and not was_there(keys):
        text, keys = json_editing.removed(text, keys), keys[:-1]
    return text
