"""Starts git so that it takes no lock, fetches nothing, and prints the same whatever the user has configured."""

import os
import subprocess
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError, cause
from ctx_ls.base.text import decode, one_line

# Each of these settings would change an answer, or make git run a program of the repository's.
_FIXED_SETTINGS = {
    "color.diff": "never",
    "color.grep": "never",
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "diff.algorithm": "myers",
    "diff.autoRefreshIndex": "true",
    "diff.indentHeuristic": "true",
    "diff.orderFile": "/dev/null",
    "diff.renameLimit": "1000",
    "diff.submodule": "short",
    "diff.suppressBlankEmpty": "false",
    "grep.fullName": "false",
    "i18n.logOutputEncoding": "UTF-8",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
    "status.renames": "true",
    "submodule.recurse": "false",
}
_TIMEOUT_SECONDS = 120
_OPTIONS = [part for name, value in _FIXED_SETTINGS.items() for part in ("-c", f"{name}={value}")]
_FIXED_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_FIXED_VARIABLES["GIT_ALLOW_PROTOCOL"] = "none"  # An older git does not know GIT_NO_LAZY_FETCH.
# These would point git at another repository, or change what our paths and options mean.
_DROPPED_VARIABLES = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_DIFF_OPTS"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
}


class GitError(CtxError):
    """Git could not answer."""


class MissingObjects(GitError):
    """The answer needs objects that a partial clone has not downloaded. We never fetch them."""


def run_git(root: Path, arguments: Sequence[str], stdin: bytes = b"", answers: Collection[int] = (0,)) -> bytes:
    """Runs one command. `answers` are the exit statuses that are not failures, such as 1 for "no match"."""
    with start_git(root, arguments) as process:
        try:
            stdout, stderr = process.communicate(stdin, _TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"no answer within {_TIMEOUT_SECONDS} seconds") from None
    if process.returncode not in answers:
        raise failure(root, arguments, process.returncode, stderr)
    return stdout


@contextmanager
def start_git(root: Path, arguments: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    env = {name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES} | _FIXED_VARIABLES
    try:
        with processes.spawn(["git", *_OPTIONS, *arguments], root, env) as process:
            yield process
    except OSError as error:
        raise GitError(f"Cannot run git ({cause(error)}); check that `git status` works in {root}.") from error


def failure(root: Path, arguments: Sequence[str], status: int, stderr: bytes) -> GitError:
    complaint = decode(stderr)
    if "dubious ownership" in complaint:
        return GitError(f"git refuses {root} as another user's; see safe.directory in git-config(1).")
    if "promisor remote" in complaint or "lazy fetching disabled" in complaint:
        return MissingObjects("This partial clone lacks some of git's history; clone it without --filter to see all.")
    command = next(each for each in arguments if not each.startswith("-"))
    reason = one_line(complaint.replace("fatal: ", ""), 300).rstrip(".") or f"status {status}"
    return GitError(f"`git {command}` failed in {root} ({reason}); fix that and try again.")
