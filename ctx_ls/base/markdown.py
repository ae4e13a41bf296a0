"""People's text inside Markdown."""

import re

from ctx_ls.base import lazy
from ctx_ls.base.text import one_line

# Only what could be live is escaped, because some editors show the backslashes.
_LIVE = lazy.regex(
    r"(?P<code>(?<![`\\])`[^`]+`(?!`))|[`*]|\\(?=\W|_|$)|(?<![^\W_])_|_(?![^\W_])|<(?=\S)|&(?=#?\w+;)|~(?=~)|(?<=\])[(:]|\$(?=\()"
)
_WORD = lazy.regex(r"(?P<code>(?<!\S)`[^`]+`(?=[.,;:!?)]*(?:\s|$)))|\S+")


def literal(text: str, limit: int) -> str:
    """One line that renders as it was typed; `code` in single backticks stays code. It must not start a line."""
    return _LIVE.sub(lambda live: live["code"] or f"\\{live[0]}", one_line(text, limit))


def spanned(text: str, limit: int) -> str:
    """As `literal`, for an editor that would show backslashes and hide brackets: such a word becomes code."""

    def shown(word: re.Match[str]) -> str:
        return code(word[0]) if not word["code"] and (_LIVE.search(word[0]) or "[" in word[0]) else word[0]

    return _WORD.sub(shown, one_line(text, limit))


def code(text: str) -> str:
    line = one_line(text, 400)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def link(text: str, target: str) -> str:
    label = re.sub(r"[\[\]]", r"\\\g<0>", literal(text.replace("`", ""), 120))
    return f"[{label}]({target})"
