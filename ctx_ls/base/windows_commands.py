"""Builds command lines for Windows, where Node's tools are batch files, and cmd reads their arguments as commands."""

import errno
import os
import re
from collections.abc import Sequence


def system_program(name: str) -> str:
    """A bare name would be sought in the current folder first, which is the repository."""
    return os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", name)


def command_line(command: Sequence[str]) -> Sequence[str]:
    """Returns a batch file's command as one string, quoted so that a name such as `R&D.js` stays a name."""
    if not command[0].lower().endswith((".bat", ".cmd")):
        return command
    if re.search(r"[\r\n]", "".join(command)):
        raise OSError(errno.EINVAL, "a batch file cannot be given a line break", command[0])
    return f'"{system_program("cmd.exe")}" /d /e:on /v:off /s /c "{" ".join(map(_quoted, command))}"'


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./:\\-]+", word, re.ASCII):
        return word
    escaped = re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", word).replace('"', '""')
    # Quotes do not stop `%NAME%`. An empty slice of another variable after each `%` does.
    return '"' + escaped.replace("%", "%%cd:~,%") + '"'
