"""Reduces Markdown, reStructuredText and AsciiDoc to `#` headings, fields and prose."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from textwrap import dedent
from typing import Any

from ctx_ls.base import lazy
from ctx_ls.base.errors import CtxError
from ctx_ls.base.markdown import fence_for
from ctx_ls.base.text import split_lines
from ctx_ls.base.yaml_documents import parse_yaml

_FRONT_MATTER = lazy.regex(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)(?:\1|\.\.\.)[ \t]*\n", re.S)
_RULE = lazy.regex(r"""([=~^#*+"'`-])\1{2,}""")
_FENCE = lazy.regex(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_ASCIIDOC_FENCE = lazy.regex(r"(-{4,}|\.{4,}|/{4,}|```)")
_LITERAL_BLOCK = lazy.regex(
    r"(?m)^(?:\.\. (?:code|code-block|sourcecode|toctree)::.*|(?!\.\.)(.*)::)\n(?:(?:[ \t].*)?\n)*"
)
_HEADING_CELL = lazy.regex(r"(?i)(?:date|status|authors?|deciders?|owner)[ *]*\|")
_NO_HEADING = ("#", "|", "- ", "* ", "\0")
_MAX_LINE, _MAX_KEYS = 4000, 100
_StandIn = Callable[[str, str], str]
"""Takes a code block and its indentation, and returns what takes its place."""


def lowered(value: object) -> dict[str, Any]:
    return {str(key).lower().replace("-", "_"): each for key, each in value.items()} if isinstance(value, dict) else {}


def read_markup(suffix: str, source: str, stand_in: _StandIn = lambda code, indent: "") -> tuple[dict[str, Any], str]:
    """Returns the front matter, and the text without comments and code blocks, whose fields are only examples."""
    text = "".join(f"{line[:_MAX_LINE].rstrip()}\n" for line in split_lines(source.replace("\xa0", " ")))
    meta: dict[str, Any] = {}
    if front := _FRONT_MATTER.match(text):
        meta, text = _front_matter(front[2]), text[front.end() :]
    if suffix == ".rst":
        text = _LITERAL_BLOCK.sub(partial(_without_literal, stand_in), text).replace("``", "`")
        text = re.sub(r"(?m)^\.\. _.*\n", "", text)
    elif suffix in (".adoc", ".asciidoc"):
        text = _unfenced(re.sub(r"(?m)^\[source\b.*\]\n", "", text), _ASCIIDOC_FENCE, stand_in)
        text = re.sub(r"(?m)^=+(?= )", lambda signs: "#" * len(signs[0]), re.sub(r"(?m)^(?://.*|\|===+)\n", "", text))
        text = re.sub(r"(?m)^(\|[^|\n]+)\n(?=\|)", r"\1", text)
    else:
        text = re.sub(r"(?s)(`[^`\n]+`)|<!--.*?(?:-->|\Z)", r"\1", _unfenced(text, _FENCE, stand_in))
    return meta, _with_hash_headings(text, _RULE if suffix == ".rst" else re.compile("={3,}|-{3,}"))


def as_markdown(suffix: str, source: str) -> str:
    """Returns the text for a person to read, which keeps its code blocks."""
    blocks: list[str] = []

    def stand_in(code: str, indent: str) -> str:
        fence = fence_for(code)
        blocks.append(f"{indent}{fence}\n{code}\n{indent}{fence}")
        return f"\0{len(blocks) - 1}\0"

    text = read_markup(suffix, source.replace("\0", ""), stand_in)[1]
    return re.sub(r"\0(\d+)\0", lambda mark: blocks[int(mark[1])], text)


def _without_literal(stand_in: _StandIn, block: re.Match[str]) -> str:
    opening, _, code = block[0].partition("\n")
    if not block[1]:
        code = re.sub(r"\A(?:[ \t]+:[\w-]+:.*\n)*", "", code)  # These are the directive's options.
    shown = code.strip() and "toctree::" not in opening and stand_in(dedent(code).strip("\n"), "")
    return f"{block[1] or ''}\n\n" + (f"{shown}\n\n" if shown else "")


def _front_matter(text: str) -> dict[str, Any]:
    with suppress(CtxError):
        if isinstance(data := parse_yaml(text, "front matter"), dict):
            return lowered(data)
    # Site generators accept invalid YAML, such as a colon in a bare title, so each key is read on its own.
    entries = re.findall(r"(?m)^([\w-]+) ?[:=][ \t]*(.*)\n((?:(?:[ \t-].*)?\n)*)", text)
    return lowered({key: value.strip("'\"") or _block(below) for key, value, below in entries[:_MAX_KEYS]})


def _block(text: str) -> object:
    with suppress(CtxError):
        return parse_yaml(text, "front matter")
    return [item.strip("'\"") for item in re.findall(r"(?m)^[ \t]*- +(.+?)(?: +#.*)?$", text)]


def _unfenced(text: str, opening: re.Pattern[str], stand_in: _StandIn) -> str:
    kept, lines = [], iter(text.split("\n"))
    for line in lines:
        if not (opened := opening.match(line)):
            kept.append(line)
            continue
        fence, code = opened[1], []
        for inner in lines:
            if inner.strip().startswith(fence) and not inner.strip(f"{fence} \t"):
                break
            code.append(inner)
        # AsciiDoc fences a comment with slashes.
        if fence[0] != "/" and (shown := stand_in("\n".join(code), line[: opened.start(1)])):
            kept.append(shown)
    return "\n".join(kept) + "\n"


def _with_hash_headings(text: str, rule: re.Pattern[str]) -> str:
    lines: list[str] = []
    for line in text.split("\n"):
        if not rule.fullmatch(line):
            lines.append(line)
        elif lines and lines[-1] and not lines[-1].startswith(_NO_HEADING) and not any(lines[-2:-1]):
            lines[-1] = f"# {lines[-1].strip()}"
        else:
            lines.append("")
    return "\n".join(lines)


def inline_field(text: str, label: str) -> str:
    """Returns the value after `Label:`, or beside or under the label in a table."""
    column = re.search(rf"(?im)^(\|(?:[^|\n]*\|)*?)[ *]*(?:{label})[ *]*\|.*\n[ |:-]+\n(\|.*)", text)
    row = re.search(rf"(?im)^(?:#+ )?[ \t>*_|:+-]*(?:{label})[*_]*[ \t]*(?:[:\uff1a]:?|\|)[*_ \t]*([^\s*_].*)$", text)
    column = None if row and column and row.start() < column.start() else column
    # A two-column table without headings has its first field where the headings would be.
    if column and (
        column[0].partition("\n")[0].count("|") > 3 or column[1] != "|" or not row or _HEADING_CELL.match(row[1])
    ):
        return "".join(column[2].split("|")[column[1].count("|") :][:1]).strip()
    return row[1].strip("| ") if row else ""


def section(text: str, label: str) -> str:
    heading = rf"#+[ \t]*(?:[\d.]+ |[^\w\s#]+ )?[*_]*(?:{label})[*_: #]*|[*_]*(?:{label})(?:[*_]*:|[*_]+)[*_]*"
    found = re.search(rf"(?im)^(?:{heading})\n((?:(?!#+ ).*\n)*)", text + "\n")
    return found[1].strip() if found else ""


def field(text: str, label: str) -> str:
    return inline_field(text, label) or section(text, label).partition("\n\n")[0]


def plain(text: str) -> str:
    """Returns the text on one line, without link targets and emphasis."""
    text = re.sub(r"!?\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])", r"\1", text)
    return " ".join(re.sub(r"\*\*|(?<!\w)\*(?=\w)|(?<=\w)\*(?![\w.*/])", "", text).split())
