"""Reads git-ai's notes, which tell which agent's session wrote a line of a commit."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from ctx_ls.agents.common.log_reader import MALFORMED, optional_string
from ctx_ls.agents.common.prompts import dependence
from ctx_ls.agents.registry import our_name_for
from ctx_ls.base.clock import from_iso, to_iso
from ctx_ls.base.errors import Notices
from ctx_ls.base.text import decode, digest, file_stamp, split_lines
from ctx_ls.git import BlamedLine, Git
from ctx_ls.store.index import Index
from ctx_ls.store.rows import Intent

_REFS = ("refs/notes/ai-remote/origin", "refs/notes/ai")
_REF_FILES = (*_REFS, "packed-refs", "reftable/tables.list")


class _Note(NamedTuple):
    ranges: dict[str, list[tuple[range, str]]]
    """The line ranges of each path, each with the key of its author."""
    details: dict[str, Any]

    def session_of(self, line: BlamedLine) -> dict[str, Any] | None:
        key = next((key for lines, key in reversed(self.ranges.get(line.path, [])) if line.number in lines), "")
        found = self.details.get("sessions", {}).get(key.partition("::")[0]) or self.details.get("prompts", {}).get(key)
        return dict(found) if found else None


def _parse(text: str) -> _Note:
    lines = split_lines(text)
    divider = lines.index("---")
    note, path = _Note({}, dict(json.loads("\n".join(lines[divider + 1 :])))), ""
    for line in lines[:divider]:
        if not line.startswith("  "):
            path = line[1:-1] if line[:1] == line[-1:] == '"' else line
            continue
        key, _, spans = line.strip().partition(" ")
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", spans):
            note.ranges.setdefault(path, []).append((range(int(first), int(last or first) + 1), key))
    return note


class GitAiNotes:
    def __init__(self, git: Git, index: Index, notice: Notices) -> None:
        self._git = git
        self._index = index
        self._notice = notice
        self._listing = lru_cache(1)(lambda stamp: git.notes(*_REFS))
        self.intents: dict[str, Intent] = {}
        """The intents built from notes so far. They are never stored."""

    def stamp(self) -> object:
        dirs = self._git.dirs
        # This runs for every hover, so it does without pathlib.
        return dirs and tuple(file_stamp(f"{dirs.common}/{name}") for name in _REF_FILES)

    def exist(self) -> bool:
        return bool(self._listing(self.stamp()))

    def explain(self, lines: Iterable[tuple[BlamedLine | None, str]]) -> list[str | None]:
        """Takes each line's blame and text, and returns the id of its intent."""
        lines, listing = list(lines), self._listing(self.stamp())
        wanted = {listing[line.commit.sha] for line, _ in lines if line and line.commit.sha in listing}
        notes, blobs = {}, {}
        with self._git.unless_partial():
            blobs = self._git.blobs(wanted)
        for blob, data in blobs.items():
            try:
                notes[blob] = _parse(decode(data))
            except MALFORMED:
                self._notice("Skipped a git-ai note that cannot be read; the others were.")
        own_intent = lru_cache(None)(self._own_intent)

        def intent_of(line: BlamedLine, text: str) -> str | None:
            note = notes.get(listing.get(line.commit.sha, ""))
            with suppress(*MALFORMED):
                if note and (session := note.session_of(line)):
                    own = own_intent(str(session["agent_id"]["id"]), line.commit.time)
                    return own or self._build_intent(session, line, text)
            return None

        return [intent_of(line, text) if line else None for line, text in lines]

    def _own_intent(self, session: str, before: float) -> str | None:
        """A note names no turn, so it identifies a stored intent only if the session made one request."""
        turns = [turn for turn in self._index.session(session) if from_iso(turn.timestamp) <= before]
        requests = [turn for turn in turns if not dependence(turn.prompt)]
        return requests[0].id if len({turn.request for turn in requests}) == 1 else None

    def _build_intent(self, session: dict[str, Any], line: BlamedLine, text: str) -> str:
        prompt, request = _prompt_for(session.get("messages") or [], text)
        agent, commit = session["agent_id"], line.commit
        id = digest("git-ai", commit.sha, agent["id"], prompt)
        known = self.intents.get(id)
        self.intents[id] = Intent(
            id=id,
            prompt=prompt,
            request=request,
            reason=None,
            agent=our_name_for(str(agent["tool"])),
            session=str(agent["id"]),
            author=(optional_string(session.get("human_author")) or commit.author).partition(" <")[0],
            timestamp=to_iso(commit.time),
            files=sorted({line.path, *(known.files if known else [])}),
            category=None,
            outcome="unknown",
            branch=None,
            plan=False,
            source="git-ai",
        )
        return id


def _prompt_for(messages: list[dict[str, Any]], line: str) -> tuple[str, str]:
    """Returns a prompt and its request from an old note's messages: the only one, or the only one to write the line."""
    turns: list[tuple[str, str]] = []
    writers = set()
    needle = json.dumps(line.strip())[1:-1]
    for message in messages:
        if message.get("type") == "user" and (text := (optional_string(message.get("text")) or "").strip()):
            if not re.match(r"<[\w-]+>|\[Request interrupted|Caveat: ", text):
                turns.append((text, turns[-1][1] if turns and dependence(text) else text))
        elif turns and message.get("type") == "tool_use" and len(needle) >= 12:
            given = message.get("input")
            arguments = given.items() if isinstance(given, dict) else []
            holding = [key.lower() for key, value in arguments if needle in json.dumps(value)]
            if holding and not any("old" in key or key in ("pattern", "query") for key in holding):
                writers.add(turns[-1])
    candidates = writers or set(turns)
    return candidates.pop() if len(candidates) == 1 else ("", "")
