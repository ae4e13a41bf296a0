"""Puts our hooks and MCP server into an agent's project settings, and takes them out again."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal

from ctx_ls.agents.common import json_editing, toml_editing
from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.setup import SERVER_NAME, OffSwitch, Setup
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest, read_text
from ctx_ls.store.files import PRIVATE, make_private, read_json, replace_file, rewrite_text, writing
from ctx_ls.store.layout import Layout

_RUNS_OURS = re.compile(r"""(?:^|[/\\'" ])ctx-hook(?:\.exe)?['"]? """, re.I)
# A command that the user has changed does not match this, and is left alone.
_AS_WE_WRITE = re.compile(
    r"""(?:& )?(?:'.*/ctx-hook'|"[^"]*ctx-hook(?:\.exe)?"|\S*ctx-hook(?:\.exe)?) [\w-]+(?: 2>/dev/null \|\| true)?""",
    re.I,
)
_EMPTY = "{}\n"


def program(name: str) -> str:
    """Returns one of our programs' absolute path, because an agent started from the desktop has another PATH."""
    found = shutil.which(name, path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]))
    if found is None:
        raise CtxError(f"The `{name}` program is not on PATH; add its folder and try again.")
    return os.path.abspath(found)


def hook_command(path: str, agent: str, setup: Setup, *, on_windows: bool) -> str:
    if not on_windows:
        # If ctx-ls is uninstalled, the hook silently does nothing.
        return f"{shlex.quote(path)} {agent} 2>/dev/null || true"
    # Any of three shells may run it, and they share no way to silence it. Git Bash would eat backslashes.
    path = path.replace("\\", "/")
    template = "{program} {agent}" if re.fullmatch(r"[\w/:.-]+", path) else setup.windows_command
    return template.format(program=path, agent=agent)


class Installer:
    def __init__(self, layout: Layout, agent: Agent, setup: Setup) -> None:
        self._layout = layout
        self.agent = agent
        self.setup = setup
        self._toml_comment = f"Added by `ctx install {agent.name}`."
        self._state_file = layout.private / f"installed-{agent.name}-{digest(layout.root)}.json"
        self.files = list(dict.fromkeys([setup.hooks_file, setup.servers_file]))

    def install(self) -> list[str]:
        """Returns the files that changed. If one cannot be changed, none is."""
        kept = self._was_there()
        if kept is None:
            kept = [entry for name in self.files for entry in self._existing_entries(name)]
        texts = self._changed(lambda name, text: self._with_ours(name, self._without_ours(name, text, None)))
        make_private(self._layout.private)
        replace_file(self._state_file, json.dumps({"version": 1, "was_there": kept}).encode(), mode=PRIVATE)
        return self._write(texts)

    def uninstall(self) -> list[str]:
        kept = self._was_there() or []
        texts = self._changed(lambda name, text: self._without_ours(name, text, kept))
        changed = self._write(
            {name: None if name not in kept and text.strip() in ("", "{}") else text for name, text in texts.items()}
        )
        for folder in (folder for name in changed for folder in Path(name).parents[:-1]):
            if folder.as_posix() not in kept:
                with suppress(OSError):
                    (self._layout.root / folder).rmdir()
        self._state_file.unlink(missing_ok=True)
        return changed

    def commands(self) -> dict[str, str]:
        """Returns the command of each of our installed hooks, by event."""
        text = self._read(self.setup.hooks_file)
        try:
            return {str(keys[1]): command for keys, command in _our_hooks(text if text.strip() else _EMPTY, self.setup)}
        except (ValueError, RecursionError) as error:
            raise CtxError(f"{self.setup.hooks_file} is not valid ({error}).") from None

    def has_server(self) -> bool:
        return self._server() is not None

    def _server(self) -> object:
        with suppress(ValueError, RecursionError):
            return self._server_in(self._read(self.setup.servers_file))
        return None

    def _server_in(self, text: str) -> object:
        key, settings = self.setup.servers_key, _parse(self.setup.servers_file, text)
        servers = settings.get(key, {}) if isinstance(settings, dict) else None
        if not isinstance(servers, dict):
            raise ValueError(f"{key} is not a table")
        return servers.get(SERVER_NAME)

    def switched_off(self) -> Iterator[tuple[OffSwitch, Path]]:
        """Yields each of the agent's own settings that turns a part of ours off, with the file that holds it."""
        for switch in self.setup.off_switches:
            for file in self.setup.settings_files(self._layout.root):
                if (value := _value_in(file, switch.key)) is not None:
                    if switch.is_off(value):
                        yield switch, file
                    break

    def users_server(self) -> Literal["changed", "foreign"] | None:
        """Classifies a server `ctx` that differs from what we write, and that we therefore leave alone."""
        server = self._server()
        if server is None or _is_our_server(server):
            return None
        fields = server if isinstance(server, dict) else {}
        words = re.findall(r"[\w.-]+", f"{fields.get('command')} {fields.get('args')}")
        return "changed" if "mcp" in words and {"ctx", "ctx.exe"} & {*words} else "foreign"

    @property
    def name_taken_message(self) -> str:
        return (
            f"{self.setup.servers_file} already has another MCP server named `{SERVER_NAME}`, so ours was not added. "
            f"Rename that one, and run `ctx install {self.agent.name}` again."
        )

    def _was_there(self) -> list[str] | None:
        kept = (read_json(self._state_file) or {}).get("was_there")
        return kept if isinstance(kept, list) else None

    def _existing_entries(self, name: str) -> Iterator[str]:
        """Yields the files, folders and keys that exist before we install. Uninstalling keeps them even if empty."""
        paths = (Path(name), *Path(name).parents)
        yield from (path.as_posix() for path in paths if (self._layout.root / path).exists())
        with suppress(ValueError, RecursionError):
            yield from _keys_in(name, self._read(name))

    def _read(self, name: str) -> str:
        path = self._layout.inside(name)
        return read_text(path, name) if path.exists() else ""

    def _changed(self, change: Callable[[str, str], str]) -> dict[str, str]:
        texts = {}
        for name in self.files:
            before = self._read(name)
            text = before if name.endswith(".toml") or before.strip() else _EMPTY
            try:
                if (after := change(name, text)) != text:
                    texts[name] = after
            except (ValueError, RecursionError) as error:
                raise CtxError(
                    f"{name} is not valid ({error}), so nothing was changed; fix it and try again."
                ) from None
        return texts

    def _write(self, texts: Mapping[str, str | None]) -> list[str]:
        for name, text in texts.items():
            path = Path(os.path.realpath(self._layout.inside(name)))
            if text is None:
                with writing(path):
                    path.unlink()
            else:
                rewrite_text(path, name, text)
        return list(texts)

    def _with_ours(self, name: str, text: str) -> str:
        setup, server = self.setup, {"command": program("ctx"), "args": ["mcp"]}
        if name.endswith(".toml"):
            if self._server_in(text) is not None:
                return text
            try:
                return toml_editing.added(text, setup.servers_key, SERVER_NAME, server, self._toml_comment)
            except ValueError:
                raise CtxError(
                    f"{name} has {setup.servers_key} as an inline table, which cannot be added to, so nothing was "
                    f"changed. Write each server as a [{setup.servers_key}.NAME] table, and try again."
                ) from None
        if name == setup.hooks_file:
            command = hook_command(program("ctx-hook"), self.agent.name, setup, on_windows=os.name == "nt")
            for key, value in setup.hooks_header.items():
                text = text if json_editing.find(text, [key]) else json_editing.added(text, [], key, value)
            users_own = {keys[1] for keys, _ in _our_hooks(text, setup)}
            for event, matcher in setup.events.items():
                if event not in users_own:
                    text = json_editing.added(text, ["hooks", event], None, setup.hook_entry(command, matcher))
        if name == setup.servers_file and not json_editing.find(text, [setup.servers_key, SERVER_NAME]):
            text = json_editing.added(text, [setup.servers_key], SERVER_NAME, server)
        return text

    def _without_ours(self, name: str, text: str, kept: list[str] | None) -> str:
        """Removes our entries. If `kept` is given, it also removes the emptied containers that are not in it."""
        setup = self.setup
        if name.endswith(".toml"):
            is_ours = _is_our_server(self._server_in(text))
            return toml_editing.removed(text, setup.servers_key, SERVER_NAME, self._toml_comment) if is_ours else text
        emptied: list[Sequence[str | int]] = []
        while found := next((each for each in _our_hooks(text, setup) if _AS_WE_WRITE.fullmatch(each[1])), None):
            text = json_editing.removed(text, found[0])
            emptied += [found[0][:2], ["hooks"]]
        server = json_editing.find(text, keys := [setup.servers_key, SERVER_NAME])
        if server and _is_our_server(server.value):
            text = json_editing.removed(text, keys)
            emptied.append([setup.servers_key])
        if not emptied or kept is None:
            return text
        for container in sorted(emptied, key=len, reverse=True):
            node = json_editing.find(text, container)
            if node and not node.value and " ".join([name, *map(str, container)]) not in kept:
                text = json_editing.removed(text, container)
        if name not in kept:
            return _EMPTY if json_editing.parse(text).value == setup.hooks_header else text
        # Hooks that the user has added since may depend on our header.
        added = set(_keys_in(name, text)).difference(kept)
        ours = {f"{name} {key}": key for key in setup.hooks_header}
        if added <= ours.keys():
            for key in added:
                text = json_editing.removed(text, [ours[key]])
        return text


def installers(layout: Layout, agents: Iterable[Agent]) -> list[Installer]:
    """Returns an installer for each of these agents that can be set up."""
    return [Installer(layout, agent, agent.setup) for agent in agents if agent.setup]


def _parse(name: str, text: str) -> Any:
    return toml_editing.parse(text) if name.endswith(".toml") else json_editing.parse(text).value


def _value_in(file: Path, key: str) -> object:
    with suppress(CtxError, ValueError, RecursionError, KeyError, TypeError):
        return reduce(getitem, key.split("."), _parse(file.name, read_text(file, str(file))))
    return None


def _keys_in(name: str, text: str) -> Iterator[str]:
    for key, node in json_editing.parse(text).children.items():
        yield f"{name} {key}"
        yield from (f"{name} {key} {event}" for event in node.children if key == "hooks")


def _is_our_server(server: object) -> bool:
    """A server entry that the user has changed does not count as ours."""
    command = server.get("command") if isinstance(server, dict) else None
    return server == {"command": command, "args": ["mcp"]} and Path(str(command)).stem == "ctx"


def _our_hooks(text: str, setup: Setup) -> Iterator[tuple[list[str | int], str]]:
    """Yields the keys and command of each of our hooks. The keys lead to its whole group if it is alone there."""
    hooks, key = json_editing.find(text, ["hooks"]), setup.command_key
    for event, entries in hooks.children.items() if hooks else []:
        for number, entry in entries.children.items():
            inner = entry.children["hooks"].children if "hooks" in entry.children else {0: entry}
            for index, hook in inner.items():
                if key in hook.children and _RUNS_OURS.search(command := str(hook.value[key])):
                    yield ["hooks", event, number, *(["hooks", index] if len(inner) > 1 else [])], command
