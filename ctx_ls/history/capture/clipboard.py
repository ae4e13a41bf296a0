"""Reads the clipboard, if the person opts in, to capture requests to assistants that keep no log.

A clipboard can hold anything, so only text that starts like a request is kept, and it is never shared.
"""

import re
import shlex
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError, cause
from ctx_ls.base.text import decode
from ctx_ls.history.attribution.tokens import tokenize

_FRESH_SECONDS = 900
_MAX_CHARACTERS = 100_000
_LEAST_TOKENS = 12
_REQUEST = re.compile(
    r"(?:(?:please|(?:can|could) you|help me|i (?:want|need) to|how (?:do|can|would) i)\s+)*"
    r"(?:add|build|change|convert|create|debug|explain|fix|generate|implement|improve|make|optimi[sz]e|refactor|"
    r"remove|rename|rewrite|update|write)(?: +[^\s=({]\S*){3}",
    re.I,
)
_READERS = {
    "darwin": [["pbpaste"]],
    "win32": [["powershell", "-NoProfile", "-Command", "Get-Clipboard -Raw"]],
    "linux": [["wl-paste", "--no-newline"], ["xclip", "-selection", "clipboard", "-o"], ["xsel", "--clipboard", "-o"]],
}


@dataclass
class Paste:
    """Code that was copied after a request, and may soon be pasted into a file."""

    intent: str
    code: str
    time: float


def is_request(text: str) -> bool:
    return bool(_REQUEST.match(text.strip()))


def tokens_of(text: str) -> str:
    return f" {' '.join(tokenize(text))} "


def may_be_code(text: str) -> bool:
    return len(tokenize(text)) >= _LEAST_TOKENS


def is_fresh(moment: float) -> bool:
    return time.time() - moment < _FRESH_SECONDS


def read_clipboard(command: str | None) -> str:
    commands = [shlex.split(command)] if command else _READERS.get(sys.platform, _READERS["linux"])
    installed = [each for each in commands if shutil.which(each[0])]
    if not installed:
        names = " or ".join(each[0] for each in commands)
        raise CtxError(f"Clipboard capture is on, but needs {names}; install it, or set clipboard_command.")
    for each in installed:
        try:
            result = processes.run(each, Path.home(), timeout=5)
        except OSError as error:
            raise CtxError(f"Cannot read the clipboard with {each[0]}: {cause(error)}.") from error
        if result.returncode == 0:
            return decode(result.stdout) if len(result.stdout) <= _MAX_CHARACTERS else ""
    return ""
