"""Finding and running other people's tools."""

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
from ctx_ls.findings.checkers.base import CheckerFailed, Tooling

_PROJECT_FOLDERS = ("node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts")
_MAX_ARGUMENTS = 400
# On Windows, Node's tools are batch files, whose whole command line may have 8,191 characters.
_MAX_COMMAND_LINE = 7000 if os.name == "nt" else 200_000


def find_program(tool: Tooling, name: str, folder: str = ".") -> str | None:
    """The project's own copy comes first, but only once the project is trusted: even if PATH leads into it."""
    if tool.context.trust:
        near = (PurePosixPath(folder), *PurePosixPath(folder).parents)
        own = [str(tool.root / each / bin) for each in near for bin in _PROJECT_FOLDERS]
        named = str(tool.root / name) if "/" in name else name
        return shutil.which(named, path=os.pathsep.join([*own, *os.get_exec_path()]))
    return processes.program_outside(name, tool.root)


def run_program(
    tool: Tooling,
    command: Sequence[str],
    folder: str = ".",
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    fine: Collection[int] | None = (0, 1),
    newer: str | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """`fine` holds the exit statuses that mean that the tool did its work; None leaves that to the caller.

    `newer` is an option in the command that is dropped if the tool is too old to know it.
    """
    if (program := find_program(tool, command[0], folder)) is None:
        raise CheckerFailed(
            f"{tool.name} is set up here, but `{command[0]}` is not installed; "
            f"install it, or add {tool.name} to findings.disabled_checkers."
        )
    whole_env = {**os.environ, "NO_COLOR": "1", **(env or {})}
    try:
        timeout = tool.context.settings.timeout
        result = processes.run(
            [program, *command[1:]], tool.root / folder, stdin=encode(stdin), env=whole_env, timeout=timeout
        )
    except TimeoutError as error:
        raise CheckerFailed(f"{tool.name} was stopped: {error}; findings.timeout sets that limit.") from None
    except OSError as error:
        raise CheckerFailed(f"Cannot run {tool.name}: {one_line(cause(error), 200)}.") from error
    if newer and result.returncode and not result.stdout and encode(newer) in result.stderr:
        return run_program(tool, [word for word in command if word != newer], folder, stdin=stdin, env=env, fine=fine)
    if fine is not None and result.returncode not in fine:
        raise failure(tool, result)
    return result


def failure(tool: Tooling, result: subprocess.CompletedProcess[bytes]) -> CheckerFailed:
    said = re.sub(r"(?m)^\s+at .*$", "", decode(result.stderr.strip() or result.stdout))
    return CheckerFailed(
        f"{tool.name} failed: {one_line(said, 300).rstrip('.') or f'exit status {result.returncode}'}."
    )


@contextmanager
def understanding(tool: Tooling, result: subprocess.CompletedProcess[bytes]) -> Iterator[None]:
    """Output that cannot be parsed is a crash, whatever the exit status."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise failure(tool, result) from None


def batches(tool: Tooling, paths: Sequence[str]) -> Iterator[list[str]]:
    """Absolute paths, which no tool takes for options, few enough for one command line."""
    batch: list[str] = []
    room = _MAX_COMMAND_LINE
    for name in (str(tool.root / path) for path in paths):
        if batch and (room < len(name) or len(batch) == _MAX_ARGUMENTS):
            yield batch
            batch, room = [], _MAX_COMMAND_LINE
        batch.append(name)
        room -= len(name) + 3
    yield from [batch] if batch else []
