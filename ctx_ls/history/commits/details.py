"""Describes commits for people: their message's body, their pull request and issues, and links to those."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ctx_ls.git import Git, LogEntry
from ctx_ls.history.commits.hosting import Hosting, hosting_of
from ctx_ls.history.commits.messages import body_of, issues_in, pull_request_in, title_of

_MAX_REMEMBERED = 20_000
_MAX_GRAPH = 300_000


class CommitDetails(NamedTuple):
    sha: str
    author: str
    time: float
    subject: str
    body: str = ""
    pull_request: int | None = None
    pull_request_title: str = ""
    """The title, if the commit came in by a merge whose message has it."""
    issues: tuple[int | str, ...] = ()
    hosting: Hosting | None = None

    @property
    def url(self) -> str | None:
        return self.hosting.commit_url(self.sha) if self.hosting else None

    @property
    def pull_request_url(self) -> str | None:
        return self.hosting.pull_request_url(self.pull_request) if self.hosting and self.pull_request else None

    def references(self) -> Iterator[tuple[str, str | None]]:
        """Yields the label and the address of its pull request, and then of each issue."""
        if number := self.pull_request:
            yield self.hosting.pull_request_label(number) if self.hosting else f"#{number}", self.pull_request_url
        for issue in self.issues:
            yield f"#{issue}" if isinstance(issue, int) else issue, self.hosting and self.hosting.issue_url(issue)


@dataclass(eq=False)
class CommitReader:
    _git: Git

    def __post_init__(self) -> None:
        self._known: dict[str, CommitDetails] = {}
        self._searched: dict[str, str | None] = {}
        """For each commit whose merge was looked for, the HEAD from which that was done."""
        self._lock = threading.Lock()

    @cached_property
    def _hosting(self) -> Hosting | None:
        """In a fork, pull requests are those of `upstream`."""
        remotes = self._git.remotes()
        urls = (remotes.get(name, "") for name in ("upstream", "origin", *remotes))
        return next(filter(None, map(hosting_of, urls)), None)

    def details(self, commits: Collection[str], *, with_merges: bool = True) -> dict[str, CommitDetails]:
        """Finding the merge that brought a commit in walks the history. Without that, only known ones are given."""
        if len(self._known) > _MAX_REMEMBERED:
            self._known, self._searched = {}, {}
        known = self._known
        if missing := {*commits} - known.keys():
            known |= {entry.commit.sha: self._described(entry) for entry in self._git.log(commits=missing)}
        if with_merges:
            with self._lock:
                self._add_merges([known[sha] for sha in commits])
        return {sha: known[sha] for sha in commits}

    def _described(self, entry: LogEntry) -> CommitDetails:
        message, hosting = entry.message, self._hosting
        issues = tuple(issues_in(message, hosting and hosting.repository))
        return CommitDetails(*entry.commit, body_of(message), pull_request_in(message), "", issues, hosting)

    def _add_merges(self, commits: Sequence[CommitDetails]) -> None:
        head = self._git.head()
        wanted = [each for each in commits if not each.pull_request and self._searched.get(each.sha) != head]
        if not (wanted and head):
            return
        # Nothing that is older than the oldest of them can have merged one.
        oldest = min(wanted, key=lambda each: each.time).sha
        merged_by = _merges(self._git.parents(f"--max-count={_MAX_GRAPH}", head, "--not", f"{oldest}^@"), head)
        chains = {each.sha: list(_outwards(merged_by, each.sha)) for each in wanted}
        merges = {sha for chain in chains.values() for sha in chain}
        messages = {entry.commit.sha: entry.message for entry in self._git.log(commits=merges)} if merges else {}
        for commit in wanted:
            self._searched[commit.sha] = head
            if message := next(filter(pull_request_in, (messages[sha] for sha in chains[commit.sha])), None):
                number = pull_request_in(message)
                theirs = issues_in(message, commit.hosting and commit.hosting.repository)
                issues = tuple(each for each in dict.fromkeys([*commit.issues, *theirs]) if each != number)
                self._known[commit.sha] = commit._replace(
                    pull_request=number, pull_request_title=title_of(message), issues=issues
                )


def _merges(parents: Mapping[str, Sequence[str]], head: str) -> dict[str, str | None]:
    """Returns, for each commit, the merge whose side branch it lies on. Those on HEAD's own line have None."""
    merged_by: dict[str, str | None] = {}
    branches: list[tuple[str, str | None]] = [(head, None)]
    while branches:
        commit, merge = branches.pop()
        # The oldest merge is pushed last, so it takes its commits before a later merge of the same branch can.
        while commit in parents and commit not in merged_by:
            merged_by[commit] = merge
            branches += [(side, commit) for side in parents[commit][1:]]
            commit = next(iter(parents[commit]), "")
    return merged_by


def _outwards(merged_by: Mapping[str, str | None], commit: str) -> Iterator[str]:
    """Yields the merge that brought a commit in, then the one that brought that in, and so on."""
    for _ in range(20):
        if not (commit := merged_by.get(commit) or ""):
            return
        yield commit
