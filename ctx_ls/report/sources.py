"""Turns one file into the report's data: its text, and what explains each range of its lines."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ctx_ls.base.text import split_lines
from ctx_ls.project import Project
from ctx_ls.queries.file_history import caveat_of
from ctx_ls.queries.owners import OwnedFile
from ctx_ls.queries.why import Story
from ctx_ls.report.audience import Audience
from ctx_ls.report.redaction import ReportRedactor
from ctx_ls.store.rows import Intent

Json = dict[str, Any]
COMMIT_KEY = 12
"""The page refers to a commit by this many characters of its id."""


class _Account(NamedTuple):
    """What the page says of a line. A file lists each distinct one once."""

    intent: str | None = None
    withheld: bool = False
    earlier: tuple[str, ...] = ()
    caveat: str | None = None
    commit: str | None = None
    """The commit on whose card the line is."""
    life: tuple[str, ...] = ()
    """The line's origin and then its changes."""
    summary: str = ""
    guess: bool = False
    unsure: bool = False
    edited: bool = False
    unseen: str = ""


class ShownFile(NamedTuple):
    entry: Json
    """What the page's index gains."""
    source: Json
    commits: set[str]


@dataclass(eq=False)
class SourceWriter:
    _project: Project
    _audience: Audience
    _redactor: ReportRedactor
    _intents: Mapping[str, Intent]

    def traced(self, path: str, file: OwnedFile) -> ShownFile:
        """Follows each line to its origin, as `ctx why` does."""
        history = self._project.owners.history(path, file)
        told = self._project.stories.tell_of(history, None)
        return self._shown(history.lines, [(span.size, self._account(span.story)) for span in told.ranges])

    def blamed(self, file: OwnedFile) -> ShownFile:
        """Gives each line only its prompt and its last commit, which attribution has found already."""
        runs = []
        for size, (id, evidence, earlier, *_), commit in file.runs:
            caveat = caveat_of(self._intents.get(id or ""), evidence)
            runs.append((size, self._of_intent(id, earlier, caveat)._replace(commit=commit)))
        return self._shown(split_lines(file.text), runs)

    def _of_intent(self, id: str | None, earlier: tuple[str, ...], caveat: str | None) -> _Account:
        if id and self._audience.shows(id):
            return _Account(id, False, tuple(filter(self._audience.shows, earlier)), caveat)
        return _Account(withheld=bool(id))

    def _account(self, story: Story) -> _Account:
        earlier = tuple(each.id for each in story.earlier)
        account = self._of_intent(story.intent.id if story.intent else None, earlier, story.caveat)
        life = tuple(each.sha for each in story.commits)
        # A prompt's card is that of the commit which carried its edit, whatever the summary quotes.
        carrier = None if story.is_edited or not life else life[-1]
        commit = carrier if story.intent else story.commit and story.commit.sha
        if (summary := story.summary) and self._audience.may_quote(summary):
            account = account._replace(summary=summary.text, guess=summary.is_guess)
        return account._replace(
            commit=commit, life=life, unsure=not story.certain, edited=story.is_edited, unseen=story.unseen
        )

    def _shown(self, lines: list[str], runs: list[tuple[int, _Account]]) -> ShownFile:
        numbers: dict[_Account, int] = {}
        ranges, owned, by_commit, withheld = [], Counter[str](), Counter[str](), 0
        for start, end, account in _joined(runs):
            ranges.append([start, end, numbers.setdefault(account, len(numbers))])
            size = end - start + 1
            withheld += size * account.withheld
            if account.intent:
                owned[account.intent] += size
            for sha in {account.commit, *account.life}:
                if sha:
                    by_commit[sha] += size
        commits = {sha[:COMMIT_KEY]: size for sha, size in sorted(by_commit.items())}
        entry = {"lines": len(lines), "owned": owned, "commits": commits, "withheld": withheld}
        text = self._redactor.clean("\n".join(lines))
        source = {"text": text, "ranges": ranges, "accounts": list(map(self._json, numbers))}
        return ShownFile({key: value for key, value in entry.items() if value}, source, {*by_commit})

    def _json(self, account: _Account) -> Json:
        fields = account._asdict() | {
            "commit": account.commit and account.commit[:COMMIT_KEY],
            "life": [sha[:COMMIT_KEY] for sha in account.life],
            **{key: self._redactor.name(getattr(account, key) or "") for key in ("summary", "caveat", "unseen")},
        }
        return {key: value for key, value in fields.items() if value}


def _joined(runs: list[tuple[int, _Account]]) -> Iterator[tuple[int, int, _Account]]:
    end = 0
    for account, alike in groupby(runs, key=lambda run: run[1]):
        start, end = end + 1, end + sum(size for size, _ in alike)
        yield start, end, account
