"""Detects a file's language, and parses it with tree-sitter."""

import importlib
import re
from functools import cache
from pathlib import PurePosixPath

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from ctx_ls.base.text import encode

SUFFIXES = {
    "python": (".py", ".pyi", ".pyw"),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "typescript": (".ts", ".mts", ".cts"),
    "tsx": (".tsx",),
    "go": (".go",),
    "rust": (".rs",),
    "java": (".java",),
    "c": (".c",),
    "cpp": (".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"),
    "c_sharp": (".cs",),
    "ruby": (".rb", ".rake"),
    "php": (".php",),
    "bash": (".sh", ".bash"),
}
_BY_SUFFIX = {suffix: language for language, suffixes in SUFFIXES.items() for suffix in suffixes}
_SHEBANG = re.compile(r"#![^\n]*?[/ ](python|bash|node|ruby)[\d.]*(?:\s|$)")
_ENTRY_POINTS = {
    "typescript": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
    "php": ("php", "language_php"),
}


def language_of(path: str, text: str = "") -> str | None:
    if suffix := PurePosixPath(path).suffix.lower():
        return _BY_SUFFIX.get(suffix)
    shebang = _SHEBANG.match(text[:200])
    return shebang[1].replace("node", "javascript") if shebang else None


@cache
def grammar(language: str) -> Language:
    package, function = _ENTRY_POINTS.get(language, (language, "language"))
    return Language(getattr(importlib.import_module(f"tree_sitter_{package}"), function)())


def parse(language: str, text: str) -> Node:
    return Parser(grammar(language)).parse(encode(text)).root_node


@cache
def _compiled(language: str, query: str) -> Query:
    return Query(grammar(language), query)


def query_captures(language: str, query: str, root: Node) -> list[dict[str, list[Node]]]:
    return [captures for _, captures in QueryCursor(_compiled(language, query)).matches(root)]
