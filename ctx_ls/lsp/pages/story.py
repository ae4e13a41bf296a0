"""Writes the page for "why is this here?": the lines, each step of their life, and their decisions."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ctx_ls.base import markdown
from ctx_ls.base.clock import from_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line, printable
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.lsp.hover_styles import in_a_row
from ctx_ls.lsp.pages.places import shown_lines
from ctx_ls.lsp.pages.records import words_of_intent
from ctx_ls.lsp.pages.styles import Page, PageStyle, ShownLines, fenced, when
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.labels import lines_label, makers_of, source_label
from ctx_ls.queries.passages import unwrapped
from ctx_ls.queries.stories import FileStory
from ctx_ls.queries.why import StoryRange
from ctx_ls.store.rows import Intent

_WALK_SECONDS = 5
_MAX_CODE_LINES = 12
_FIRST_STEPS, _LAST_STEPS = 10, 30
_MAX_QUOTED = 2000


class _Step(NamedTuple):
    time: float
    verb: str
    record: Intent | CommitDetails
    ranges: list[StoryRange]


def story_page(path: str, text: str, lines: range, style: PageStyle) -> Page:
    project = style.project
    history = project.lines.in_buffer(path, text, all_commits=True)
    told = project.stories.tell_of(history, lines, _WALK_SECONDS)
    lines = lines[: len(history.lines) - lines.start]
    target, story = shown_lines(path, text, lines), told.main_story()
    if not (story and story.summary):
        raise CtxError(f"No prompt and no commit is recorded for {target.label}.")
    ranges = sorted((span for group in told.by_summary() for span in group), key=lambda span: span.start)
    steps = _steps(history, ranges, style)
    skipped = steps[_FIRST_STEPS:-_LAST_STEPS]
    parts = [
        f"## {markdown.literal(story.summary.text, 200)}",
        f"From {markdown.literal(source_label(story), 200)}.",
        style.lines_link(target),
        "" if project.consent.policy().is_sensitive(path) else _code(told.lines[lines.start : lines.stop]),
        style.section("History, from the origin on"),
    ]
    for number, step in enumerate(steps):
        if not _FIRST_STEPS <= number < _FIRST_STEPS + len(skipped):
            parts += _told(step, _extent(step, ranges, lines, target), style)
        elif number == _FIRST_STEPS:
            parts.append(f"### … and {count(len(skipped), 'more step')}, which the stories of single lines tell")
    if project.git.dirs and any(each.is_edited or not (each.origin or each.unseen) for *_, each in ranges):
        parts.append("### Not committed yet")
    parts += [*(markdown.literal(each, 300) for each in told.unseen), *_decisions(told, lines, steps, style)]
    reason = f" Agent: {one_line(story.intent.reason, 300)}" if story.intent and story.intent.reason else ""
    return Page(
        f"Why {target.label.rpartition('/')[2]}", parts, f"{story.summary.text} ({source_label(story)}){reason}"
    )


def _code(lines: list[str]) -> str:
    shown = textwrap.dedent("\n".join(printable(line.expandtabs(4)[:200]) for line in lines[:_MAX_CODE_LINES]))
    rest = [f"… and {count(len(lines) - _MAX_CODE_LINES, 'more line')}"] if lines[_MAX_CODE_LINES:] else []
    return fenced([shown, *rest], "") if shown.strip() else ""


def _steps(history: FileHistory, ranges: list[StoryRange], style: PageStyle) -> list[_Step]:
    """Returns the oldest first. Of two at the same time, the prompt comes before its commit."""
    intents: dict[str, _Step] = {}
    commits: dict[str, _Step] = {}
    touched = defaultdict[str, list[StoryRange]](list)
    for span in ranges:
        story = span.story
        for intent in filter(None, (*reversed(story.earlier), story.intent)):
            verb = "Noted" if intent.agent == "manual" else "Planned" if intent.plan else "Asked for"
            intents.setdefault(intent.id, _Step(from_iso(intent.timestamp), verb, intent, [])).ranges.append(span)
        for commit in story.commits:
            first = "Oldest commit seen" if story.unseen else "Added" if story.certain else "Probably added"
            step = _Step(commit.time, first if commit == story.origin else "Changed", commit, [])
            commits.setdefault(commit.sha, step).ranges.append(span)
        # The commit that `git blame` names belongs to the story even if it left the meaning alone.
        for line, owner in enumerate(history.origins_near(span.start - 1, span.end - 1), span.start):
            if owner.commit and history.lines[line - 1].strip():
                touched[owner.commit.sha].append(StoryRange(line, line, story))
    for sha, commit in style.project.commits.details(touched.keys() - commits.keys()).items():
        is_traced = not any(span.story.unseen for span in touched[sha])
        commits[sha] = _Step(commit.time, "Moved or reformatted" if is_traced else "Last touched", commit, touched[sha])
    return sorted([*intents.values(), *commits.values()], key=lambda step: int(step.time))


def _extent(step: _Step, ranges: list[StoryRange], lines: range, target: ShownLines) -> str:
    """Names a step's lines, unless it is about them all."""
    if sum(span.size for span in step.ranges) == sum(span.size for span in ranges):
        return ""
    shift = target.start - 1 - lines.start
    return lines_label(span._replace(start=span.start + shift, end=span.end + shift) for span in step.ranges)


def _told(step: _Step, extent: str, style: PageStyle) -> Iterator[str]:
    record = step.record
    if isinstance(record, Intent):
        title = one_line(record.headline, 100)
        link = style.intent_link("Note" if record.agent == "manual" else "Conversation", record.id)
        yield f"### {step.verb}: {markdown.literal(title, 100)}"
        yield in_a_row(f"By {markdown.literal(makers_of(record), 160)}, {when(step.time)}", link, extent)
        yield from words_of_intent(record, title, [record.reason] if record.reason else [], style, _MAX_QUOTED)
    else:
        yield f"### {step.verb}: {markdown.literal(record.subject, 200)}"
        by = f"By {markdown.literal(record.author, 80)}, {when(step.time)}"
        yield in_a_row(by, *style.commit_links(record), extent)
        if body := unwrapped(record.body):
            yield style.quoted(body[:_MAX_QUOTED] + "…" * (len(body) > _MAX_QUOTED))


def _decisions(told: FileStory, lines: range, steps: list[_Step], style: PageStyle) -> Iterator[str]:
    known = style.project.decisions
    ids = {step.record.id if isinstance(step.record, Intent) else step.record.sha for step in steps}
    drafted = known.drafted_from(ids)
    governing = known.governing(told.path, "\n".join(told.lines[lines.start : lines.stop]))
    decisions = [*drafted, *(each for each in governing if each not in drafted)]
    if decisions:
        yield style.section("Decisions")
    for each in decisions:
        status = None if each.status in (None, "accepted") else markdown.literal(each.status or "", 30)
        yield in_a_row(style.file_link(f"{each.id} {each.title}", each.path), status)
        if each.summary:
            yield style.quoted(one_line(each.summary, 400))
