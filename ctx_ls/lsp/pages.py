"""Renders lines' stories and whole intents as Markdown pages, in files that an editor can open."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctx_ls.base import markdown
from ctx_ls.base.clock import local_date
from ctx_ls.base.text import count, encode, one_line, printable, split_lines
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.history.commits.links import Links
from ctx_ls.project import Project
from ctx_ls.queries.labels import byline, source_label
from ctx_ls.queries.stories import FileStory
from ctx_ls.store.files import PRIVATE, make_cache_folder, replace_file
from ctx_ls.store.rows import Intent

FOLDER = "pages"
_WIDTH = 80
_MAX_FILES = 40
_MAX_INTENTS = 20
_MAX_DIFF_LINES = 200


def page_of(project: Project, intents: Sequence[Intent]) -> str:
    shown = project.intents.with_outcomes(intents[:_MAX_INTENTS])
    links = project.intents.commits_of(shown)
    parts = ["\n\n".join(_sections(intent, links[intent.id])) for intent in shown]
    if rest := intents[_MAX_INTENTS:]:
        parts.append(f"And {count(len(rest), 'older prompt')}, which `ctx blame` lists.")
    return "\n\n---\n\n".join(parts) + "\n"


def page_of_lines(project: Project, file: FileStory, intents: Sequence[Intent]) -> str:
    """Leads with the summary of most of the lines, then gives their intents and their commits in full."""
    story = file.main_story()
    assert story and story.summary
    intents = sorted(intents, key=lambda each: each.id != (story.intent and story.intent.id))
    commits = sorted(file.commits().values(), key=lambda each: each.time)
    first_title = intents[0].headline if intents else commits[0].subject
    is_told_first = first_title.startswith(story.summary.text) and not story.summary.is_guess
    opening = f"# {markdown.literal(story.summary.text, 200)}\n\nFrom {markdown.literal(source_label(story), 200)}."
    parts = ["" if is_told_first else opening, page_of(project, intents).rstrip()]
    origins = {span.story.origin for span in file.ranges}
    parts += ["\n\n".join(_commit_sections(each, is_origin=each in origins)) for each in commits[:_MAX_INTENTS]]
    more = [f"And {count(len(commits) - _MAX_INTENTS, 'later commit')}."] if commits[_MAX_INTENTS:] else []
    ending = "\n\n".join([*more, *(markdown.literal(each, 300) for each in file.unseen)])
    return "\n\n---\n\n".join(filter(None, [*parts, ending])) + "\n"


def page_of_commit(project: Project, commit: CommitDetails) -> str:
    """Gives the message, and the diff of each file that may be shown."""
    parts, policy = [*_commit_sections(commit, is_origin=False)], project.consent.policy()
    files = [file for each in project.git.patches("--no-walk", commit.sha) for file in each.files]
    for file in (each for each in files[:_MAX_FILES] if not policy.is_sensitive(each.path)):
        lines = [line for hunk in file.hunks for line in (f"@@ {hunk.start}", *hunk.lines)]
        rest = [f"@@ and {count(len(lines) - _MAX_DIFF_LINES, 'more line')}"] if lines[_MAX_DIFF_LINES:] else []
        diff = "\n".join(printable(line.rstrip()[:400]) for line in (*lines[:_MAX_DIFF_LINES], *rest))
        parts.append(f"{markdown.code(file.path)}\n{_in_fence(diff, 'diff')}")
    return "\n\n".join(parts) + "\n"


def _commit_sections(commit: CommitDetails, *, is_origin: bool) -> Iterator[str]:
    yield f"## {markdown.literal(commit.subject, 200)}"
    named = [(commit.sha[:7], commit.url), *commit.references()]
    links = " · ".join(markdown.link(text, url) if url else markdown.literal(text, 80) for text, url in named)
    verb = "Added" if is_origin else "Changed"
    yield f"{verb} by {markdown.literal(commit.author, 80)}, {local_date(commit.time)} · {links}"
    if commit.body:
        yield _fenced(commit.body)


def _sections(intent: Intent, links: Links) -> Iterator[str]:
    title = one_line(intent.headline, _WIDTH - 2)
    heading = markdown.literal(title, _WIDTH)
    yield f"## {heading}"
    yield f"By {markdown.literal(byline(intent), 160)}"
    kind = "Note" if intent.agent == "manual" else "Plan" if intent.plan else "Request"
    texts = {
        # Some editors show a heading's escapes, or hide its brackets.
        kind: (intent.request != heading or "[" in heading) and intent.request,
        "Then": intent.follow_up,
        "Agent": intent.reason,
    }
    yield from (f"**{label}:**\n{_fenced(text)}" for label, text in texts.items() if text)
    yield "\n".join(f"- **{label}:** {text}" for label, text in _facts(intent, links) if text)


def _facts(intent: Intent, links: Links) -> Iterator[tuple[str, str]]:
    def literal(text: str | None) -> str:
        return markdown.literal(text or "", 200)

    rest = f" and {count(len(intent.files) - _MAX_FILES, 'more file')}" if intent.files[_MAX_FILES:] else ""
    yield "Files", ", ".join(map(markdown.code, intent.files[:_MAX_FILES])) + rest
    for commit, by, _ in links.commits:
        yield "Probably commit" if by == "weights" else "Commit", literal(commit.label)
    yield "Branch", literal(intent.branch)
    if intent.category != "other":
        yield "Category", literal(intent.category)
    if intent.outcome != "unknown":
        yield "Outcome", literal(intent.outcome + (f" ({intent.outcome_reason})" if intent.outcome_reason else ""))
    yield "Intent", literal(intent.id)


def _fenced(text: str) -> str:
    """Puts text in a code fence, so that it reads the same whether or not the editor renders Markdown."""
    lines = (
        textwrap.fill(printable(line), _WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in split_lines(text.strip())
    )
    return _in_fence("\n".join(lines), "text")


def _in_fence(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def folder_of(project: Project) -> Path:
    return project.layout.cache() / FOLDER


def write(project: Project, name: str, text: str) -> Path:
    folder = folder_of(project)
    make_cache_folder(folder)
    path = folder / f"{re.sub(r'[^A-Za-z0-9-]', '-', name)}.md"
    replace_file(path, encode(text), mode=PRIVATE)
    return path
