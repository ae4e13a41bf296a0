"""Words a review's sections, for a terminal or for a pull request's comment."""

from collections.abc import Iterator, Sequence

from ctx_ls.base import markdown
from ctx_ls.base.text import count, one_line
from ctx_ls.findings.model import Finding, cell_label
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.queries.labels import makers_of
from ctx_ls.queries.review import ExplainedRemoval, Purpose, Review
from ctx_ls.queries.undone import UndoneFix
from ctx_ls.store.rows import Intent

_MAX_FILES, _MAX_COMMITS = 3, 3


class TextStyle:
    most_items = 30

    def text(self, text: str, limit: int = 200) -> str:
        return one_line(text, limit)

    def code(self, text: str) -> str:
        return one_line(text, 160)

    def link(self, text: str, url: str | None) -> str:
        return self.text(text)


class CommentStyle(TextStyle):
    most_items = 8

    def text(self, text: str, limit: int = 200) -> str:
        return markdown.for_comment(text, limit)

    def code(self, text: str) -> str:
        return markdown.code(one_line(text, 160))

    def link(self, text: str, url: str | None) -> str:
        return f"[{text}]({url})" if url else text


def headline(review: Review, base: str | None, style: TextStyle) -> str:
    since = f"since {style.code(base)}" if base else "since the last commit"
    return f"{count(len(review.files), 'file')} changed {since}" if review.files else f"Nothing has changed {since}"


def sections(review: Review, findings: Sequence[Finding], style: TextStyle) -> Iterator[tuple[str, list[str]]]:
    """Yields each section's title and items. What needs an answer comes first."""
    # If not all fit, those that explain most source files are shown, still in their order.
    sizes = [[*map(kind_of, each.files)].count("source") for each in review.purposes]
    largest = sorted(range(len(sizes)), key=lambda at: -sizes[at])
    purposes = [review.purposes[at] for at in (*sorted(largest[: style.most_items]), *largest[style.most_items :])]
    parts = {
        "It takes back earlier work. Is that meant?": [_undone(each, style) for each in review.undone],
        "What it does": [_purpose(each, style) for each in purposes],
        "What it removes, and why that was there": [_removal(each, style) for each in review.removals],
        "Decisions that govern it": [
            f"{style.text(f'{each.id} {each.title}')} ({style.code(each.path)})" for each in review.decisions
        ],
        "New findings": [
            f"{style.code(f'{each.file}:{each.line}')}{cell_label(each)} "
            f"{'blocking' if each.blocking else each.severity}: "
            f"{style.text(each.message)} ({style.text(each.code, 60)})"
            for each in findings
        ],
        "Not seen": [style.text(each, 300) for each in review.unseen],
    }
    for title, items in parts.items():
        rest = [f"and {len(items) - style.most_items:,} more"] if items[style.most_items :] else []
        if items:
            yield title, [*items[: style.most_items], *rest]


def _source(commits: Sequence[CommitDetails], intent: Intent | None, style: TextStyle) -> str:
    parts = [f"{style.text(makers_of(intent), 80)}, {intent.id[:8]}"] if intent else []
    for commit in commits[:_MAX_COMMITS]:
        parts.append(style.link(commit.sha[:7], commit.url))
        parts += [style.link(*next(commit.references()))] if commit.pull_request else []
    parts += [f"{len(commits) - _MAX_COMMITS:,} more"] if commits[_MAX_COMMITS:] else []
    return f" ({', '.join(dict.fromkeys(parts))})" if parts else ""


def _undone(fix: UndoneFix, style: TextStyle) -> str:
    source = _source([fix.commit] if fix.commit else [], fix.intent, style)
    return f"{style.code(f'{fix.path}:{fix.line}')}: {style.text(fix.summary)}{source}"


def _purpose(purpose: Purpose, style: TextStyle) -> str:
    summary, intent, commits, files = purpose
    rest = f" and {count(len(files) - _MAX_FILES, 'more file')}" if files[_MAX_FILES:] else ""
    words = f"“{style.text(summary)}”" if summary else "Not committed yet, with no prompt to share"
    return f"{words}{_source(commits, intent, style)}: {', '.join(map(style.code, files[:_MAX_FILES]))}{rest}"


def _removal(explained: ExplainedRemoval, style: TextStyle) -> str:
    removal, summary, commit, intent = explained
    where = f"{style.code(f'{removal.path}:{removal.line}')}, {count(len(removal.old_lines), 'line')}"
    why = style.text(summary) if summary else "no reason is recorded"
    return f"{where}: {why}{_source([commit] if commit and summary else [], intent, style)}"
