"""Escapes people's text for use inside Markdown."""

import re

from ctx_ls.base import lazy
from ctx_ls.base.text import one_line

# Only what could be markup is escaped, because some editors show the backslashes.
_MARKUP = lazy.regex(
    r"(?P<code>(?<![`\\])`[^`]+`(?!`))|[`*]|\\(?=\W|_|$)|(?<![^\W_])_|_(?![^\W_])|<(?=\S)|&(?=#?\w+;)|~(?=~)|(?<=\])[(:]|\$(?=\()"
)
_COMMENT_MARKUP = lazy.regex(
    r"(?P<code>(?<![`\\])`[^`<@]+`(?!`))|(?P<call>@|[#!](?=\d)|:(?=//|[\w+-]+:)|(?i:www)(?=\.)|(?i:gh)(?=-\d))|"
    r"[<>&`*\\\[\]~$]|(?<![^\W_])_|_(?![^\W_])"
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_WORD = lazy.regex(r"(?P<code>(?<!\S)`[^`]+`(?=[.,;:!?)]*(?:\s|$)))|\S+")


def literal(text: str, limit: int) -> str:
    """Returns one line that renders as typed, keeping `code` as code. The result must not start a line."""
    return _MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", one_line(text, limit))


def for_comment(text: str, limit: int) -> str:
    """Works like `literal` for a comment on a hosting site, where text could also notify people or load an image."""

    def shown(found: re.Match[str]) -> str:
        # These sites look for mentions after they have undone escapes, so an invisible space has to break them.
        return found["code"] or (f"{found[0]}\u200b" if found["call"] else _ENTITIES.get(found[0], f"\\{found[0]}"))

    return _COMMENT_MARKUP.sub(shown, one_line(text, limit))


def spanned(text: str, limit: int) -> str:
    """Works like `literal`, but turns such words into code, for editors that show backslashes and hide brackets."""

    def shown(word: re.Match[str]) -> str:
        return code(word[0]) if not word["code"] and (_MARKUP.search(word[0]) or "[" in word[0]) else word[0]

    return _WORD.sub(shown, one_line(text, limit))


def fence_for(text: str, shortest: int = 3) -> str:
    """Returns more backticks than the text has in a row, so that it cannot end its own code block."""
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def code(text: str) -> str:
    line = one_line(text, 400)
    fence = fence_for(line, shortest=1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def link(text: str, target: str) -> str:
    label = re.sub(r"[\[\]]", r"\\\g<0>", literal(text.replace("`", ""), 120))
    return f"[{label}]({target})"
