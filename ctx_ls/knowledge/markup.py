"""Reduces Markdown, reStructuredText and AsciiDoc to `#` headings, fields and prose."""

import re
from contextlib import suppress
from typing import Any

from ctx_ls.base import lazy
from ctx_ls.base.errors import CtxError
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
_MAX_LINE, _MAX_KEYS = 4000, 100


def lowered(value: object) -> dict[str, Any]:
    return {str(key).lower().replace("-", "_"): each for key, each in value.items()} if isinstance(value, dict) else {}


def read_markup(suffix: str, source: str) -> tuple[dict[str, Any], str]:
    """Returns the front matter, and the text without comments and code blocks, whose fields are only examples."""
    text = "".join(f"{line[:_MAX_LINE].rstrip()}\n" for line in split_lines(source.replace("\xa0", " ")))
    meta: dict[str, Any] = {}
    if front := _FRONT_MATTER.match(text):
        meta, text = _front_matter(front[2]), text[front.end() :]
    if suffix == ".rst":
        text = _LITERAL_BLOCK.sub(lambda block: f"{block[1] or ''}\n\n", text).replace("``", "`")
        text = re.sub(r"(?m)^\.\. _.*\n", "", text)
    elif suffix in (".adoc", ".asciidoc"):
        text = _unfenced(text, _ASCIIDOC_FENCE)
        text = re.sub(r"(?m)^=+(?= )", lambda signs: "#" * len(signs[0]), re.sub(r"(?m)^(?://.*|\|===+)\n", "", text))
        text = re.sub(r"(?m)^(\|[^|\n]+)\n(?=\|)", r"\1", text)
    else:
        text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", _unfenced(text, _FENCE))
    return meta, _with_hash_headings(text, _RULE if suffix == ".rst" else re.compile("={3,}|-{3,}"))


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


def _unfenced(text: str, opening: re.Pattern[str]) -> str:
    kept, fence = [], ""
    for line in text.split("\n"):
        if fence:
            fence = "" if line.strip().startswith(fence) and not line.strip(f"{fence} \t") else fence
        elif opened := opening.match(line):
            fence = opened[1]
        else:
            kept.append(line)
    return "\n".join(kept) + "\n"


def _with_hash_headings(text: str, rule: re.Pattern[str]) -> str:
    lines: list[str] = []
    for line in text.split("\n"):
        if not rule.fullmatch(line):
            lines.append(line)
        elif lines and lines[-1] and not lines[-1].startswith(("#", "|", "- ", "* ")) and not any(lines[-2:-1]):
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
