"""Puts our hooks and MCP server into an agent's project settings, and takes them out again."""

import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from ctx_ls.agents.common import json_editing
from ctx_ls.agents.common.setup import CLIENTS
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest, read_text
from ctx_ls.store.files import PRIVATE, make_private, read_json, replace_file, rewrite_text, writing
from ctx_ls.store.layout import Layout

SERVER = "ctx"
_RUNS_OURS = re.compile(r"""(?:^|[/\\'" ])ctx-hook(?:\.exe)?['"]? """, re.I)
# A command that the user has added to is theirs.
_AS_WE_WRITE = re.compile(
    r"""(?:& )?(?:'.*/ctx-hook'|"[^"]*ctx-hook(?:\.exe)?"|\S*ctx-hook(?:\.exe)?) [\w-]+(?: 2>/dev/null \|\| true)?""",
    re.I,
)
_TOML_OPENING = "# Added by `ctx install codex`.\n"
_TOML_BLOCK = re.compile(
    rf"(?:\r?\n)?{re.escape(_TOML_OPENING[:-1])}\r?\n\[mcp_servers\.ctx\]\r?\n(?:(?:command|args) = .*\n?)*"
)
_TOML_TABLE = re.compile(
    rf"(?m)(?:^{re.escape(_TOML_OPENING[:-1])}\s*)?^[ \t]*\[mcp_servers\.ctx\].*\n"
    r"(?:\s*command\s*=.*\n?|\s*args\s*=\s*\[[^\]]*\].*\n?)*"
)
_EMPTY = "{}\n"


def program(name: str) -> str:
    """By its whole path: an agent that a desktop starts has another PATH."""
    found = shutil.which(name, path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]))
    if found is None:
        raise CtxError(f"The `{name}` program is not on PATH; add its folder and try again.")
    return os.path.abspath(found)


def hook_command(path: str, agent: str, *, on_windows: bool) -> str:
    if not on_windows:
        # Once ctx-ls is gone, the hook does nothing, and says nothing.
        return f"{shlex.quote(path)} {agent} 2>/dev/null || true"
    # Any of three shells may run it, and they share no way to silence it. Git Bash would eat backslashes.
    path = path.replace("\\", "/")
    template = "{program} {agent}" if re.fullmatch(r"[\w/:.-]+", path) else CLIENTS[agent].windows_command
    return template.format(program=path, agent=agent)


class Installer:
    def __init__(self, layout: Layout, agent: str) -> None:
        self._layout = layout
        self._agent = agent
        self._client = CLIENTS[agent]
        self._notes_file = layout.private / f"installed-{agent}-{digest(layout.root)}.json"
        self.files = list(dict.fromkeys([self._client.hooks_file, self._client.servers_file]))

    def install(self) -> list[str]:
        """Returns the files that changed. If one cannot be changed, none is."""
        kept = self._was_there()
        if kept is None:
            kept = [mark for name in self.files for mark in self._marks_of(name)]
        texts = self._changed(lambda name, text: self._with_ours(name, self._without_ours(name, text, None)))
        make_private(self._layout.private)
        replace_file(self._notes_file, json.dumps({"version": 1, "was_there": kept}).encode(), mode=PRIVATE)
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
        self._notes_file.unlink(missing_ok=True)
        return changed

    def commands(self) -> dict[str, str]:
        """Our hooks that are there now, by event."""
        text = self._read(self._client.hooks_file)
        try:
            return {str(keys[1]): command for keys, command in _our_hooks(text if text.strip() else _EMPTY)}
        except (ValueError, RecursionError) as error:
            raise CtxError(f"{self._client.hooks_file} is not valid ({error}).") from None

    def has_server(self) -> bool:
        return self._server() is not None

    def _server(self) -> object:
        text, name = self._read(self._client.servers_file), self._client.servers_file
        with suppress(ValueError, RecursionError):
            if name.endswith(".toml"):
                return _server_in_toml(text)
            return node.value if (node := json_editing.find(text, [self._client.servers_key, SERVER])) else None
        return None

    def users_server(self) -> Literal["changed", "foreign"] | None:
        """Of a server `ctx` that is not as we write it, and that we therefore leave alone."""
        server = self._server()
        if server is None or _is_our_server(server):
            return None
        fields = server if isinstance(server, dict) else {}
        words = re.findall(r"[\w.-]+", f"{fields.get('command')} {fields.get('args')}")
        return "changed" if "mcp" in words and {"ctx", "ctx.exe"} & {*words} else "foreign"

    @property
    def name_is_taken(self) -> str:
        return (
            f"{self._client.servers_file} already has another MCP server named `{SERVER}`, so ours was not added. "
            f"Rename that one, and run `ctx install {self._agent}` again."
        )

    def _was_there(self) -> list[str] | None:
        kept = (read_json(self._notes_file) or {}).get("was_there")
        return kept if isinstance(kept, list) else None

    def _marks_of(self, name: str) -> Iterator[str]:
        """The files, folders and keys that are the user's own, and stay even when empty."""
        yield from (
            each.as_posix() for each in (Path(name), *Path(name).parents) if (self._layout.root / each).exists()
        )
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
                    f"{name} is not valid ({error}), so nothing was changed; mend it and try again."
                ) from None
        return texts

    def _write(self, texts: dict[str, str | None] | dict[str, str]) -> list[str]:
        for name, text in texts.items():
            path = Path(os.path.realpath(self._layout.inside(name)))
            if text is None:
                with writing(path):
                    path.unlink()
            else:
                rewrite_text(path, name, text)
        return list(texts)

    def _with_ours(self, name: str, text: str) -> str:
        client, server = self._client, {"command": program("ctx"), "args": ["mcp"]}
        if name.endswith(".toml"):
            if _server_in_toml(text) is not None:
                return text
            block = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in server.items())
            block = "\n" * bool(text) + f"{_TOML_OPENING}[mcp_servers.{SERVER}]\n{block}"
            text += block.replace("\n", "\r\n" if "\r\n" in text else "\n")
            try:
                _toml(text)
            except ValueError:
                raise CtxError(
                    f"{name} has mcp_servers as an inline table, which cannot be added to, so nothing was changed. "
                    "Write each server as a [mcp_servers.NAME] table, and try again."
                ) from None
            return text
        if name == client.hooks_file:
            command = hook_command(program("ctx-hook"), self._agent, on_windows=os.name == "nt")
            for key, value in client.header.items():
                text = text if json_editing.find(text, [key]) else json_editing.added(text, [], key, value)
            users_own = {keys[1] for keys, _ in _our_hooks(text)}
            for event, matcher in client.events.items():
                if event not in users_own:
                    text = json_editing.added(text, ["hooks", event], None, client.entry(command, matcher))
        if name == client.servers_file and not json_editing.find(text, [client.servers_key, SERVER]):
            text = json_editing.added(text, [client.servers_key], SERVER, server)
        return text

    def _without_ours(self, name: str, text: str, kept: list[str] | None) -> str:
        """With `kept`, what we made to hold our entries goes too."""
        if name.endswith(".toml"):
            return _without_our_table(text)
        client = self._client
        emptied: list[Sequence[str | int]] = []
        while found := next((each for each in _our_hooks(text) if _AS_WE_WRITE.fullmatch(each[1])), None):
            text = json_editing.removed(text, found[0])
            emptied += [found[0][:2], ["hooks"]]
        server = json_editing.find(text, keys := [client.servers_key, SERVER])
        if server and _is_our_server(server.value):
            text = json_editing.removed(text, keys)
            emptied.append([client.servers_key])
        for place in sorted(emptied, key=len, reverse=True) if kept is not None else []:
            node = json_editing.find(text, place)
            if node and not node.value and " ".join([name, *map(str, place)]) not in (kept or []):
                text = json_editing.removed(text, place)
        if not emptied or kept is None:
            return text
        if name not in kept:
            return _EMPTY if json_editing.parse(text).value == client.header else text
        # Hooks that the user has added since may depend on our header.
        added = set(_keys_in(name, text)).difference(kept)
        ours = {f"{name} {key}": key for key in client.header}
        for mark in added if added <= ours.keys() else []:
            text = json_editing.removed(text, [ours[mark]])
        return text


def _keys_in(name: str, text: str) -> Iterator[str]:
    for key, node in json_editing.parse(text).children.items():
        yield f"{name} {key}"
        yield from (f"{name} {key} {event}" for event in node.children if key == "hooks")


def _is_our_server(server: object) -> bool:
    """One that the user has added to is theirs."""
    command = server.get("command") if isinstance(server, dict) else None
    return server == {"command": command, "args": ["mcp"]} and Path(str(command)).stem == "ctx"


def _toml(text: str) -> dict[str, Any]:
    return tomllib.loads(text)


def _server_in_toml(text: str) -> object:
    servers = _toml(text).get("mcp_servers", {})
    if not isinstance(servers, dict):
        raise ValueError("mcp_servers is not a table")
    return servers.get(SERVER)


def _without_our_table(text: str) -> str:
    """Unchanged if the user has added to it, or if anything else would be read differently."""
    if not _is_our_server(_server_in_toml(text)):
        return text
    wanted = _toml(text)
    del wanted["mcp_servers"][SERVER]
    # The second is for a table that another program has written out again.
    for pattern in (_TOML_BLOCK, _TOML_TABLE):
        rest = pattern.sub(lambda found: _line_end_for(found, text), text)
        with suppress(ValueError):
            if {"mcp_servers": {}} | _toml(rest) == wanted:
                return rest
    return text


def _line_end_for(block: re.Match[str], text: str) -> str:
    """The block may hold the end of the line before it, which what follows needs."""
    is_between = text[: block.start()] and text[block.end() :] and text[block.start() - 1] != "\n"
    return ("\r\n" if "\r\n" in text else "\n") if is_between else ""


def _our_hooks(text: str) -> Iterator[tuple[list[str | int], str]]:
    """The keys of each, and its command. A group that also holds the user's hooks is not ours as a whole."""
    hooks = json_editing.find(text, ["hooks"])
    for event, entries in hooks.children.items() if hooks else []:
        for number, entry in entries.children.items():
            inner = entry.children["hooks"].children if "hooks" in entry.children else {0: entry}
            for place, hook in inner.items():
                if "command" in hook.children and _RUNS_OURS.search(command := str(hook.value["command"])):
                    yield ["hooks", event, number, *(["hooks", place] if len(inner) > 1 else [])], command
