"""Spells the command that starts `ctx-hook`, for each shell in which an agent may run it.

Every form succeeds in silence where the program is missing, because some agents deny a tool whose hook fails.
"""

import re
import shlex
from contextlib import suppress
from enum import Enum

HOOK_PROGRAM = "ctx-hook"


class Shells(Enum):
    """In a form, `{run}` is the program with its arguments, and `{exe}` is the same under its name on Windows."""

    POSIX = "{run} 2>/dev/null || true"
    # A trap covers the whole script, wherever it stands. Windows PowerShell has no `||`.
    POWERSHELL = "{run}; exit 0; trap {{continue}}"
    # To PowerShell the braces name a variable that is not set, so both discard errors. sh never reaches the trap.
    POSIX_OR_POWERSHELL = "{run} 2>${{null-/dev/null}}; exit 0; trap {{continue}}"
    # cmd takes the middle for one quoted argument, and sh takes the end for a comment.
    POSIX_OR_CMD = '{run} \\" 2>/dev/null || true #" 2>nul || exit 0'
    # These two are for a client that appends the event as a here-document, which only the last command receives.
    # PowerShell gives the event to the first command, and leaves when it finds no `eval`.
    APPENDED = "{{ {run} 2>/dev/null || echo {{}}; }}"
    APPENDED_OR_POWERSHELL = "{exe} 2>${{null-/dev/null}} \\; trap {{exit}}; eval '{run} 2>/dev/null || echo {{}}'"


_PROGRAM = r"""(?:'.*/ctx-hook(?:\.exe)?'|(?:\S*/)?"[^"]*ctx-hook(?:\.exe)?"|\S*ctx-hook(?:\.exe)?)"""
_RUN = rf"(?:& )?{_PROGRAM} [\w-]+(?: local| user)?"
# On Windows, 0.1.0 wrote the first of these.
_FORMS = ("{run}", *(each.value for each in Shells))


def hook_command(program: str, arguments: str, shells: Shells) -> str:
    # Git Bash would eat backslashes.
    program = program.replace("\\", "/") if program[1:2] == ":" else program
    if not re.fullmatch(r"[\w/:.-]+", program):
        if shells in (Shells.POSIX, Shells.APPENDED):
            program = shlex.quote(program)
        elif shells == Shells.POWERSHELL:
            program = f'& "{program}"'
        else:
            # PowerShell runs a quoted path only after `&`, which the others refuse. All take a quote within the path.
            program = '{}/"{}"'.format(*program.split("/", 1))
    return shells.value.format(run=f"{program} {arguments}", exe=f"{program}.exe {arguments}")


def runs_our_hook(command: str) -> bool:
    return bool(re.search(r"""(?:^|[/\\'" ])ctx-hook(?:\.exe)?['"]? """, command, re.I))


def is_as_we_write(command: str) -> bool:
    """A command that the user has changed is left alone."""
    patterns = (re.escape(form.format(run="\0", exe="\0")).replace("\0", _RUN) for form in _FORMS)
    return any(re.fullmatch(pattern, command, re.I) for pattern in patterns)


def program_in(command: str) -> str:
    """Returns the name or path by which a command starts `ctx-hook`."""
    # A shell's words are read one by one, because the rest of a form need not be valid in that shell.
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    with suppress(ValueError, StopIteration):
        if "/" in (program := next(word for word in words if HOOK_PROGRAM in word)):
            return program
    return HOOK_PROGRAM
