"""Reads aider's chat history, a Markdown file in the repository's root. aider's own lines end in two spaces."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from ctx_ls.agents.aider import history_name
from ctx_ls.agents.common.log_events import Event, Narration, Prompt, Reply, Unprompted
from ctx_ls.agents.common.log_reader import LogReader, ReadPosition
from ctx_ls.agents.common.patches import FilePatch, diff_parts, envelope_patches
from ctx_ls.agents.common.prompts import dependence
from ctx_ls.base import lazy
from ctx_ls.base.text import decode, digest, split_lines

_HEADER = lazy.regex(r"# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)")
_BLOCK = lazy.regex(r"(?ms)^<{5,9} SEARCH>?[ \t]*\n(.*?)^={5,9}[ \t]*\n(.*?)^>{5,9} REPLACE[ \t]*$")
_FENCED = lazy.regex(r"(?ms)^(`{3,})[\w+#-]*[ \t]*\n(.*?)^\1[ \t]*$")
_FAILED_BLOCK = lazy.regex(r"SearchReplaceNoExactMatch.*\n(?:> )?<{5,9} SEARCH.*\n((?:.*\n)*?)(?:> )?={5,9}\s")
_OWN_LINE = lazy.regex(r"> (?:Tokens: |Applied edit to |Commit [0-9a-f]{7}|The LLM did not conform)")
# These commands pass their text to the model, and aider then logs that text again.
_CHAT_COMMAND = lazy.regex(r"/(?:ask|code|architect|context)\s+")
_CHECK_COMMAND = lazy.regex(r"/(?:test|lint|ok)\b")
# A comment in a watched file starts a turn with this line, and its request is not logged.
_WATCHED_COMMENT = "Processing your request..."
_TIMED_INPUT_BYTES = 4_000_000


class ChatHistoryReader(LogReader):
    agent = "aider"

    def __init__(self, path: Path, roots: Sequence[Path]) -> None:
        super().__init__(path, roots)
        self._time = 0.0
        self._prompt: Prompt | None = None
        self._model_lines: list[str] = []
        """The model's lines since aider's last line."""
        self._proposal = ""
        self._turn_text = ""
        self._applied = 0

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        # One file for all repositories does not say which of them a turn was about.
        return [log for root in roots if (log := root / history_name()).is_relative_to(root) and not log.is_symlink()]

    def concerns(self, searched: int) -> bool:
        return True

    @cached_property
    def _root(self) -> Path:
        return next((root for root in self.roots if self.path.is_relative_to(root)), self.path.parent)

    def events(self, position: ReadPosition) -> Iterator[Event]:
        """Each reading starts again at the last prompt that stood on its own."""
        self.state = dict(position.state)
        self._time = self.state.get("time", 0.0)
        for at, kind, text in self._passages(position.offset):
            if kind == "header":
                self._time = datetime.fromisoformat(text).timestamp()
                self.state = {"session": text, "at": at}
            elif kind == "prompt":
                before = self.state | {"time": self._time}
                if event := self._typed(text, at):
                    if isinstance(event, Prompt) and not (event.steers or dependence(event.text)):
                        position.offset, position.state = at, before
                    yield event
            elif kind == "model":
                self._model_lines.append(text)
                self._turn_text += f"{text}\n"
            else:
                yield from self._aider_line(text)

    def _passages(self, offset: int) -> Iterator[tuple[int, str, str]]:
        """Yields the offset, kind and text of each line. A prompt's lines are joined into one."""
        typed: list[str] = []
        start, fenced = offset, False
        with self.path.open("rb") as file:
            file.seek(offset)
            for raw in file:
                line, at, offset = decode(raw).rstrip("\r\n"), offset, offset + len(raw)
                has_two_spaces = line.endswith("  ")
                if line.startswith("####") and line[4:5] in " " and (has_two_spaces or line[5:] in self._typed_lines):
                    start, fenced = start if typed else at, False
                    typed.append(line[5:].removesuffix("  "))
                    continue
                if typed:
                    yield start, "prompt", "\n".join(typed).strip()
                    typed = []
                if header := _HEADER.match(line):
                    yield at, "header", header[1]
                elif (line.startswith(">") and has_two_spaces and not fenced) or _OWN_LINE.match(line):
                    fenced = False
                    yield at, "aider", line[2:].removesuffix("  ")
                else:
                    fenced ^= line.startswith("```")
                    yield at, "model", line
        # aider writes a prompt's lines at once, so a prompt at the end is complete if its last line is.
        if typed and raw.endswith(b"\n"):
            yield start, "prompt", "\n".join(typed).strip()

    def _typed(self, text: str, at: int) -> Event | None:
        wording = _CHAT_COMMAND.sub("", text, 1) if _CHAT_COMMAND.match(text) else text
        if self._prompt and self._prompt.text == wording and not self._turn_text.strip():
            return None
        self._model_lines, self._proposal, self._turn_text, self._applied, self._prompt = [], "", "", 0, None
        if "session" not in self.state or wording in ("", "<blank>"):
            return None
        if wording.startswith(("/", "!")) and not _CHECK_COMMAND.match(wording):
            return Unprompted()
        later = (time for time in self._inputs.get(text, ()) if time > self._time)
        self._time = next(later, self._time + 0.01)
        key = f"{self.state['session']}+{at - self.state['at']}#{digest(wording)}"
        self._prompt = Prompt(key, self._time, digest(self.state["session"], self._root.name), wording, str(self._root))
        self._prompt.steers = wording.startswith("/")
        return self._prompt

    def _aider_line(self, line: str) -> Iterator[Event]:
        reply, self._model_lines = "\n".join(self._model_lines) + "\n", []
        self._turn_text += f"> {line}\n"
        if line == _WATCHED_COMMENT:
            self._prompt = None
        if self._prompt is None:
            return
        if reply.strip():
            if "applied successfully" in reply and "NoExactMatch" in reply:
                yield from self._apply(None)
            self._proposal = reply
            yield Narration(_prose(reply))
            if not self._applied:  # Later replies only fix what the linter found.
                yield Reply(self._time, _prose(reply))
        if applied := re.match(r"Applied edit to (.+)", line):
            yield from self._apply(applied[1].strip().replace("\\", "/"))
        elif "applied successfully" in line:
            yield from self._apply(None)

    def _apply(self, path: str | None) -> Iterator[Event]:
        """Yields the proposal's edits to one file, or to all if `path` is None, except blocks that aider rejected."""
        assert self._prompt
        failed = {_squeezed(search) for search in _FAILED_BLOCK.findall(self._turn_text)}
        for patch in _proposed(self._proposal, path):
            parts = [(old, new) for old, new in patch.parts if _squeezed(old) not in failed]
            if parts and path in (None, patch.path):
                self._applied += 1
                key, time = f"{self._applied}", self._time + self._applied / 1000
                yield patch._replace(parts=parts).change(key, time, str(self._root))

    @cached_property
    def _inputs(self) -> dict[str, list[float]]:
        """The times at which each prompt was typed, which only the input history records."""
        times: dict[str, list[float]] = {}
        history = self._root / (os.environ.get("AIDER_INPUT_HISTORY_FILE") or ".aider.input.history")
        with suppress(OSError), history.open("rb") as file:
            file.seek(max(0, history.stat().st_size - _TIMED_INPUT_BYTES))
            entries = "\n".join(split_lines(decode(file.read()))) + "\n"
            for when, lines in re.findall(r"(?m)^# (\d[\d :.-]+)\n((?:\+.*\n)+)", entries):
                with suppress(ValueError):
                    typed = re.sub(r"(?m)^\+", "", lines).strip()
                    times.setdefault(typed, []).append(datetime.fromisoformat(when).timestamp())
        return times

    @cached_property
    def _typed_lines(self) -> set[str]:
        """All typed lines. An editor may have trimmed the two spaces that tell a prompt from the model's heading."""
        return {line for text in self._inputs for line in text.split("\n") if line}


def _squeezed(text: str) -> str:
    return "".join(re.sub(r"(?m)^> ?", "", text).split())


def _name_before(text: str, position: int) -> str | None:
    """Returns the file name on one of the two lines above, or "" if both are fences or markers."""
    for line in reversed(text[max(0, position - 600) : position].rstrip("\n").split("\n")[-2:]):
        if not re.match(r"```|</?\w+>|>{5}", line):
            name = line.strip(" \t#*`:").replace("\\", "/")
            return name if name and "NoExactMatch" not in name else None
    return ""


def _proposed(text: str, applied: str | None) -> list[FilePatch]:
    """Returns the edits in a reply, in any of aider's formats."""
    patches, path = [], None
    for block in _BLOCK.finditer(text):
        name = _name_before(text, block.start())
        path = path if name == "" else name
        if path:
            patches.append(FilePatch(_matched(path, applied), [(block[1], block[2])]))
    if patches:
        return patches
    if "*** Begin Patch" in text:
        return envelope_patches(text)
    for fenced in _FENCED.finditer(text):
        _, *files = re.split(r"(?m)^--- .*\n\+\+\+ (?:b/)?(.+?)\s*\n", fenced[2])
        patches += [FilePatch(name, diff_parts(diff)) for name, diff in zip(files[::2], files[1::2], strict=True)]
        if not files and applied and _matched(_name_before(text, fenced.start()) or "", applied) == applied:
            patches.append(FilePatch(applied, [("", fenced[2])], blind=True))
    return patches


def _matched(name: str, applied: str | None) -> str:
    """aider accepts a file's bare name."""
    return applied if applied and applied.rpartition("/")[2] == name else name.removeprefix("./")


def _prose(text: str) -> str:
    """Strips a reply of its edits, their file names, and the echo of blocks that failed."""
    text = re.sub(r"(?s)\A.*The SEARCH section must exactly match[^\n]*", "", text)
    return re.sub(r"(?ms)^\S+[ \t]*\n(?=```)", "", _BLOCK.sub("", text))


READERS = (ChatHistoryReader,)
