"""Finds and runs a checker's program, and turns its failures into `CheckerFailed`."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath

from ctx_ls.base import processes
from ctx_ls.base.errors import cause
from ctx_ls.base.text import decode, encode, one_line
from ctx_ls.findings.checkers.base import BaseChecker, CheckerFailed

_PROJECT_FOLDERS = ("node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts")
# A shell or a launcher reports a child's abort, kill, segmentation fault and termination with these.
_KILLED = (134, 137, 139, 143)
_MAX_ARGUMENTS = 400
# On Windows, Node's tools are batch files, whose whole command line may have 8,191 characters.
_MAX_COMMAND_LINE = 7000 if os.name == "nt" else 200_000


def find_program(tool: BaseChecker, name: str, folder: str = ".") -> str | None:
    """Prefers the project's own copy if the project is trusted. Otherwise it never uses that, even on PATH."""
    if tool.context.trust:
        near = (PurePosixPath(folder), *PurePosixPath(folder).parents)
        own = [str(tool.root / each / bin) for each in near for bin in _PROJECT_FOLDERS]
        named = str(tool.root / name) if "/" in name else name
        return shutil.which(named, path=os.pathsep.join([*own, *os.get_exec_path()]))
    return processes.program_outside(name, tool.root)


def run_program(
    tool: BaseChecker,
    command: Sequence[str],
    folder: str = ".",
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    ok_statuses: Collection[int] | None = (0, 1),
    optional_flag: str | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Runs the command in `folder`, and fails on an exit status outside `ok_statuses` (None allows any).

    `optional_flag` is an option in the command that is dropped if the tool is too old to know it.
    """
    if (program := find_program(tool, command[0], folder)) is None:
        raise CheckerFailed(
            f"{tool.name} is set up here, but `{command[0]}` is not installed; "
            f"install it, or add {tool.name} to findings.disabled_checkers."
        )
    whole_env = {**os.environ, "NO_COLOR": "1", **(env or {})}
    cwd, timeout = tool.root / folder, tool.context.settings.timeout
    try:
        result = processes.run([program, *command[1:]], cwd, stdin=encode(stdin), env=whole_env, timeout=timeout)
    except TimeoutError as error:
        raise CheckerFailed(f"{tool.name} was stopped: {error}; findings.timeout sets that limit.") from None
    except OSError as error:
        raise CheckerFailed(f"Cannot run {tool.name}: {one_line(cause(error), 200)}.") from error
    if optional_flag and result.returncode and not result.stdout and encode(optional_flag) in result.stderr:
        shorter = [word for word in command if word != optional_flag]
        return run_program(tool, shorter, folder, stdin=stdin, env=env, ok_statuses=ok_statuses)
    if result.returncode < 0 or result.returncode in _KILLED:
        signal = abs(result.returncode) % 128
        raise CheckerFailed(f"{tool.name} crashed or was killed (signal {signal}); {_way_out(tool)}")
    if ok_statuses is not None and result.returncode not in ok_statuses:
        raise failure(tool, result)
    return result


def failure(tool: BaseChecker, result: subprocess.CompletedProcess[bytes]) -> CheckerFailed:
    """Returns an error that quotes the tool's output, without Node's stack trace."""
    output = re.sub(r"(?m)^\s+at .*$", "", decode(result.stderr.strip() or result.stdout))
    reason = one_line(output, 300).rstrip(".") or f"exit status {result.returncode}"
    return CheckerFailed(f"{tool.name} failed: {reason}; {_way_out(tool)}")


def _way_out(tool: BaseChecker) -> str:
    return f"make it run by itself, or add {tool.name} to findings.disabled_checkers."


@contextmanager
def parsing_output(tool: BaseChecker, result: subprocess.CompletedProcess[bytes]) -> Iterator[None]:
    """Treats a parsing error in the block as a failure of the tool, whatever its exit status."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise failure(tool, result) from None


def batches(tool: BaseChecker, paths: Sequence[str]) -> Iterator[list[str]]:
    """Yields as many paths as fit on a command line. They are absolute, so no tool takes them for options."""
    batch: list[str] = []
    room = _MAX_COMMAND_LINE
    for name in (str(tool.root / path) for path in paths):
        if batch and (room < len(name) or len(batch) == _MAX_ARGUMENTS):
            yield batch
            batch, room = [], _MAX_COMMAND_LINE
        batch.append(name)
        room -= len(name) + 3
    if batch:
        yield batch
