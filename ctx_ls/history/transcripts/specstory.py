"""Lists and reads the Markdown files that SpecStory keeps in `.specstory/history`."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ctx_ls.agents.common.log_events import Event, Narration, Prompt, Reply
from ctx_ls.agents.common.log_reader import MALFORMED, parse_time
from ctx_ls.agents.registry import agent_named, our_name_for
from ctx_ls.base.clock import from_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode, digest, split_lines
from ctx_ls.git import Git
from ctx_ls.history.transcripts.specstory_edits import patches_in, steering_in
from ctx_ls.history.transcripts.transcript import Transcript, TranscriptLog
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.transcripts import SPECSTORY

SOURCE = "specstory"
_HEAD_BYTES = 2000
_SESSION = re.compile(r"(?m)^<!-- ([\w .-]+?) Session (\S+)")
_ROLE = re.compile(r"_\*\*(User|Agent|Assistant|)( - sidechain)?(?: \((.*)\))?\*\*_\s*")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ _T](\d\d)[:-](\d\d)(?:[:-](\d\d))?(Z|[+-]\d\d:?\d\d)?")
_BLOCK = re.compile(r"\s*<(tool-use|think|details)[\s>]")
_FILLER = re.compile(r"\s*|---\s*|Tool use: \*\*.*|<!-- message-id: .*")
# SpecStory can move a conversation to another agent, and these notes of the first go with it.
_INTERJECTION = re.compile(r"\[Request interrupted by user|\[Image: source:")
_COMMAND = re.compile(r"<command-(?:message|name)>")
# The editors' extension names the editor, and the command line names the agent with a suffix.
_LABELS = {"vscode": "GitHub Copilot", "vs code copilot": "GitHub Copilot"}
# Without a header, a file is from the time when only this editor was recorded.
_FIRST_AGENT = "Cursor"


class _Header(NamedTuple):
    agent: str
    session: str
    time: float


@dataclass
class _Message:
    is_user: bool
    is_delegated: bool
    time: float
    parts: list[tuple[str, list[str]]] = field(default_factory=list)
    """The lines of each block with its tag, which is empty for prose."""


def histories(layout: Layout, git: Git, index: Index) -> list[Transcript]:
    """Returns the files at the root, and the tracked ones of any subfolder."""
    paths = {f"{SPECSTORY}/{file.name}" for file in (layout.root / SPECSTORY).glob("*.md")}
    paths.update(git.tracked_containing(f"/{SPECSTORY}/") if paths else [])
    authors = cache(partial(_authors, git, paths))
    found = []
    for path in sorted(each for each in paths if each.endswith(".md")):
        with suppress(OSError, CtxError):
            file = layout.inside(path)
            if file.is_file() and (header := _header(file)):
                status = file.stat()
                logged = [from_iso(each.timestamp) for each in index.session(header.session) if each.source != SOURCE]
                version = digest(path, status.st_size, status.st_mtime_ns)
                read = partial(_read, file, path, header, authors)
                found.append(Transcript(SOURCE, version, header.time, status.st_size, read, min(logged, default=None)))
    return found


def _authors(git: Git, paths: set[str]) -> dict[str, str]:
    """A file is the work of whoever first committed it. One that no commit has is this person's."""
    folders = sorted({os.path.dirname(path) for path in paths})
    entries, cut_short = git.log_with_changes("--diff-filter=A", "--full-history", paths=folders), git.shallow_commits()
    added = {
        each.path: "unknown" if entry.commit.sha in cut_short else entry.commit.author
        for entry in entries
        for each in entry.changes
    }
    return dict.fromkeys(paths - {*git.committed_files(*folders)}, git.config("user.name") or "unknown") | added


def _header(file: Path) -> _Header | None:
    with file.open("rb") as opened:
        head = decode(opened.read(_HEAD_BYTES)).partition("_**")[0]
    time = _time_in(file.name) or _time_in(head)
    if "SpecStory" not in head or time is None:
        return None
    named = _SESSION.search(head)
    label = re.sub(r" (?:cli|ide|tui)$", "", named[1].lower()) if named else _FIRST_AGENT
    return _Header(our_name_for(_LABELS.get(label, label)), named[2] if named else file.stem, time)


def _time_in(text: str) -> float | None:
    if found := _TIME.search(text):
        with suppress(*MALFORMED):
            return parse_time(f"{found[1]}T{found[2]}:{found[3]}:{found[4] or '00'}{found[5] or 'Z'}")
    return None


def _read(file: Path, path: str, header: _Header, authors: Callable[[], dict[str, str]]) -> Iterator[TranscriptLog]:
    events = _events(_messages(decode(file.read_bytes()), header.time), header)
    yield TranscriptLog(header.agent, authors().get(path, "unknown"), list(events), path.rpartition(SPECSTORY)[0])


def _messages(text: str, time: float) -> list[_Message]:
    """Tools' output and people's prompts may quote other transcripts, so a heading counts only where one can be."""
    messages: list[_Message] = []
    inside, asked_at = "", 0.0
    for line in split_lines(text):
        role = None if inside else _ROLE.fullmatch(line)
        stated = _time_in(role[3] or "") if role else None
        is_quoted = role and stated and not role[2] and messages and messages[-1].is_user and stated < asked_at - 60
        if role and not is_quoted:
            time = stated or time
            messages.append(_Message(role[1] == "User" and not role[2], bool(role[2]), time))
            asked_at = (stated or 0) if messages[-1].is_user else asked_at
        elif messages:
            parts = messages[-1].parts
            if not inside and not messages[-1].is_user and (block := _BLOCK.match(line)):
                parts.append((inside := block[1], []))
            elif not inside and (not parts or parts[-1][0]):
                parts.append(("", []))
            parts[-1][1].append(line)
            inside = "" if line.rstrip().endswith(f"</{inside}>") else inside
    return messages


def _events(messages: list[_Message], header: _Header) -> Iterator[Event]:
    wording, repeats, time = agent_named(header.agent).wording, Counter[str](), 0.0

    def asked(text: str, *, steers: bool = False) -> Iterator[Event]:
        # A conversation is saved again when its title changes, so a turn's key does not name the file.
        repeats[text] += 1
        key = f"{SOURCE} {header.session} {digest(text)} {repeats[text]}"
        return wording.events(Prompt(key, time, header.session, text, None, steers=steers))

    command, expects_expansion = "", False
    for message in messages:
        for tag, lines in message.parts:
            # Many messages state no time, and their order must survive.
            time = message.time if message.is_delegated else max(message.time, time + 0.001)
            text = "\n".join(lines) if tag else _prose(lines)
            if message.is_user and _COMMAND.match(text):
                command = _slash_command(text)
            elif message.is_user and text.startswith("<local-command"):
                command = ""
            elif message.is_user and text and not _INTERJECTION.match(text):
                # What follows a custom command or a skill is its expansion, which no one typed.
                yield from asked(command) if command else () if expects_expansion else asked(text)
                command, expects_expansion = "", False
            elif tag in ("tool-use", "details"):
                expects_expansion = 'data-tool-name="Skill"' in lines[0]
                yield from [] if message.is_delegated else [Reply(time, "")]
                if not message.is_delegated and (words := steering_in(text)):
                    yield from asked(words, steers=True)
                for number, patch in enumerate(patches_in(text)):
                    change = patch.change(digest(text, number), time, None)
                    yield replace(change, asked_at=time if message.is_delegated else None)
            elif text and not (tag or message.is_user or message.is_delegated):
                command, expects_expansion = "", False
                yield from (Narration(text), Reply(time, text))


def _prose(lines: list[str]) -> str:
    """Drops the rules between a message's parts, and the labels of tools that have no block."""
    kept = [number for number, line in enumerate(lines) if not _FILLER.fullmatch(line)]
    return "\n".join(lines[kept[0] : kept[-1] + 1]).strip() if kept else ""


def _slash_command(text: str) -> str:
    name, arguments = (re.search(f"<command-{tag}>(.*?)</command-{tag}>", text, re.S) for tag in ("name", "args"))
    return f"/{name[1].lstrip('/') if name else ''} {arguments[1] if arguments else ''}".strip()
