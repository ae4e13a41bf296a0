"""Answers the questions that the rest of the program asks of git."""

import io
import os
import posixpath
import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import decode, file_stamp
from ctx_ls.git import output
from ctx_ls.git.directories import GitDirs
from ctx_ls.git.output import BlamedLine, CommitPatch, FileChange, IndexEntry, LogEntry, Status
from ctx_ls.git.runner import GitError, MissingObjects, failure, run_git, start_git

INDEX = ""
"""The revision that stands for the staged version of a file."""
_FEW_PATHS, _MANY_PATHS = 20, 200
_BRANCH_RENAME = re.compile(r"@\{(\d+)\} Branch: renamed refs/heads/(\S+) to ")
_YES_OR_NO = (0, 1)
_REFTABLE_HEAD = "refs/heads/.invalid"
"""The file HEAD always names this in a repository that keeps its refs in tables."""
# With one of these settings, a fetch runs a program that the setting names.
_RUNS_AT_FETCH = (
    r"^(core\.(sshcommand|gitproxy|askpass|alternaterefscommand)|credential\.(.*\.)?helper|"
    r"remote\..*\.(uploadpack|vcs)|protocol\.(ext\.)?allow|hook\..*\.command)$"
)


class Git:
    """Asks git about one worktree. Paths are relative to `root`, and are never read as patterns unless stated.

    A folder that is not under git has no commits and no changes. Any failure of git itself is a `GitError`.
    """

    def __init__(self, root: Path, dirs: GitDirs | None, notice: Notices) -> None:
        self.root = root
        self.dirs = dirs
        self.prefix = f"{root.relative_to(dirs.top).as_posix()}/" if dirs and root != dirs.top else ""
        self._notice = notice
        self._may_fetch = False
        self._shared_reader: Callable[[str], bytes | None] | None = None
        self._head_ref = lru_cache(1)(lambda stamp: self._read_head_ref())
        self._head = lru_cache(1)(lambda stamp: self._read_head())
        self._branch = lru_cache(1)(lambda stamp: self._optional("symbolic-ref", "--quiet", "--short", "HEAD"))
        self._former_names = lru_cache(1)(lambda stamp: self._read_former_names())

    def _run(self, *arguments: str, stdin: bytes = b"", answers: Collection[int] = (0,)) -> bytes:
        return run_git(self.root, arguments, stdin, answers, fetch=self._may_fetch).stdout if self.dirs else b""

    def _literal(self, *arguments: str) -> bytes:
        return self._run("--literal-pathspecs", *arguments)

    def _optional(self, *arguments: str) -> str | None:
        """Runs a command whose status 1 means "there is none"."""
        return decode(self._run(*arguments, answers=_YES_OR_NO)).strip() or None

    @contextmanager
    def unless_partial(self) -> Iterator[None]:
        """Skips the rest of a block that needs history which a partial clone lacks, and tells the user so once."""
        try:
            yield
        except MissingObjects as error:
            self._notice(str(error))

    def is_partial(self) -> bool:
        return bool(self._optional("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"))

    def allow_fetching(self, *, trusted: bool) -> None:
        """Lets git download what a partial clone lacks, unless that would run an untrusted repository's program."""
        if not self.is_partial():
            return
        listing = self._optional("config", "--show-scope", "--name-only", "--get-regexp", _RUNS_AT_FETCH) or ""
        own = re.findall(r"(?m)^(?:local|worktree)\t(.*)", listing)
        self._may_fetch = trusted or not own
        if not self._may_fetch:
            self._notice(f"This partial clone sets {own[0]}, so git fetches nothing for ctx-ls until `ctx trust`.")

    # HEAD and branches

    def head(self) -> str | None:
        """Returns None on a branch that has no commit yet."""
        return self._head(self._head_stamp())

    def _read_head(self) -> str | None:
        """Git's own commands take a damaged HEAD for a branch without commits, and carry on."""
        if commit := self.commit_named("HEAD"):
            return commit
        if lost := self._optional("rev-parse", "--verify", "--quiet", "HEAD"):
            raise GitError(f"git cannot read HEAD's commit {lost[:12]}; see `git fsck`, and fetch it or clone again.")
        self.branch()  # This fails if the branch's file is damaged.
        return None

    def branch(self) -> str | None:
        return self._branch(self._head_stamp())

    def former_names(self) -> Mapping[str, float]:
        """Returns the earlier names of a renamed branch, each with the time by which it had been given up."""
        return self._former_names(self._head_stamp())

    def _read_former_names(self) -> dict[str, float]:
        if not (self.head() and (branch := self.branch())):
            return {}
        log = self._run("log", "--walk-reflogs", "--date=unix", "--format=%gd %gs", f"refs/heads/{branch}", "--")
        return {name: int(time) + 1 for time, name in reversed(_BRANCH_RENAME.findall(decode(log)))}

    def _head_stamp(self) -> object:
        if self.dirs is None:
            return None
        # This runs many times for each keystroke, so it does without pathlib.
        own, common = self.dirs.own, self.dirs.common
        ref = self._head_ref(file_stamp(f"{own}/HEAD"))
        if loose := file_stamp(f"{common}/{ref}"):
            return ref, loose  # A ref's own file overrides the others.
        if ref == _REFTABLE_HEAD:
            return ref, file_stamp(f"{common}/reftable/tables.list"), file_stamp(f"{own}/reftable/tables.list")
        return ref, None, file_stamp(f"{common}/packed-refs")

    def _read_head_ref(self) -> str:
        with suppress(OSError):
            return os.fsdecode((self.dirs.own / "HEAD").read_bytes().removeprefix(b"ref:").strip()) if self.dirs else ""
        return ""

    def stamp(self) -> object:
        """Returns a value that changes when HEAD moves or files are staged. It costs only a few `stat` calls."""
        return self.dirs and (self._head_stamp(), file_stamp(f"{self.dirs.own}/index"))

    def is_busy(self) -> bool:
        """Tells whether a checkout or a rebase is under way, during which files come and go."""
        return self._has_marker("index.lock", "rebase-merge", "rebase-apply")

    def is_merging(self) -> bool:
        return self._has_marker("MERGE_HEAD")

    def merge_heads(self) -> list[str]:
        """Returns the commits that are being merged into HEAD."""
        return decode((self.dirs.own / "MERGE_HEAD").read_bytes()).split() if self.dirs and self.is_merging() else []

    def is_sparse(self) -> bool:
        """Tells, without running git, whether this may be a sparse checkout."""
        return self._has_marker("info/sparse-checkout")

    def _has_marker(self, *names: str) -> bool:
        return self.dirs is not None and any(os.path.exists(f"{self.dirs.own}/{name}") for name in names)

    def commit_named(self, revision: str) -> str | None:
        return self._optional("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def fork_point(self, base: str) -> str:
        """Returns the commit at which this branch left `base`."""
        return self.fork_points(base)[0]

    def fork_points(self, base: str) -> list[str]:
        """Branches that have merged each other have several. A merge that is under way counts as made."""
        other, head = self.commit_named(base), self.head()
        if forks := other and head and self._optional("merge-base", "--all", other, head, *self.merge_heads()):
            return forks.split()
        remedy = "check the name, or fetch that branch in full"
        if self.shallow_commits():
            remedy = "this clone is shallow, so fetch that branch with `git fetch --unshallow`"
        cause = f"no commit that {base!r} and HEAD share" if other else f"no commit that {base!r} names"
        raise GitError(f"git finds {cause}; {remedy}.")

    def is_ancestor(self, commit: str, later: str) -> bool:
        """A commit that git no longer has is no ancestor."""
        return self.commit_named(commit) is not None and self._optional("merge-base", commit, later) == commit

    def later_tips(self, most: int) -> list[str]:
        """Returns the newest commits of the branches that have HEAD in their past."""
        options = ("--contains=HEAD", "--sort=-committerdate", "--format=%(objectname)", "refs/heads", "refs/remotes")
        tips = decode(self._run("for-each-ref", *options)).split() if self.head() else []
        return [tip for tip in dict.fromkeys(tips) if tip != self.head()][:most]

    def worktrees(self) -> list[Path]:
        """Returns this root's counterpart in every worktree of the clone."""
        tops = re.findall(rb"(?m)^worktree (.*)", self._run("worktree", "list", "--porcelain"))
        return sorted({self.root, *(Path(os.fsdecode(top), self.prefix).resolve() for top in tops)})

    # The worktree and the index

    def status(self) -> Status:
        return output.parse_status(self._run("status", *output.STATUS_OPTIONS, "--", "."), self.prefix)

    def changed_since(self, revision: str, *, staged: bool, paths: Sequence[str] = ()) -> dict[str, str | None]:
        """Returns the tracked paths that differ from a commit, deleted ones included, each with any former name."""
        # Without a revision, `--cached` also works before the first commit.
        since = ["--cached"] if revision == "HEAD" and not self.head() else [*["--cached"] * staged, revision]
        changes = self._diff("--find-renames", *since, paths=paths)
        renamed = dict.fromkeys(each.former_path for each in changes if each.former_path)
        return renamed | {each.path: each.former_path for each in changes}

    def staged(self) -> list[str]:
        """Returns the paths that the next commit would change. Unlike `status`, this looks at no file on disk."""
        return sorted({each.path for each in self._diff("--cached", "--find-renames")})

    def partly_staged(self) -> set[str]:
        """Returns the paths whose working copy differs from the index."""
        return {each.path for each in self._diff("--no-renames")}

    def _diff(self, *options: str, paths: Sequence[str] = ()) -> list[FileChange]:
        arguments = (*output.CHANGES_OPTIONS, "--ignore-submodules", *options, "--", *paths)
        return output.parse_changes(self._literal("diff", *arguments))

    def index_entries(self, paths: Collection[str]) -> dict[str, IndexEntry]:
        """Returns the entries for these files and folders. If they are many, it returns all."""
        named = paths if len(paths) <= _FEW_PATHS else ()
        return output.parse_index(self._literal("ls-files", *output.INDEX_OPTIONS, "--", *named)) if paths else {}

    def is_left_out(self, path: str) -> bool:
        """Tells whether a sparse checkout tracks this file without having it on disk."""
        if not self.is_sparse() or os.path.lexists(self.root / path):
            return False
        return any(entry.is_skipped for entry in self.index_entries([path]).values())

    def add_to_sparse_checkout(self, folder: str) -> None:
        is_cone = self._optional("config", "--type=bool", "--get", "core.sparseCheckoutCone") == "true"
        top = self.dirs.top if self.dirs else self.root
        pattern = f"{self.prefix}{folder}" if is_cone else f"/{self.prefix}{folder}/"
        run_git(top, ("sparse-checkout", "add", "--", pattern), fetch=self._may_fetch)

    def unreadable_folders(self, *folders: str) -> list[str]:
        """Returns the folders that are not ignored and that git cannot open, which to git is only a warning."""
        arguments = ("--literal-pathspecs", "ls-files", "--others", "--exclude-standard", "--", *folders)
        warnings = os.fsdecode(run_git(self.root, arguments).stderr) if self.dirs else ""
        return [name.removeprefix(self.prefix) for name in re.findall(r"could not open directory '(.*)/': ", warnings)]

    def files(self, folder: str = ".") -> list[str]:
        """Returns the tracked files, and the untracked ones that are not ignored."""
        return sorted({*output.parse_paths(self._literal("ls-files", "-z", "-co", "--exclude-standard", "--", folder))})

    def tracked(self, *paths: str) -> set[str]:
        return set(output.parse_paths(self._literal("ls-files", "-z", "--", *paths)))

    def tracked_containing(self, *fragments: str) -> list[str]:
        """Returns the tracked paths that contain one of these fragments, in any letter case."""
        return output.parse_paths(self._run("ls-files", "-z", "--", *(f":(icase)*{each}*" for each in fragments)))

    def untracked(self, *folders: str) -> list[str]:
        """Returns the untracked files that are not ignored."""
        return output.parse_paths(self._literal("ls-files", "-z", "--others", "--exclude-standard", "--", *folders))

    def deleted(self) -> list[str]:
        """Returns the files that the index has and the worktree lacks."""
        return output.parse_paths(self._run("ls-files", "-z", "--deleted"))

    def staged_blobs(self, *folders: str) -> set[str]:
        return {row.split()[1] for row in output.parse_paths(self._literal("ls-files", "-z", "--stage", *folders))}

    def ignored(self, paths: Iterable[str], *, index_is_large: bool = False) -> set[str]:
        asked = set(paths)
        # To learn whether a path is tracked, git goes through its whole index, for each path anew.
        is_slow = index_is_large or len(asked) > _FEW_PATHS
        return self._ignored(self._ignored(asked, "--no-index") if is_slow else asked)

    def rule_ignoring(self, path: str) -> str | None:
        """Returns the place and text of the rule that would keep a new file at this path out of git."""
        arguments = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
        found = self._run(*arguments, stdin=b"./%b\0" % os.fsencode(path), answers=_YES_OR_NO)
        file, line, rule, *_ = decode(found).split("\0") if found else ("", "", "!")
        return None if rule.startswith("!") else f"`{rule}` in {file}:{line}"

    def _ignored(self, paths: Collection[str], *options: str) -> set[str]:
        # Git refuses a path that leads through a link. The "./" keeps a leading colon from being read as magic.
        root, folders = self.root.resolve(), {os.path.dirname(path) for path in paths}
        linked = {each for each in folders if os.path.realpath(root / each) != str(root / each)}
        listed = b"".join(b"./%b\0" % os.fsencode(path) for path in paths if os.path.dirname(path) not in linked)
        found = listed and self._run("check-ignore", *options, "-z", "--stdin", stdin=listed, answers=_YES_OR_NO)
        return {path.removeprefix("./") for path in output.parse_paths(found)}

    def grep(self, patterns: Iterable[str], *options: str, revision: str = "", globs: Sequence[str] = ()) -> list[str]:
        """Returns the text files that match an extended regular expression, in the worktree or at a revision."""
        wanted = [part for pattern in patterns for part in ("-e", pattern)]
        arguments = ("-lzIE", "--no-textconv", *options, *wanted, revision or "--untracked", "--", *globs)
        found = output.parse_paths(self._run("grep", *arguments, answers=_YES_OR_NO))
        return [path.removeprefix(f"{revision}:") for path in found]

    def found_in(self, revision: str, words: Collection[str], folder: str) -> set[str]:
        """Returns those of the words that a folder's text files hold at a revision."""
        arguments = ("grep", "-ohIF", "--no-line-number", "--no-column", "-f", "-", revision, "--", folder)
        return set(decode(self._run(*arguments, stdin="\n".join(words).encode(), answers=_YES_OR_NO)).split())

    # Committed content

    def committed_files(self, *folders: str) -> list[str]:
        listing = self._literal("ls-tree", "-r", "-z", "--name-only", "HEAD", "--", *folders) if self.head() else b""
        return output.parse_paths(listing)

    def show(self, path: str, revision: str = "HEAD") -> str | None:
        """Returns a file's text at a revision, or None if the revision has no such file."""
        if self.dirs is None or (revision == "HEAD" and self.head() is None):
            return None
        read = self._shared_reader if revision != INDEX and path.isprintable() else None
        if read and (data := read(f"{revision}:./{path}")) is not None:
            return decode(data)
        try:
            return decode(self._run("cat-file", "blob", f"{revision}:./{path}"))
        except GitError:
            # Git fails in the same way for a file that is absent and for one that it cannot read.
            listing = ("ls-files", "--stage") if revision == INDEX else ("ls-tree", revision)
            rows = output.parse_paths(self._literal(*listing, "-z", "--", path))
            if any(re.fullmatch(rf"1[02]\d+ (?:blob \w+|\w+ 0)\t{re.escape(path)}", row) for row in rows):
                raise
            return None

    def blobs(self, names: Collection[str]) -> dict[str, bytes]:
        found = self._run("cat-file", "--batch", stdin="\n".join([*names, ""]).encode()) if names else b""
        stream = io.BytesIO(found)
        objects = {name: data for name in names if (data := output.read_object(stream.readline(), stream)) is not None}
        if missing := {*names} - objects.keys():
            raise MissingObjects(f"This clone lacks git's object {min(missing)}; clone it again, without --filter.")
        return objects

    def blob_sizes(self, names: Collection[str]) -> dict[str, int]:
        """Leaves out the blobs that this clone lacks. It never fetches them, because they may be large."""
        listed = "".join(f"{name}\n" for name in names if name).encode()
        found = run_git(self.root, ("cat-file", "--batch-check"), listed).stdout if names else b""
        return {name: int(size) for name, size in re.findall(r"(?m)^(\w+) blob (\d+)$", decode(found))}

    @contextmanager
    def blob_reader(self) -> Iterator[Callable[[str], bytes | None]]:
        """Opens one process that reads many objects in turn. It gives None for a name that git does not have."""
        if self._shared_reader:
            yield self._shared_reader
            return
        with start_git(self.root, ["cat-file", "--batch"]) as process:

            def read(name: str) -> bytes | None:
                assert process.stdin and process.stdout and process.stderr
                with suppress(OSError):  # Git has ended, which the read shows.
                    os.write(process.stdin.fileno(), os.fsencode(name) + b"\n")
                if not (header := process.stdout.readline()):
                    raise failure(self.root, ["cat-file"], process.wait(), process.stderr.read())
                return output.read_object(header, process.stdout)

            yield read

    def refs(self, *patterns: str) -> list[str]:
        return decode(self._run("for-each-ref", "--format=%(refname)", *patterns)).split()

    def file_versions(self, refs: Collection[str]) -> Iterator[output.CommittedBlob]:
        """Yields every change to a file in the history of these refs, the newest first. Paths are from the top."""
        listed = "\n".join(refs).encode()
        return output.parse_file_versions(
            self._run("log", *output.VERSIONS_OPTIONS, "--stdin", "--", stdin=listed) if refs else b""
        )

    @contextmanager
    def reading_many(self) -> Iterator[Callable[[str], bytes | None] | None]:
        """Reads all committed text through one process, which saves starting git and unpacking the same deltas."""
        # Git may end that process at an object that a partial clone lacks.
        if not self.head() or self.is_partial():
            yield None
            return
        lock = threading.Lock()
        with self.blob_reader() as read:

            def read_in_turn(name: str) -> bytes | None:
                with lock:
                    return read(name)

            self._shared_reader = read_in_turn
            try:
                yield read_in_turn
            finally:
                self._shared_reader = None

    def notes(self, *refs: str) -> dict[str, str]:
        """Returns the blob of each commit's note. Of several refs with a note on one commit, the last wins."""
        present = self.refs(*refs)
        listings = (decode(self._run("notes", f"--ref={ref}", "list")) for ref in refs if ref in present)
        return {commit: blob for each in listings for blob, commit in map(str.split, each.splitlines())}

    # History

    def log(self, *selection: str, paths: Sequence[str] = (), commits: Collection[str] = ()) -> list[LogEntry]:
        """Returns the commits that options of `git log` select, or exactly the given `commits`, the newest first."""
        named = ("--no-walk", "--stdin") if commits else ()
        arguments = ("--literal-pathspecs", "log", *output.LOG_OPTIONS, *named, *selection, "--", *paths)
        is_unborn = self.head() is None and "--all" not in selection
        return [] if is_unborn else list(output.parse_log(self._run(*arguments, stdin="\n".join(commits).encode())))

    def log_with_changes(
        self, *selection: str, paths: Sequence[str] = (), commits: Collection[str] = ()
    ) -> list[LogEntry]:
        """Works like `log`, and lists each commit's files. Renames are found only if `selection` asks for them."""
        return self.log(*output.CHANGES_OPTIONS, "--no-renames", *selection, paths=paths, commits=commits)

    def patches(self, *selection: str, paths: Sequence[str] = ()) -> Iterator[CommitPatch]:
        """Yields the selected commits with their diffs, the newest first, as git finds them. Merges are left out."""
        arguments = ("--literal-pathspecs", "log", *output.PATCH_LOG_OPTIONS, *selection, "--", *paths)
        with start_git(self.root, arguments) as process:
            assert process.stdout and process.stderr
            yield from output.parse_patch_log(process.stdout)
            complaint = process.stderr.read()
            if process.wait():
                raise failure(self.root, arguments, process.returncode, complaint)

    def commit_ids(self, *selection: str, paths: Sequence[str] = ()) -> list[str]:
        return decode(self._literal("rev-list", *selection, "--", *paths)).split() if self.head() else []

    def parents(self, *selection: str) -> dict[str, list[str]]:
        rows = map(str.split, decode(self._run("rev-list", "--parents", *selection, "--")).splitlines())
        return {commit: parents for commit, *parents in rows}

    def shallow_commits(self) -> set[str]:
        """Returns the commits whose parents a shallow clone lacks."""
        file = self.dirs and self.dirs.common / "shallow"
        return set(decode(file.read_bytes()).split()) if file and file.exists() else set()

    def stashes(self) -> list[str]:
        return self.commit_ids("--walk-reflogs", "refs/stash") if self.commit_named("refs/stash") else []

    def blame(self, path: str, revision: str) -> list[BlamedLine]:
        """Returns the commit of each line of a file at a revision, ignoring changes of white space."""
        return output.parse_blame(self._run("blame", "-w", *output.BLAME_OPTIONS, revision, "--", path))

    def lines_added_since(self, revision: str) -> dict[str, dict[int, str]]:
        return output.parse_added_lines(self._run("diff", *output.PATCH_OPTIONS, revision, "--"))

    def lines_added_by(self, commit: str) -> dict[str, dict[int, str]]:
        return output.parse_added_lines(self._run("show", "--format=", *output.PATCH_OPTIONS, commit, "--"))

    def deleting_commit(self, path: str) -> str | None:
        """Returns the commit that removed a path, or None if HEAD still has it or never had it."""
        with self.unless_partial():
            if not self.committed_files(path):
                return next(iter(self.commit_ids("--max-count=1", "--no-merges", "HEAD", paths=[path])), None)
        return None

    def deleting_commits(self, paths: Collection[str]) -> dict[str, str]:
        """Does the work of `deleting_commit` for many paths in one pass. It leaves out those that have none."""
        gone, found = sorted({*paths} - {*self.committed_files()}), dict[str, str]()
        # Git compares each entry of a tree with each path, so a few folders cost less than their many files.
        places = sorted({posixpath.dirname(path) or path for path in gone})
        for start in range(0, len(places), _MANY_PATHS):
            with self.unless_partial():
                some = places[start : start + _MANY_PATHS]
                for entry in reversed(self.log_with_changes("--no-merges", "--diff-filter=D", "HEAD", paths=some)):
                    found |= dict.fromkeys((each.path for each in entry.changes), entry.commit.sha)
        return {path: found[path] for path in gone if path in found}

    def additions_and_renames(self, head: str, known: Sequence[str], most: int) -> list[LogEntry]:
        """Looks at the latest commits that the `known` ones do not hold, and lists each child before its parents."""
        selection = ("--ignore-missing", "--no-merges", "--date-order", f"--max-count={most}")
        commits = self.commit_ids(*selection, head, "--not", *known)
        # Similarity needs the files' contents, which a partial clone would have to download.
        similarity = "-M100%" if self.is_partial() else "-M"
        with self.unless_partial():
            found = self.log_with_changes(similarity, "--diff-filter=AR", commits=commits) if commits else []
            order = {sha: at for at, sha in enumerate(commits)}
            return sorted(found, key=lambda entry: order[entry.commit.sha])
        return []

    def renames(self, commit: str | None) -> dict[str, str]:
        """Returns a commit's new paths by their old ones. Low similarity is enough: a formatter may have run."""
        # Similarity needs the files' contents. Where a partial clone lacks those, exact renames are still found.
        for similarity in ("-M20%", "-M100%") if commit else ():
            with self.unless_partial():
                entries = self.log_with_changes(similarity, "-l2000", commits=[commit or ""])
                return {each.former_path: each.path for entry in entries for each in entry.changes if each.former_path}
        return {}

    # Configuration and commit messages

    def config(self, name: str) -> str | None:
        return self._optional("config", "--get", name)

    def remotes(self) -> dict[str, str]:
        """Returns each remote's URL, which may hold a password."""
        return dict(re.findall(r"(?m)^(\S+)\t(.*) \(fetch\)", decode(self._run("remote", "--verbose"))))

    def set_local_config(self, name: str, value: str | None) -> None:
        """A value of None removes the setting. Git's status 5 says that it was not there."""
        self._run("config", "--local", *(["--unset", name] if value is None else [name, value]), answers=(0, 5))

    def hooks_folder(self) -> Path:
        named = os.fsdecode(self._run("rev-parse", "--git-path", "hooks").strip())
        return Path(os.path.realpath(self.root / named))

    def is_empty_message(self, file: Path) -> bool:
        """Tells whether a commit message holds nothing but comments, which makes git abort the commit."""
        return not self._run("stripspace", "--strip-comments", stdin=file.read_bytes().split(b" >8 --")[0])

    def add_trailers(self, file: Path, trailers: Iterable[str]) -> None:
        options = ("--in-place", "--no-divider", "--if-exists=addIfDifferent")
        self._run("interpret-trailers", *options, *(f"--trailer={each}" for each in trailers), str(file))
