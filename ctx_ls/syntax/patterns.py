"""Finds structural patterns in code with ast-grep."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from ctx_ls.base.text import without_surrogates
from ctx_ls.syntax.languages import SUFFIXES, language_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MORE_SUFFIXES = {
    ".kt": "kotlin",
    ".kts": "kotlin",
    ".swift": "swift",
    ".scala": "scala",
    ".lua": "lua",
    ".dart": "dart",
    ".ex": "elixir",
    ".exs": "elixir",
    ".hs": "haskell",
    ".html": "html",
    ".css": "css",
    ".json": "json",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".tf": "hcl",
    ".hcl": "hcl",
    ".nix": "nix",
    ".sol": "solidity",
}
_ALIASES = {
    "py": "python",
    "js": "javascript",
    "jsx": "javascript",
    "ts": "typescript",
    "golang": "go",
    "rs": "rust",
    "c++": "cpp",
    "c#": "csharp",
    "cs": "csharp",
    "c_sharp": "csharp",
    "rb": "ruby",
    "sh": "bash",
    "shell": "bash",
}
LANGUAGES = sorted({*(_ALIASES.get(name, name) for name in SUFFIXES), *_MORE_SUFFIXES.values()})
# A pattern for one of these is also tried on the files that share its syntax.
_SHARES_SYNTAX = {"typescript": ("tsx",), "c": ("cpp",)}
# Alone, a call reads as a declaration or a conversion in these.
_SURROUNDINGS = {"go": "func f() {{\n{}\n}}", "c": "void f() {{ {}; }}", "cpp": "void f() {{ {}; }}"}
_STATEMENT = {"php": "<?php {};", **dict.fromkeys(("java", "csharp", "dart"), "class A {{ void f() {{ {}; }} }}")}
_VARIABLE = re.compile(r"\$(\$\$)?([A-Z_][A-Z0-9_]*)|\$\$\$")
_MAX_PATTERNS = 4096
_COMMENT_MARKS = ("#", "//", "/*", "--")


class Match(NamedTuple):
    start: tuple[int, int]
    end: tuple[int, int]
    replacement: str | None


def canonical(language: str) -> str:
    return _ALIASES.get(language.strip().lower(), language.strip().lower())


def pattern_language(path: str, text: str) -> str | None:
    known = language_of(path, text)
    return canonical(known) if known else _MORE_SUFFIXES.get(PurePosixPath(path).suffix.lower())


def reads(pattern_language: str | None, file_language: str) -> bool:
    return pattern_language in (None, file_language) or file_language in _SHARES_SYNTAX.get(pattern_language or "", ())


def _root(text: str, language: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(without_surrogates(text), language).root()


@lru_cache(_MAX_PATTERNS)
def _rule(pattern: str, language: str) -> Any:
    """Returns the ast-grep rule with which the pattern matches an instance of itself, if there is one."""
    instance = _VARIABLE.sub("$x" if language == "php" else "x", pattern.strip())
    bare = instance.rstrip(";")
    frames = [each[language] for each in (_SURROUNDINGS, _STATEMENT) if language in each]
    for frame in [*frames, "{}", "{};", "fn f() {{ {} }}" if language == "rust" else "class A {{ {} }}"]:
        source = frame.format(bare if "{};" in frame else instance)
        root = _root(source, language)
        if _has_error(root):
            continue
        rules: list[object] = [pattern]
        if frame == _SURROUNDINGS.get(language):
            kinds = [node.kind() for node in _walk(root) if node.text() == bare and node.is_named()]
            rules = [{"context": frame.format(pattern.strip().rstrip(";")), "selector": kind} for kind in kinds[-1:]]
        for rule in rules:
            config: Any = {"rule": {"pattern": rule}}
            try:
                if root.find(config):
                    return config
            except RuntimeError:
                continue
    return None


def _walk(root: "SgNode") -> Iterator["SgNode"]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += node.children()


def _has_error(root: "SgNode") -> bool:
    # A node without text is one that the parser made up.
    return any(node.kind() == "ERROR" or not node.text() for node in _walk(root))


def pattern_fault(pattern: str, language: str | None, fix: str | None) -> str | None:
    if language and language not in LANGUAGES:
        return f"`{language}` is not a language that patterns can read; use one of {', '.join(LANGUAGES)}"
    if not any(_rule(pattern, each) for each in ([language] if language else map(canonical, SUFFIXES))):
        return f"this pattern can never match: it is not one whole piece of {language or 'any'} code"
    named = {found[0] for found in _VARIABLE.finditer(pattern)}
    stray = [found[0] for found in _VARIABLE.finditer(fix or "") if found[0] not in named]
    return f"the fix uses {stray[0]}, which the pattern does not capture" if stray else None


@lru_cache(_MAX_PATTERNS)
def _words_needed(pattern: str) -> list[str]:
    """Returns words that every match holds, in lower case. A pattern's comment need not be in a match."""
    if any(mark in pattern for mark in _COMMENT_MARKS):
        return []
    return sorted({*re.findall(r"\w+", _VARIABLE.sub(" ", pattern).casefold())}, key=len, reverse=True)


class Searchable:
    """A text that is parsed once for any number of patterns. Its lines must end in LF."""

    def __init__(self, text: str, language: str) -> None:
        self._text = text
        self._language = language
        self._folded = text.casefold()

    @cached_property
    def _root(self) -> "SgNode":
        return _root(self._text, self._language)

    def matches(self, pattern: str, fix: str | None) -> Iterator[Match]:
        # Each search walks the whole tree, and most of a team's rules are about names that this file lacks.
        if not all(word in self._folded for word in _words_needed(pattern)):
            return
        rule = _rule(pattern, self._language)
        for node in self._root.find_all(rule) if rule else []:
            start, end = node.range().start, node.range().end
            yield Match((start.line, start.column), (end.line, end.column), fix and self._filled(fix, node))

    def _filled(self, fix: str, node: "SgNode") -> str:
        def captured(variable: re.Match[str]) -> str:
            name = variable[2] or ""
            nodes = node.get_multiple_matches(name) if variable[1] else list(filter(None, [node.get_match(name)]))
            text = self._text[nodes[0].range().start.index : nodes[-1].range().end.index] if nodes else ""
            # A comment at the end would swallow the rest of the fix.
            return text + line_break if nodes and "comment" in nodes[-1].kind() else text

        line = self._text[node.range().start.index - node.range().start.column : node.range().start.index]
        line_break = "\n" + line[: len(line) - len(line.lstrip())]
        return _VARIABLE.sub(captured, fix.rstrip("\n").replace("\n", line_break))
