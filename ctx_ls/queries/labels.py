"""Formats an intent's author and a set of lines, so that every front end uses the same words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ctx_ls.agents.registry import agent_named
from ctx_ls.base.clock import from_iso, how_long_ago, local_date
from ctx_ls.base.text import one_line

# Every command uses some of these labels, so it must not pay for importing all that they describe.
if TYPE_CHECKING:
    from ctx_ls.history.commits.details import CommitDetails
    from ctx_ls.queries.file_history import LineRange
    from ctx_ls.queries.records import Place
    from ctx_ls.queries.undone import UndoneFix
    from ctx_ls.queries.why import Story, StoryRange
    from ctx_ls.store.rows import Intent


def agent_label(name: str) -> str:
    return {"manual": "by hand", "clipboard": "the clipboard"}.get(name) or agent_named(name).label


def makers_of(intent: Intent) -> str:
    return intent.author if intent.agent == "manual" else f"{intent.author} with {agent_label(intent.agent)}"


def byline(intent: Intent) -> str:
    return f"{makers_of(intent)}, {local_date(from_iso(intent.timestamp))}"


def commit_label(commit: CommitDetails) -> str:
    """Returns the subject, with the pull request and issues that it does not name itself."""
    others = [label for label, _ in commit.references() if label not in commit.subject][:3]
    return one_line(commit.subject, 160) + (f" ({', '.join(others)})" if others else "")


def commit_reference(commit: CommitDetails) -> str:
    """Returns the short id, with the pull request if there is one."""
    return commit.sha[:7] + (f" ({next(commit.references())[0]})" if commit.pull_request else "")


def undone_question(fix: UndoneFix) -> str:
    source = commit_reference(fix.commit) if fix.commit else "lines that were written"
    purpose = f"{', written' * bool(fix.commit)} to {fix.purpose}" if fix.purpose else ""
    return f"This takes back {source}{purpose}: “{fix.summary}”. Is that meant?"


def source_label(story: Story) -> str:
    """Says whose words the summary is, and from when."""
    assert story.summary
    lead, guess = story.summary.lead, "a guess: " * story.summary.is_guess
    if lead == "commit" and story.commit:
        return f"{guess}a commit by {one_line(story.commit.author, 60)}, {how_long_ago(story.commit.time)}"
    assert story.intent
    intent, agent = story.intent, agent_label(story.intent.agent)
    author, is_own = one_line(intent.author, 60), story.summary.source == intent.id
    whose = {
        "note": f"a note by {author}",
        "request": f"{'a' if is_own else 'an earlier'} request by {author} to {agent}",
        "plan": f"a plan by {agent} that {author} approved",
        "reason": f"the words of {agent}, working for {author}",
    }[lead]
    caveat = f", {story.caveat}" if story.caveat and lead != "note" else ""
    return f"{guess}{whose}, {how_long_ago(from_iso(intent.timestamp))}{caveat}"


def supporting(story: Story, limit: int) -> Iterator[tuple[str, str]]:
    """Yields the labelled texts that add to a summary: the request, the agent's reason and the commit's body."""
    summary = story.summary.text.rstrip("…") if story.summary else ""
    if intent := story.intent:
        request = one_line(intent.headline, len(summary) + limit)
        if request.startswith(summary):
            rest = request.removeprefix(summary).lstrip(".:; ")
            request = rest and f"… {rest}"
        if request:
            yield "Note" if intent.agent == "manual" else "Plan" if intent.plan else "Request", one_line(request, limit)
        if intent.follow_up:
            yield "Then", one_line(intent.follow_up, limit // 2)
    if story.reason:
        yield "Agent", story.reason
    if story.detail and story.commit:
        yield "Pull request" if story.detail in story.commit.pull_request_title else "Commit", story.detail


def line_numbers(ranges: Iterable[LineRange | StoryRange | Place], limit: int) -> str:
    """Writes ranges as `3, 7-9`, joining those that touch."""
    spans: list[list[int]] = []
    for each in ranges:
        if spans and spans[-1][1] + 1 == each.start:
            spans[-1][1] = each.end
        else:
            spans.append([each.start, each.end])
    return one_line(", ".join(str(start) if start == end else f"{start}-{end}" for start, end in spans), limit)


def lines_label(ranges: Iterable[LineRange | StoryRange]) -> str:
    listed = line_numbers(ranges, 74)
    return f"line {listed}" if listed.isdigit() else f"lines {listed}"


def shared_caveat(ranges: Iterable[LineRange]) -> str | None:
    """Returns the caveat that holds for all of these ranges, if there is one."""
    caveats = {each.caveat for each in ranges}
    return caveats.pop() if len(caveats) == 1 else None
