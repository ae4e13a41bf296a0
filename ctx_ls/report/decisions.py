"""Decision records as HTML. Their own HTML stays text, and nothing in them is fetched."""

import posixpath
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ctx_ls.knowledge.decisions import Decision
from ctx_ls.report.redaction import ReportRedactor


def decision_entries(decisions: list[Decision], redactor: ReportRedactor) -> list[dict[str, Any]]:
    markdown = MarkdownIt("js-default").disable("image")
    paths = {each.path for each in decisions}
    entries = []
    for each in decisions:
        text = redactor.clean(each.text)
        tokens = markdown.parse(text)
        # The page shows the title itself.
        tokens = tokens[3:] if tokens and tokens[0].tag == "h1" else tokens
        for link in (child for token in tokens for child in token.children or [] if child.type == "link_open"):
            _retarget(link, each.path, paths)
        entries.append(
            {
                "id": each.id,
                "title": redactor.clean(each.title),
                "status": each.status,
                "inForce": each.is_in_force,
                "date": each.date,
                "path": each.path,
                "summary": redactor.clean(each.summary),
                "text": text,
                "html": markdown.renderer.render(tokens, markdown.options, {}),
            }
        )
    return entries


def _retarget(link: Token, origin: str, decisions: set[str]) -> None:
    """A link leads to the web, to another decision on this page, or nowhere."""
    target = str(link.attrs.pop("href"))
    path = posixpath.normpath(posixpath.join(posixpath.dirname(origin), unquote(target.partition("#")[0])))
    if target.lower().startswith(("https://", "http://")):
        link.attrs |= {"href": target, "target": "_blank", "rel": "noreferrer"}
    elif path in decisions:
        link.attrs["href"] = f"#decision={quote(path)}"
