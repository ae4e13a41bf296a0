"""Renders decision records for the report. HTML inside a record is escaped, and nothing in it is fetched."""

import posixpath
from collections.abc import Mapping, Sequence
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ctx_ls.knowledge.decisions import Decision
from ctx_ls.report.audience import Audience
from ctx_ls.report.redaction import ReportRedactor
from ctx_ls.report.sources import Json


def decision_entries(shown: Sequence[Decision], audience: Audience, redactor: ReportRedactor) -> list[Json]:
    markdown = MarkdownIt("js-default").disable("image")
    numbers = {each.path: number for number, each in enumerate(shown)}
    # A record's links are read after its text was cleaned.
    pages = {redactor.clean(each.path): redactor.path(each.path) for each in shown}

    def related(ids: list[str], near: str) -> list[int | str]:
        """Gives the number of a record that the page has, and the id of any other."""
        found = ((id, audience.decisions.named(id, near)) for id in ids)
        return [numbers[other.path] if other and other.path in numbers else redactor.name(id) for id, other in found]

    entries = []
    for each in shown:
        text = redactor.clean(each.markdown)
        tokens = markdown.parse(text)
        # The page shows the title itself.
        tokens = tokens[3:] if tokens and tokens[0].tag == "h1" else tokens
        _nest_headings(tokens)
        for link in (child for token in tokens for child in token.children or [] if child.type == "link_open"):
            _retarget(link, redactor.clean(each.path), pages)
        entries.append(
            {
                "id": redactor.name(each.id),
                "title": redactor.name(each.title),
                "status": each.status and redactor.name(each.status),
                "inForce": each.is_in_force,
                "uncommitted": audience.shows_uncommitted(each.path),
                "date": each.date,
                "path": redactor.path(each.path),
                "summary": redactor.clean(each.summary),
                "supersedes": related(each.supersedes, each.path),
                "supersededBy": related(each.superseded_by, each.path),
                "text": text,
                "html": markdown.renderer.render(tokens, markdown.options, {}),
            }
        )
    return entries


def _nest_headings(tokens: list[Token]) -> None:
    """Puts the headings below the page's own, with no level skipped, as a screen reader expects."""
    levels: list[str] = []
    for token in tokens:
        if token.type == "heading_open":
            levels = [*(each for each in levels if each < token.tag), token.tag]
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, len(levels) + 1)}"


def _retarget(link: Token, origin: str, pages: Mapping[str, str]) -> None:
    """Keeps a link only if it leads to the web or to another decision on this page."""
    target = str(link.attrs.pop("href"))
    path = posixpath.normpath(posixpath.join(posixpath.dirname(origin), unquote(target.partition("#")[0])))
    if target.lower().startswith(("https://", "http://")):
        link.attrs |= {"href": target, "target": "_blank", "rel": "noreferrer"}
    elif path in pages:
        link.attrs["href"] = f"#decision={quote(pages[path])}"
