"""Starts git so that it takes no lock, fetches nothing unasked, and prints the same whatever the user has set."""

import os
import re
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
_FIXED_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
# An older git does not know the first of these.
_WITHOUT_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# A fetch would otherwise run the repository's hooks, and start housekeeping.
_FETCH_OPTIONS = ("-c", f"core.hooksPath={os.devnull}", "-c", "maintenance.auto=false", "-c", "gc.auto=0")
# These would point git at another repository, or change what our paths and options mean.
_DROPPED_VARIABLES = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_DIFF_OPTS"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
}
_REMEDIES = (
    (r"index file|bad index|index uses", "delete git's index file and run `git reset`, then stage your changes again"),
    (r"No such ref|not a git repository", "repair .git/HEAD and its branch, or clone again"),
    (
        r"corrupt|bad (?:object|tree|file)|unable to (?:read|unpack|parse)|inflate|is empty|[Nn]ot a (?:valid|tree)",
        "`git fsck` shows what is damaged; fetch that again, or clone again",
    ),
)


class GitError(CtxError):
    """Git could not answer."""


class MissingObjects(GitError):
    """The answer needs objects that a partial clone has not downloaded."""


def run_git(
    root: Path,
    arguments: Sequence[str],
    stdin: bytes = b"",
    answers: Collection[int] = (0,),
    *,
    fetch: bool = False,
    objects: str | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Runs one command. `answers` are the exit statuses that are not failures, such as 1 for "no match".

    With `fetch`, git downloads the objects that the command needs and a partial clone lacks.
    With `objects`, it keeps its objects in that folder, and not in the repository's.
    """
    with start_git(root, arguments, fetch=fetch, objects=objects) as process:
        try:
            stdout, stderr = process.communicate(stdin, _TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"no answer within {_TIMEOUT_SECONDS} seconds") from None
    if process.returncode not in answers:
        raise failure(root, arguments, process.returncode, stderr)
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


@contextmanager
def start_git(
    root: Path, arguments: Sequence[str], *, fetch: bool = False, objects: str | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    env = {name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES} | _FIXED_VARIABLES
    env |= {"GIT_OBJECT_DIRECTORY": objects} if objects else {}
    command = ["git", *_OPTIONS, *(_FETCH_OPTIONS if fetch else ()), *arguments]
    try:
        with processes.spawn(command, root, env if fetch else env | _WITHOUT_FETCH) as process:
            yield process
    except OSError as error:
        remedy = "install it" if isinstance(error, FileNotFoundError) else "fix that"
        raise GitError(
            f"Cannot run git ({cause(error)}); {remedy}, and check that `git status` works in {root}."
        ) from error


def failure(root: Path, arguments: Sequence[str], status: int, stderr: bytes) -> GitError:
    complaint = decode(stderr)
    if "dubious ownership" in complaint:
        return GitError(f"git refuses {root} as another user's; see safe.directory in git-config(1).")
    if re.search(r"lazy fetching disabled|transport '\w+' not allowed", complaint):
        return MissingObjects("This partial clone lacks some of git's history; clone it without --filter to see all.")
    if "promisor remote" in complaint:
        reason = one_line(complaint.replace("fatal: ", "").partition("\n")[0], 200).rstrip(".")
        return MissingObjects(
            f"This partial clone lacks some of git's history, and git could not fetch it ({reason}); "
            "make `git fetch` work, or clone without --filter."
        )
    command = next(each for each in arguments if not each.startswith("-"))
    reason = one_line(complaint.replace("fatal: ", ""), 300).rstrip(".") or f"status {status}"
    remedy = next((words for sign, words in _REMEDIES if re.search(sign, complaint)), "fix that and try again")
    return GitError(f"`git {command}` failed in {root} ({reason}); {remedy}.")
