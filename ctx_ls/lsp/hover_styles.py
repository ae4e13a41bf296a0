"""Formats the parts of a hover as plain text, or as the kind of Markdown that an editor can show."""

import json
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types as lsp

from ctx_ls.base import markdown
from ctx_ls.base.text import one_line
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client
from ctx_ls.store.rows import Intent


class HoverStyle:
    """Formats a hover as plain text. Subclasses format Markdown."""

    kind = lsp.MarkupKind.PlainText
    separator = "\n"

    def quote(self, text: str, limit: int) -> str:
        return one_line(text, limit)

    def labelled(self, label: str, text: str) -> str:
        return f"{label}: {text}"

    def link(self, text: str, root: Path, path: str) -> str:
        return f"{one_line(text, 120)} ({one_line(path, 200)})"

    def web_link(self, text: str, url: str | None) -> str:
        return self.quote(text, 60)

    def code(self, text: str) -> str:
        return one_line(text, 200)

    def page_link(self, text: str, uri: str, intent: Intent) -> str | None:
        """Returns a link that opens the whole intent, if the editor can follow one."""
        return None


class _Markdown(HoverStyle):
    kind = lsp.MarkupKind.Markdown
    # This is a hard line break; paragraphs would double the hover's height.
    separator = "  \n"

    def quote(self, text: str, limit: int) -> str:
        return markdown.literal(text, limit)

    def labelled(self, label: str, text: str) -> str:
        return f"**{label}:** {text}"

    def link(self, text: str, root: Path, path: str) -> str:
        return markdown.link(text, (root / path).as_uri())

    def web_link(self, text: str, url: str | None) -> str:
        return markdown.link(text, url) if url else self.quote(text, 60)

    def code(self, text: str) -> str:
        return markdown.code(text)


class _MarkdownWithoutEscapes(_Markdown):
    def quote(self, text: str, limit: int) -> str:
        return markdown.spanned(text, limit)


class _MarkdownWithCommands(_Markdown):
    def page_link(self, text: str, uri: str, intent: Intent) -> str:
        arguments = quote(json.dumps([uri, intent.id]), safe="")
        return markdown.link(text, f"command:{names.OPEN_INTENT}?{arguments}")


def style_for(client: Client, *, command_links: bool) -> HoverStyle:
    support = client.server.client_capabilities.text_document
    formats = support and support.hover and support.hover.content_format
    if next((each for each in formats or [] if isinstance(each, lsp.MarkupKind)), None) != lsp.MarkupKind.Markdown:
        return HoverStyle()
    if client.name == "Neovim":
        return _MarkdownWithoutEscapes()  # Neovim highlights Markdown's source, and does not render it.
    return _MarkdownWithCommands() if command_links else _Markdown()
