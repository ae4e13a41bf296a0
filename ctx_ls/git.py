"""Running git. None of the questions here takes a lock or runs the repository's programs."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base import processes
from ctx_ls.base.errors import Notices, cause
from ctx_ls.base.text import decode, file_stamp

_FEW_PATHS = 20
_BLAME_HEADER = re.compile(r"([0-9a-f]{40,64}) (\d+) \d+")
_RENAME = re.compile(r"@\{(\d+)\} Branch: renamed refs/heads/(\S+) to ")
# They would point git at another repository, or change what our paths mean.
_NOT_PASSED_ON = {
    *("GIT_DIR", "GIT_WORK_TREE"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
}


@dataclass(frozen=True)
class GitDirs:
    top: Path
    own: Path
    common: Path

    @staticmethod
    def at(folder: Path) -> "GitDirs | None":
        """Read from the files, because a subprocess for each parent folder is slow."""
        own = folder / ".git"
        try:
            if own.is_file():
                own = (folder / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()).resolve()
            if not (own / "HEAD").is_file():
                return None
            pointer = own / "commondir"
            common = own / os.fsdecode(pointer.read_bytes()).strip() if pointer.is_file() else own
            return GitDirs(folder, own, common.resolve())
        except (OSError, ValueError):
            return None


@dataclass(frozen=True)
class Commit:
    sha: str
    author: str
    time: float
    subject: str


class Blamed(NamedTuple):
    """A line's commit, and its place in that commit, from the top of the worktree."""

    commit: Commit
    path: str
    number: int


@dataclass(frozen=True)
class Status:
    changed: frozenset[str]
    """Paths that differ from HEAD, untracked ones included."""
    staged: frozenset[str]
    renamed_from: dict[str, str]


class Git:
    """Paths are relative to `root`. Outside git, every question has an empty answer."""

    def __init__(self, root: Path, dirs: GitDirs | None, notice: Notices) -> None:
        self.root = root
        self.dirs = dirs
        self._notice = notice
        self.prefix = f"{root.relative_to(dirs.top).as_posix()}/" if dirs and root != dirs.top else ""
        self._head: tuple[object, str | None] = (None, None)
        self._branch_file: tuple[object, str] = (0, "")
        self._branch = lru_cache(1)(lambda stamp: self.text("symbolic-ref", "--quiet", "--short", "HEAD") or None)
        self._former_names = lru_cache(1)(lambda stamp: self._read_former_names())

    def run(self, *args: str, stdin: bytes = b"") -> bytes | None:
        """The command's output, or None if it failed."""
        if self.dirs is None:
            return None
        env = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
        env |= {
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
        safety = ["-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "core.quotePath=false"]
        try:
            result = processes.run(["git", *safety, *args], self.root, stdin=stdin, env=env)
        except OSError as error:
            self._notice(f"Cannot run git ({cause(error)}), so commits are unknown.", key="git")
            return None
        if b"dubious ownership" in result.stderr:
            self._notice(f"git refuses {self.root} as another user's; see safe.directory in git-config(1).")
        return result.stdout if result.returncode == 0 else None

    def text(self, *args: str) -> str:
        return (self.run(*args) or b"").decode("utf-8", "replace").strip()

    def paths(self, *args: str, stdin: bytes = b"") -> list[str]:
        return [os.fsdecode(name) for name in (self.run(*args, stdin=stdin) or b"").split(b"\0") if name]

    def head(self) -> str | None:
        stamp = self._head_stamp()
        if stamp != self._head[0]:
            self._head = (stamp, self.text("rev-parse", "--verify", "--quiet", "HEAD") or None)
        return self._head[1]

    def branch(self) -> str | None:
        return self._branch(self._head_stamp())

    def former_names(self) -> Mapping[str, float]:
        """Of the branch, each with the moment by which it had been given up."""
        return self._former_names(self._head_stamp())

    def _read_former_names(self) -> dict[str, float]:
        if (branch := self.branch()) is None:
            return {}
        log = self.text("log", "--walk-reflogs", "--date=unix", "--format=%gd %gs", f"refs/heads/{branch}", "--")
        return {name: int(time) + 1 for time, name in reversed(_RENAME.findall(log))}

    def _head_stamp(self) -> object:
        if self.dirs is None:
            return None
        # Asked many times for each keystroke, so it does without pathlib.
        own, common = self.dirs.own, self.dirs.common
        stamp = file_stamp(f"{own}/HEAD")
        if stamp != self._branch_file[0]:
            try:
                self._branch_file = (stamp, os.fsdecode((own / "HEAD").read_bytes().removeprefix(b"ref:").strip()))
            except OSError:
                self._branch_file = (stamp, "")
        ref = self._branch_file[1]
        files = (
            f"{common}/{ref}",
            f"{common}/packed-refs",
            f"{common}/reftable/tables.list",
            f"{own}/reftable/tables.list",
        )
        return ref, *map(file_stamp, files)

    def stamp(self) -> object:
        """Changes when HEAD moves or files are staged; costs a few `stat` calls."""
        return self.dirs and (self._head_stamp(), file_stamp(f"{self.dirs.own}/index"))

    def is_busy(self) -> bool:
        markers = ("index.lock", "rebase-merge", "rebase-apply")
        return self.dirs is not None and any((self.dirs.own / marker).exists() for marker in markers)

    def status(self) -> Status:
        changed, staged, renamed_from = set(), set(), {}
        entries = iter(self.paths("status", "--porcelain", "-z", "-uall", "--ignore-submodules", "--", "."))
        for entry in entries:
            path = entry[3:].removeprefix(self.prefix)
            changed.add(path)
            if entry[0] not in " ?":
                staged.add(path)
            if "R" in entry[:2] or "C" in entry[:2]:
                renamed_from[path] = next(entries).removeprefix(self.prefix)
                changed.update([renamed_from[path]] if "R" in entry[:2] else [])
        return Status(frozenset(changed), frozenset(staged), renamed_from)

    def changed_since(self, revision: str, *, staged: bool) -> dict[str, str | None]:
        """Tracked paths that differ from a commit, deleted ones included, each with any former name."""
        since = [] if revision == "HEAD" and staged else [revision]  # there may be no commit yet
        options = ["--name-status", "--relative", "-M", "-z", "--ignore-submodules", *(["--cached"] if staged else [])]
        fields = iter(self.paths("diff", *options, *since, "--"))
        changed: dict[str, str | None] = {}
        for status in fields:
            path = next(fields)
            changed[path] = None
            if status[0] in "RC":
                changed[next(fields)] = path
        return changed

    def files(self, folder: str = ".") -> list[str]:
        """Tracked files, and untracked ones that are not ignored."""
        return sorted(
            set(self.paths("--literal-pathspecs", "ls-files", "-z", "-co", "--exclude-standard", "--", folder))
        )

    def tracked(self, *paths: str) -> set[str]:
        return set(self.paths("--literal-pathspecs", "ls-files", "-z", "--", *paths))

    def untracked(self, *folders: str) -> list[str]:
        """Without those that are ignored."""
        return self.paths("ls-files", "-z", "--others", "--exclude-standard", "--", *folders)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        asked = set(paths)
        # To learn whether a path is tracked, git goes through its whole index, for each path anew.
        return self._ignored(self._ignored(asked, "--no-index") if len(asked) > _FEW_PATHS else asked)

    def _ignored(self, paths: Iterable[str], *options: str) -> set[str]:
        # "./" keeps a name that starts with a colon from being read as pathspec magic.
        listed = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
        if not listed:
            return set()
        return {path.removeprefix("./") for path in self.paths("check-ignore", *options, "-z", "--stdin", stdin=listed)}

    def show(self, path: str, revision: str = "HEAD") -> str | None:
        data = self.run("cat-file", "blob", f"{revision}:./{path}")
        return None if data is None else decode(data)

    def blame(self, path: str, revision: str) -> list[Blamed]:
        """The commit of each line of the file at that revision, ignoring whitespace."""
        output = self.run("blame", "-w", "--porcelain", "--no-textconv", "--ignore-revs-file=", revision, "--", path)
        commits: dict[str, Commit] = {}
        fields: dict[str, str] = {}
        names: dict[str, str] = {}
        lines, sha, number = [], "", 0
        for line in (output or b"").decode("utf-8", "replace").split("\n"):
            if line.startswith("\t"):
                if sha not in commits:
                    commits[sha] = Commit(sha, fields["author"], int(fields["committer-time"]), fields["summary"])
                # git ends lines at LF alone; editors also end them at a lone CR.
                lines += [Blamed(commits[sha], names[sha], number)] * (1 + line.removesuffix("\r").count("\r"))
            elif header := _BLAME_HEADER.match(line):
                sha, number = header[1], int(header[2])
            elif line.startswith("filename "):
                names[sha] = _unquoted(line.removeprefix("filename "))
            else:
                key, _, value = line.partition(" ")
                fields[key] = value
        return lines

    def blobs(self, names: Collection[str]) -> dict[str, bytes]:
        """Many objects, from one process."""
        output = self.run("cat-file", "--batch", stdin="\n".join([*names, ""]).encode()) if names else None
        found, at = {}, 0
        while output and at < len(output):
            end = output.index(b"\n", at)
            name, *details = output[at:end].decode().split()
            at = end + 1
            if len(details) == 2:
                found[name] = output[at : at + int(details[1])]
                at += int(details[1]) + 1
        return found

    def added_lines(self, command: str, revision: str) -> dict[str, dict[int, str]]:
        """By file and line number, what a commit added (`show`) or the worktree has since one (`diff`)."""
        plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "--format=")
        output = self.run(command, *plain, "--relative", "-M", "-U0", "--inter-hunk-context=0", revision, "--") or b""
        added: dict[str, dict[int, str]] = {}
        path, number = "", None
        for line in output.decode("utf-8", "replace").split("\n"):
            if line.startswith("diff --git "):
                number = None
            elif hunk := re.match(r"@@ \S+ \+(\d+)", line):
                number = int(hunk[1])
            elif number is None and line.startswith("+++ "):
                path = _unquoted(line[4:].rstrip("\t"))[2:]
            elif number is not None and line.startswith("+"):
                added.setdefault(path, {})[number] = line[1:]
                number += 1
        return added

    def worktrees(self) -> list[Path]:
        """This root's counterpart in every worktree of the clone."""
        listed = self.text("worktree", "list", "--porcelain").split("\n")
        tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
        roots = {Path(top, self.prefix).resolve() for top in tops}
        return sorted(roots | {self.root})

    def deleting_commit(self, path: str) -> str:
        """Of a path that is gone; empty if its removal is not committed."""
        if self.run("cat-file", "-e", f"HEAD:./{path}") is not None:
            return ""
        return self.text("--literal-pathspecs", "rev-list", "--max-count=1", "--no-merges", "HEAD", "--", path)

    def renames(self, commit: str) -> dict[str, str]:
        """New names by old ones. A low likeness is enough, since a formatter may have run too."""
        options = ("-r", "-z", "-M20%", "-l2000", "--diff-filter=R", "--name-status", "--no-commit-id", "--relative")
        fields = self.paths("diff-tree", *options, commit) if commit else []
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def successors(self, gone: Collection[str]) -> set[str]:
        """Files that may have taken the place of these: changed along with one of them, or not yet committed."""
        if not gone:
            return set()
        added = self.paths(
            *("--literal-pathspecs", "log", "-z", "--format=", "--name-only", "--relative", "--no-renames"),
            *("--full-diff", "--max-count=20", "--", *sorted(gone)[:500]),
        )
        return {*added[:500], *sorted(self.status().changed)[:500]}


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode("utf-8", "replace")
