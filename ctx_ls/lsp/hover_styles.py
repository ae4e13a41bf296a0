"""Lays out a hover as plain text, or as the kind of Markdown that an editor can show."""

import json
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit

from lsprotocol import types as lsp

from ctx_ls.base import markdown
from ctx_ls.base.text import one_line
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client

Block = list[str]
"""Lines that belong together."""

_MAX_LINES = 12
_FEW_LINES = 4
_MAX_REFERENCES = 3
_ICONS = {
    "By": "account",
    "Committed": "git-commit",
    "Changed": "edit",
    "Earlier": "history",
    "History": "history",
    "Decision": "law",
    "Rule": "shield",
    "Frozen": "lock",
    "Term": "book",
}
_SAID_BY_THE_ICON = ("By", "Committed", "Decision", "Rule", "Term")


def command_uri(command: str, *arguments: object) -> str:
    # VS Code decodes the query twice, which would undo the escapes of a URI among the arguments.
    return f"command:{command}?" + quote(json.dumps(arguments).replace("%", "\\u0025"), safe="")


def in_a_row(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


class HoverStyle:
    """Lays out a hover as plain text. Subclasses lay out Markdown."""

    kind = lsp.MarkupKind.PlainText

    def content(self, blocks: Sequence[Block]) -> lsp.MarkupContent | None:
        kept, room = [], _MAX_LINES
        for block in blocks:
            if lines := block[:room]:
                kept.append(lines)
                room -= len(lines)
        return lsp.MarkupContent(self.kind, self._joined(kept)) if kept else None

    def _joined(self, blocks: Sequence[Block]) -> str:
        return "\n".join(line for block in blocks for line in block)

    def quote(self, text: str, limit: int) -> str:
        return one_line(text, limit)

    def headline(self, label: str, text: str) -> str:
        return f"{label}: {text}"

    def labelled(self, label: str, text: str) -> str:
        return f"{label}: {text}"

    def faint(self, text: str) -> str:
        return text

    def link(self, text: str, root: Path, path: str) -> str:
        return f"{one_line(text, 120)} ({one_line(path, 200)})"

    def web_link(self, text: str, url: str | None) -> str:
        return self.quote(text, 60)

    def code(self, text: str) -> str:
        return one_line(text, 200)

    def command_link(self, text: str, command: str, *arguments: object) -> str | None:
        """Returns a link that runs one of our commands, if the editor can follow one."""
        return None

    def commit_link(self, commit: CommitDetails, uri: str) -> str:
        return self.web_link(commit.sha[:7], commit.url)

    def commit_parts(self, commit: CommitDetails, uri: str, subject: str = "") -> list[str]:
        """Returns a commit's link with a quoted `subject`, then links to its pull request and issues."""
        references = (self.web_link(*each) for each in [*commit.references()][:_MAX_REFERENCES])
        return [f"{self.commit_link(commit, uri)} {subject}".rstrip(), *references]


class _Markdown(HoverStyle):
    kind = lsp.MarkupKind.Markdown

    def _joined(self, blocks: Sequence[Block]) -> str:
        # In a terminal a gap takes a whole row, which a short hover does not need and a full one cannot spare.
        has_gaps = _FEW_LINES < sum(map(len, blocks)) <= _MAX_LINES - len(blocks) + 1
        return ("\n\n" if has_gaps else "  \n").join("  \n".join(block) for block in blocks)

    def quote(self, text: str, limit: int) -> str:
        return markdown.literal(text, limit)

    def headline(self, label: str, text: str) -> str:
        return f"**{label}: {text}**"

    def labelled(self, label: str, text: str) -> str:
        return f"*{label}:* {text}"

    def link(self, text: str, root: Path, path: str) -> str:
        return markdown.link(text, (root / path).as_uri())

    def web_link(self, text: str, url: str | None) -> str:
        return markdown.link(text, url) if url else self.quote(text, 60)

    def code(self, text: str) -> str:
        return markdown.code(text)


class _MarkdownWithoutEscapes(_Markdown):
    def quote(self, text: str, limit: int) -> str:
        return markdown.spanned(text, limit)

    def commit_parts(self, commit: CommitDetails, uri: str, subject: str = "") -> list[str]:
        """A hidden address still takes up room, and would push what follows it to the next row."""
        labels = (self.quote(label, 60) for label, _ in [*commit.references()][:_MAX_REFERENCES])
        return [subject, *labels, self.commit_link(commit, uri)]


class _MarkdownWithCommands(_Markdown):
    def command_link(self, text: str, command: str, *arguments: object) -> str:
        return markdown.link(text, command_uri(command, *arguments))


class _ThemedMarkdown(_MarkdownWithCommands):
    """Uses VS Code's icons and colours."""

    def _joined(self, blocks: Sequence[Block]) -> str:
        return "\n\n---\n\n".join("  \n".join(block) for block in blocks)

    def quote(self, text: str, limit: int) -> str:
        return _without_icons(super().quote(text, limit))

    def code(self, text: str) -> str:
        return _without_icons(super().code(text))

    def headline(self, label: str, text: str) -> str:
        return f"**{text}**"

    def labelled(self, label: str, text: str) -> str:
        icon = f"$({_ICONS[label]})&nbsp;" if label in _ICONS else ""
        return f"{self.faint(icon if label in _SAID_BY_THE_ICON else f'{icon}{label}:')} {text}"

    def faint(self, text: str) -> str:
        return f'<span style="color:var(--vscode-descriptionForeground);">{text}</span>'

    def commit_link(self, commit: CommitDetails, uri: str) -> str:
        return self.command_link(commit.sha[:7], names.OPEN_COMMIT, uri, commit.sha)

    def commit_parts(self, commit: CommitDetails, uri: str, subject: str = "") -> list[str]:
        """The commit's own link stays in the editor, so its web page needs another."""
        site = [self.web_link(urlsplit(commit.url).hostname or "", commit.url)] if commit.url else []
        return [*super().commit_parts(commit, uri, subject), *site]


def _without_icons(text: str) -> str:
    """VS Code draws `$(name)` as an icon even inside code, where no backslash can stop it."""
    return text.replace("$(", "$\u200b(")


def style_for(client: Client, *, command_links: bool, themed: bool) -> HoverStyle:
    support = client.server.client_capabilities.text_document
    formats = support and support.hover and support.hover.content_format
    if next((each for each in formats or [] if isinstance(each, lsp.MarkupKind)), None) != lsp.MarkupKind.Markdown:
        return HoverStyle()
    if client.name == "Neovim":
        return _MarkdownWithoutEscapes()  # Neovim highlights Markdown's source, and does not render it.
    return _ThemedMarkdown() if themed else _MarkdownWithCommands() if command_links else _Markdown()
