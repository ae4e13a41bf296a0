"""Parses git's output. Each format has one parser here, beside the options that produce it."""

import os
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, repeat
from typing import IO, NamedTuple

from ctx_ls.base.text import decode

CHANGES_OPTIONS = ("--raw", "-z", "--no-abbrev", "--relative")
_LOG_FIELDS = ("%H", "%aN", "%ct", "%s", "%P", "%as", "%cs", "%B", "%(trailers:only,unfold)")
LOG_OPTIONS = ("-z", f"--format={'%x00'.join(_LOG_FIELDS)}")
PATCH_OPTIONS = (
    *("--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "--relative"),
    *("--find-renames", "--unified=0", "--inter-hunk-context=0"),
)
# The message is followed by a full stop, so that the NUL after it does not begin a line.
PATCH_LOG_OPTIONS = ("--format=%x00%H%x00%B.%x00", "--no-merges", "--no-notes", *PATCH_OPTIONS, "--unified=3")
VERSIONS_OPTIONS = (
    "--format=%x00%S%x00%aN%x00%ct",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--no-relative",
    "--date-order",
)
BLAME_OPTIONS = ("--incremental", "--no-textconv", "--no-ignore-revs-file")
# These compare as `blame -w` does. Git would spend time on shortening the blobs' ids.
RANGES_OPTIONS = (*PATCH_OPTIONS, "--no-renames", "--text", "-w", "--diff-algorithm=myers", "--full-index")
INDEX_OPTIONS = ("-z", "-t", "--stage")
STATUS_OPTIONS = ("--porcelain", "-z", "--untracked-files=all", "--ignore-submodules")
_PATCH_NAMES = re.compile(r"(?m)^--- (.*?)\t?\n\+\+\+ (.*?)\t?$")
_RANGES = re.compile(rb"\n(?:diff --git a/(\d+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)")
_BLAME_GROUP = re.compile(r"(\w+) (\d+) (\d+) (\d+)\n((?:.*\n)*?)filename (.*)\n")


class Commit(NamedTuple):
    sha: str
    author: str
    time: float
    """When it was committed, which may be later than when it was written."""
    subject: str

    @property
    def label(self) -> str:
        return f"{self.sha[:7]} {self.subject}"


class FileChange(NamedTuple):
    status: str
    """Git's letter for the change, such as A, M, D or R."""
    path: str
    former_path: str | None
    blob: str | None
    """The new content, unless the file was deleted or is not in git's objects yet."""
    former_blob: str | None


class LogEntry(NamedTuple):
    commit: Commit
    parents: list[str]
    authored_on: str
    """The date as YYYY-MM-DD, in the author's own time zone."""
    committed_on: str
    message: str
    trailers: list[tuple[str, str]]
    changes: list[FileChange]

    @property
    def body(self) -> str:
        return self.message.partition("\n\n")[2]


class PatchHunk(NamedTuple):
    start: int
    """Its first line in the new text, counted from 1."""
    lines: list[str]
    """Each begins with `+`, `-` or a space."""

    def side(self, marks: str) -> list[str]:
        """Returns the text of the lines that have one of these marks."""
        return [line[1:] for line in self.lines if line[0] in marks]


class FileDiff(NamedTuple):
    path: str
    former_path: str | None
    """This is None for a new file."""
    hunks: list[PatchHunk]

    @property
    def size(self) -> int:
        return sum(line[0] != " " for hunk in self.hunks for line in hunk.lines)


class CommitPatch(NamedTuple):
    sha: str
    message: str
    files: list[FileDiff]


class BlamedLine(NamedTuple):
    """The commit that last changed a line, and where the line stood in that commit."""

    commit: Commit
    path: str
    """The path from the top of the worktree, which may lie above our root."""
    number: int


class Status(NamedTuple):
    changed: frozenset[str]
    """The paths that differ from HEAD, untracked ones included."""
    renamed_from: dict[str, str]


class IndexEntry(NamedTuple):
    is_file: bool
    """False for a link or a submodule."""
    is_unmerged: bool
    is_skipped: bool
    """Whether git leaves the file out of the worktree, as in a sparse checkout."""


def parse_index(output: bytes) -> dict[str, IndexEntry]:
    rows = ((details.split(), path) for details, _, path in (row.partition("\t") for row in parse_paths(output)))
    return {path: IndexEntry(mode.startswith("100"), stage != "0", tag == "S") for (tag, mode, _, stage), path in rows}


def parse_paths(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def parse_status(output: bytes, prefix: str) -> Status:
    """Git gives these paths from the top of the worktree, so `prefix` is taken off them."""
    changed, renamed_from = set(), {}
    entries = iter(parse_paths(output))
    for entry in entries:
        path = entry[3:].removeprefix(prefix)
        changed.add(path)
        if "R" in entry[:2] or "C" in entry[:2]:
            renamed_from[path] = next(entries).removeprefix(prefix)
            if "R" in entry[:2]:
                changed.add(renamed_from[path])
    return Status(frozenset(changed), renamed_from)


def parse_changes(output: bytes) -> list[FileChange]:
    return list(_take_changes(deque(output.split(b"\0"))))


def _take_changes(fields: deque[bytes]) -> Iterator[FileChange]:
    while fields and fields[0].lstrip().startswith(b":"):
        *_, old, new, status = decode(fields.popleft()).split()
        former = os.fsdecode(fields.popleft()) if status[0] in "RC" else None
        blob, former_blob = (each if each.strip("0") else None for each in (new, old))
        yield FileChange(status[0], os.fsdecode(fields.popleft()), former, blob, former_blob)


def parse_log(output: bytes) -> Iterator[LogEntry]:
    """Fields are separated by NUL, the one character that neither a message nor a path can hold."""
    fields = deque(output.split(b"\0"))
    while len(fields) >= len(_LOG_FIELDS):
        sha, author, time, subject, parents, authored, committed, message, trailers = (
            decode(fields.popleft()) for _ in _LOG_FIELDS
        )
        yield LogEntry(
            Commit(sha.strip(), author, int(time or 0), subject),
            parents.split(),
            authored,
            committed,
            message,
            re.findall(r"(?m)^([^:\n]+): *(.*)", trailers),
            list(_take_changes(fields)),
        )


def parse_patch(patch: bytes) -> Iterator[FileDiff]:
    """A file whose text did not change, or is binary, is left out."""
    for part in patch.split(b"\ndiff --git "):
        header, *hunks = decode(part).split("\n@@ ")
        if names := _PATCH_NAMES.search(header):
            old, new = (None if name == "/dev/null" else _unquoted(name)[2:] for name in names.groups())
            yield FileDiff(new or old or "", old, list(map(_hunk, hunks)))


def _hunk(text: str) -> PatchHunk:
    header, *lines = text.split("\n")
    new_start = int(header.split(" ")[1].partition(",")[0])
    return PatchHunk(new_start, [line for line in lines if line[:1] in (" ", "+", "-")])


def parse_added_lines(patch: bytes) -> dict[str, dict[int, str]]:
    """Returns the text of each added line, by path and by line number from 1. The patch must have no context."""
    added = {
        file.path: {number: line for hunk in file.hunks for number, line in enumerate(hunk.side("+"), hunk.start)}
        for file in parse_patch(patch)
    }
    return {path: lines for path, lines in added.items() if lines}


def parse_ranges(patch: bytes) -> dict[int, list[tuple[range, range]]]:
    """Returns each hunk's old and new lines, from 0. The patch must have no context, and numbers for file names."""
    files: dict[int, list[tuple[range, range]]] = {}
    for name, old, old_size, new, new_size in _RANGES.findall(b"\n" + patch):
        if name:
            hunks = files[int(name)] = []
        else:
            hunks.append((_range(int(old), int(old_size or 1)), _range(int(new), int(new_size or 1))))
    return files


def _range(first: int, size: int) -> range:
    """For an empty range, git names the line before it."""
    return range(first - 1, first - 1 + size) if size else range(first, first)


def parse_patch_log(output: IO[bytes]) -> Iterator[CommitPatch]:
    """Yields each commit as soon as git has printed it. Only our format can begin a line with NUL."""
    lines: list[bytes] = []
    for line in chain(output, [b"\0"]):
        if line[0] == 0 and lines:
            _, sha, message, patch = b"".join(lines).split(b"\0", 3)
            yield CommitPatch(decode(sha), decode(message), list(parse_patch(patch)))
            lines = []
        lines.append(line)


def parse_blame(output: bytes) -> list[BlamedLine]:
    """Git prints groups of lines as it settles them, and describes a commit only with its first group."""
    commits: dict[str, Commit] = {}
    groups: dict[int, Iterator[BlamedLine]] = {}
    for sha, was, now, size, details, path in _BLAME_GROUP.findall(decode(output)):
        if sha not in commits:
            fields = dict(line.partition(" ")[::2] for line in details.split("\n"))
            commits[sha] = Commit(sha, fields["author"], int(fields["committer-time"]), fields["summary"])
        numbers = range(int(was), int(was) + int(size))
        groups[int(now)] = map(BlamedLine, repeat(commits[sha]), repeat(_unquoted(path)), numbers)
    return [line for first in sorted(groups) for line in groups[first]]


def _unquoted(name: str) -> str:
    """Undoes the C escapes with which git writes an unusual path."""
    if not name.startswith('"'):
        return name
    return decode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))


class CommittedBlob(NamedTuple):
    """A file as one commit left it. Its blob is empty if the commit deleted it."""

    ref: str
    author: str
    time: float
    path: str
    blob: str


def parse_file_versions(data: bytes) -> Iterator[CommittedBlob]:
    ref = author = time = ""
    for line in decode(data).split("\n"):
        if line.startswith("\0"):
            _, ref, author, time = line.split("\0")
        elif change := re.fullmatch(r":\d+ \d+ \w+ (\w+) (\w)\t(.*)", line):
            yield CommittedBlob(ref, author, float(time or 0), change[3], "" if change[2] == "D" else change[1])


def read_object(header: bytes, rest: IO[bytes]) -> bytes | None:
    """Reads one answer of `git cat-file --batch`, after its first line."""
    kind, _, size = header.rstrip().partition(b" ")[2].partition(b" ")
    data = rest.read(int(size) + 1)[:-1] if size.isdigit() else None
    return data if kind == b"blob" else None
