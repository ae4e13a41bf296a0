"""Renders `ctx blame --base` as Markdown that tells a reviewer why a branch's changes were made."""

from collections.abc import Iterator, Sequence

from ctx_ls.base.markdown import code, literal
from ctx_ls.base.text import count
from ctx_ls.queries.changes import RangesByFile, explain_change
from ctx_ls.queries.labels import byline, lines_label, shared_caveat
from ctx_ls.queries.lines import FileExplanation
from ctx_ls.store.rows import Intent

_MAX_FILES = 15


def change_markdown(base: str, files: Sequence[FileExplanation]) -> Iterator[str]:
    """Yields one section for each request, in the order in which they were made."""
    requests, unexplained, added, explained, decisions = explain_change(files)
    yield f"## Why this changed since {code(base)}\n"
    yield f"{count(len(requests), 'prompt')} behind {explained:,} of {count(added, 'added line')}."
    for number, (intent, by_file) in enumerate(requests, 1):
        yield from _section(number, intent, by_file)
    if unexplained:
        yield "\n### Without a recorded prompt\n"
        for commit, by_file in unexplained.items():
            yield f"- {commit.sha[:7]} {literal(commit.subject, 120)}" if commit else "- Not committed yet"
            yield from (f"  {line}" for line in _file_list(by_file))
    if decisions:
        yield "\n### Decisions that govern these files\n"
        yield from (f"- Decision {literal(f'{each.id}: {each.title}', 160)} ({code(each.path)})" for each in decisions)


def _section(number: int, intent: Intent, by_file: RangesByFile) -> Iterator[str]:
    title = literal(intent.headline, 100)
    yield f"\n### {number}. {title}\n"
    if title != (whole := literal(intent.headline, 600)):
        yield f"**{'Plan' if intent.plan else 'Request'}:** {whole}\n"
    if intent.follow_up:
        yield f"**Then:** {literal(intent.prompt, 200)}\n"
    if intent.reason:
        yield f"**Agent:** {literal(intent.reason, 400)}\n"
    ranges = [span for spans in by_file.values() for span in spans]
    commits = dict.fromkeys(span.commit.sha[:7] for span in ranges if span.commit)
    details = [byline(intent), shared_caveat(ranges), *commits]
    yield f"**By:** {literal(', '.join(filter(None, details)), 200)}\n"
    yield from _file_list(by_file)


def _file_list(by_file: RangesByFile) -> Iterator[str]:
    yield from (f"- {code(path)}, {lines_label(by_file[path])}" for path in list(by_file)[:_MAX_FILES])
    if len(by_file) > _MAX_FILES:
        yield f"- and {count(len(by_file) - _MAX_FILES, 'more file')}"
