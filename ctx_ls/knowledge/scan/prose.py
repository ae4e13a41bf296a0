"""Extracts the sentence that describes a project, a module or a definition from its README or comment."""

import re
from collections.abc import Sequence

from ctx_ls.knowledge.markup import plain, read_markup
from ctx_ls.syntax.symbols import Definition

_COMMENT = re.compile(r"\s*(?:/\*+!?|\*+/?|//[/!]?|#+(?!\[))[ \t]?(.*?)(?:\s*\*/)?\s*$")
_ATTRIBUTE = re.compile(r"\s*(?:@\w|#\[|\[\w|template ?<)")
_DOCSTRING = re.compile(r"""\s*[ru]?(\"\"\"|\'\'\')\s*(.*?)\1""", re.S)
_NO_EXPLANATION = re.compile(
    r"(?i)^(?:todo|fixme|note|see|deprecated|eslint|type:|noqa|@|:)|://|\w:: |copyright|licen[cs]e|spdx"
)
_LONGEST = 220


def first_sentence(text: str) -> str:
    """Returns "" unless the sentence is complete and short enough to quote."""
    text = re.sub(r"</?(?:summary|p|code|b|i)>|:\w+:(?=`)(?!`[~.!])| <[\w.]+>(?=`)", "", text)
    text = re.sub(r":\w+:`[~.!]+", "`", text).replace("``", "`")
    # reStructuredText needs a backslash between code and its ending, as in a plural.
    text = re.sub(r"(`[^`]+`)(?:\\ ?(?=\w))?", r"\1", text)
    text = re.sub(
        r'\{@\w+ ([^}]*)\}|<see cref="([^"]*)" ?/>|\[(`[^`]*`)\](?![(\[])', lambda name: name[name.lastindex or 0], text
    )
    paragraph = plain(re.split(r"\n\s*\n|\n\s*@", text.strip())[0])
    sentence = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<!vs\.) ", paragraph)[0]
    is_whole = len(sentence.split()) >= 3 and len(sentence) <= _LONGEST and not sentence.endswith((":", ",", ";", "{"))
    return sentence if is_whole and not _NO_EXPLANATION.search(sentence) else ""


def comment_of(lines: Sequence[str], definition: Definition, *, has_docstring: bool) -> str:
    if has_docstring:
        below = "\n".join(lines[definition.line : min(definition.last + 1, definition.line + 200)])
        docstring = _DOCSTRING.match(re.split(r":[ \t]*(?:#.*)?\n", below, maxsplit=1)[-1])
        return docstring[2] if docstring else ""
    found: list[str] = []
    for line in reversed(lines[max(0, definition.first - 200) : definition.first]):
        if comment := _COMMENT.match(line):
            found.insert(0, comment[1])
        elif found or not _ATTRIBUTE.match(line):
            break
    return "\n".join(found)


def module_comment(text: str) -> str:
    if docstring := _DOCSTRING.match(re.sub(r"\A(?:#.*\n|\s)*", "", text)):
        # A title or a usage line explains nothing.
        sentence = first_sentence(re.sub(r"\A.*\n[~=-]{3,}\n", "", docstring[2]))
        return "" if "[" in sentence else sentence
    found = re.search(r"(?m)^(?://!.*\n)+|^// Package \w+ .*\n(?://.*\n)*(?=package )", text)
    return first_sentence(re.sub(r"(?m)^//!? ?", "", found[0])) if found else ""


def readme_sentence(path: str, text: str) -> str:
    """Finds a sentence that says what something is, since a README may open with a notice or a slogan."""
    body = read_markup(f".{path.rpartition('.')[2].lower()}", text[:10_000])[1]
    for number, paragraph in enumerate(re.split(r"\n\s*\n", re.sub(r"(?m)^#.*", "", body).strip())[:12]):
        sentence = first_sentence(paragraph)
        defines = re.match(r"(?:[\w`{.@/}-]+ ){1,4}(?:\([^)]*\) )?(?:is|provides) (?:an?|the) ", sentence)
        if (defines or (number < 2 and re.match(r"An? [\w-]+ ", sentence))) and "<" not in sentence:
            return sentence
    return ""
