"""Marks up the parts of a page, for an editor that shows Markdown's source or for one that shows HTML."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.base import markdown
from ctx_ls.base.clock import how_long_ago, local_date
from ctx_ls.base.text import printable, split_lines
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.lsp import names
from ctx_ls.lsp.hover_styles import command_uri
from ctx_ls.project import Project

_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


class Page(NamedTuple):
    title: str
    parts: Sequence[str]
    message: str
    """What an editor that cannot open a page is told."""

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, self.parts)) + "\n"


class ShownLines(NamedTuple):
    """Lines of a file, or of one of a notebook's cells. All count from 1, and include both ends."""

    path: str
    start: int
    end: int
    cell: int | None = None

    @property
    def label(self) -> str:
        numbers = str(self.start) if self.start == self.end else f"{self.start}-{self.end}"
        return f"{self.path}, cell {self.cell}, line {numbers}" if self.cell else f"{self.path}:{numbers}"


@dataclass(eq=False)
class PageStyle:
    """Writes Markdown that is read as it stands. Ids and places are code, which `references.py` can follow."""

    project: Project
    width: int | None = None
    """Where prose is wrapped, for an editor that does not wrap it."""

    def section(self, label: str) -> str:
        return f"**{label}:**"

    def quoted(self, text: str, label: str = "") -> str:
        """Puts text in a code fence, so that it reads the same whether or not the editor renders Markdown."""
        lines = [printable(line.expandtabs(4)) for line in split_lines(text.strip())]
        if width := self.width:
            lines = [textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) for line in lines]
        return f"**{label}:**\n" * bool(label) + fenced(lines, "text")

    def intent_link(self, text: str, id: str) -> str:
        return f"{markdown.literal(text, 120)} {markdown.code(id[:8])}"

    def commit_link(self, sha: str) -> str:
        return markdown.code(sha[:8])

    def lines_link(self, target: ShownLines) -> str:
        return markdown.code(target.label)

    def file_link(self, text: str, path: str) -> str:
        return f"{markdown.literal(text, 160)} {markdown.code(path)}"

    def commit_links(self, commit: CommitDetails) -> list[str]:
        site = [("on the web", commit.url)] if commit.url else []
        named = [*commit.references(), *site]
        on_the_web = (markdown.link(text, url) if url else markdown.literal(text, 80) for text, url in named)
        return [self.commit_link(commit.sha), *on_the_web]


class LinkedStyle(PageStyle):
    """Writes Markdown for `to_html`, whose links run commands."""

    def section(self, label: str) -> str:
        return f"#### {label}"

    def intent_link(self, text: str, id: str) -> str:
        return markdown.link(text, command_uri(names.OPEN_INTENT, self.project.root.as_uri(), id))

    def commit_link(self, sha: str) -> str:
        return markdown.link(sha[:7], command_uri(names.OPEN_COMMIT, self.project.root.as_uri(), sha))

    def lines_link(self, target: ShownLines) -> str:
        # A long path would otherwise lose its end, which says the most.
        label = target.label if len(target.label) < 100 else f"…{target.label[-100:]}"
        return markdown.link(label, self._showing(target))

    def file_link(self, text: str, path: str) -> str:
        return markdown.link(text, self._showing(ShownLines(path, 1, 1)))

    def _showing(self, target: ShownLines) -> str:
        return command_uri(names.SHOW_LINES, (self.project.root / target.path).as_uri(), *target[1:])


def when(time: float) -> str:
    return f"{how_long_ago(time)} ({local_date(time)})"


def fenced(lines: Sequence[str], language: str) -> str:
    text = "\n".join(lines)
    fence = markdown.fence_for(text)
    return f"{fence}{language}\n{text}\n{fence}"


def to_html(page: Page) -> str:
    import html  # Most editors never ask for HTML.

    from markdown_it import MarkdownIt

    def highlighted(text: str, language: str, _: str) -> str:
        lines = text.splitlines() if language == "diff" else []
        return "".join(
            f'<span class="{_DIFF_CLASSES.get(line[:1], "")}">{html.escape(line)}\n</span>' for line in lines
        )

    return str(MarkdownIt("commonmark", {"html": False, "highlight": highlighted}).disable("image").render(page.text))
