"""Finds the syntax errors that are certain.

Grammars lag their languages, so a parse error alone proves nothing. It counts only with evidence that
no new syntax could explain: a bracket, string or block left open, or an operator without its operand.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ctx_ls.base.text import encode, split_lines
from ctx_ls.syntax.languages import parse

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_STRING_OR_COMMENT = re.compile(rb"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`""")
_BLOCK_WORDS = {"if": "fi", "do": "done", "case": "esac"}
_RUBY_OPENERS = ("def", "class", "module", "begin", "case", "if", "unless", "while", "until")
_OPERATORS = {"=", "==", "===", "!=", "!==", "+", "-", "/", "%", "&&", "||", "+=", "-=", ":="}
_NEEDS_SEMICOLONS = ("java", "c_sharp", "rust", "php")
_HAS_MACROS = ("c", "cpp")
_CONDITIONAL = re.compile(rb"(?m)^[ \t]*#[ \t]*(?:el(?:se|if)|if 0)")
# A template, or a file annotated for Flow, is not in the language that its suffix names.
_ANOTHER_DIALECT = re.compile(
    r"\A\s*<\?xml|@flow\b|\{%-? *(?:if|for|block|raw)\b|\{\{-? *(?:cookiecutter|if |range |#)|<%[=-] "
)


class SyntaxFault(NamedTuple):
    """Line and columns count from 1, in characters."""

    line: int
    column: int
    end_column: int
    message: str


def syntax_faults(language: str, text: str) -> list[SyntaxFault]:
    """Returns at most one fault, because the parse after the first is unreliable."""
    lines = split_lines(text) or [""]
    source = "\n".join(lines) + "\n"
    root = parse(language, source)
    if not root.has_error or _ANOTHER_DIALECT.search(source):
        return []
    if (found := next(_evidence(language, root, encode(source)), None)) is None:
        return []
    node, message = found
    row = min(node.start_point.row, len(lines) - 1)
    before = len(encode(lines[row])[: node.start_point.column].decode("utf-8", "ignore"))
    column = max(1, min(before + 1, len(lines[row])))
    return [SyntaxFault(row + 1, column, column + max(0, node.end_byte - node.start_byte - 1), message)]


def _evidence(language: str, root: Node, source: bytes) -> Iterator[tuple[Node, str]]:
    leaves = list(_leaves(root))
    missing = [leaf for leaf in leaves if leaf.is_missing]
    tokens = [leaf for leaf in leaves if not leaf.is_missing and "comment" not in leaf.type]
    if language == "bash":
        yield from _open_shell_block(tokens, source)
        return
    if language == "ruby":
        yield from _open_ruby_block(tokens, source)
    yield from _open_string(language, tokens, source)
    # Each branch of an #if may open the same brace.
    if not _CONDITIONAL.search(source):
        yield from _unbalanced(tokens, source)
    if language not in _HAS_MACROS or b"#define" not in source:
        yield from _missing_operand(tokens, missing)
    for leaf in missing:
        ends_line = not source[leaf.start_byte : source.find(b"\n", leaf.start_byte)].split(b"//")[0].strip()
        if leaf.type == ";" and language in _NEEDS_SEMICOLONS and ends_line and not any(map(_in_error, tokens)):
            yield leaf, "Expected `;`"


def _leaves(root: Node) -> Iterator[Node]:
    cursor = root.walk()
    while True:
        if cursor.goto_first_child():
            continue
        if cursor.node:
            yield cursor.node
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return


def _in_error(token: Node) -> bool:
    return token.is_error or bool(token.parent and token.parent.is_error)


def _unbalanced(tokens: list[Node], source: bytes) -> Iterator[tuple[Node, str]]:
    brackets = [
        (token, bracket) for token in tokens if not token.is_named for bracket in token.type if bracket in "()[]{}"
    ]
    plain = (source, _STRING_OR_COMMENT.sub(b"", source))
    for opener, closer in _CLOSERS.items():
        own = [(token, bracket) for token, bracket in brackets if bracket in (opener, closer)]
        surplus = sum(1 if bracket == opener else -1 for _, bracket in own)
        # A confused parser may mistake where strings end, so a plainer count must agree.
        if not surplus or surplus not in (text.count(opener.encode()) - text.count(closer.encode()) for text in plain):
            continue
        if surplus > 0:
            yield _culprit(own, opener, source), f"`{opener}` is never closed"
        else:
            yield _culprit(own[::-1], closer, source), f"`{closer}` closes nothing"


def _culprit(brackets: list[tuple[Node, str]], extra: str, source: bytes) -> Node:
    """Returns the first bracket whose partner is missing, or is indented less."""
    waiting: list[Node] = []
    for token, bracket in brackets:
        if bracket == extra:
            waiting.append(token)
        elif waiting:
            partner = waiting.pop()
            if _indent(token, source) < _indent(partner, source) and extra in "{}":
                return partner
    return waiting[-1]


def _indent(token: Node, source: bytes) -> int:
    start = token.start_byte - token.start_point.column
    line = source[start : token.end_byte]
    return len(line) - len(line.lstrip())


def _open_string(language: str, tokens: list[Node], source: bytes) -> Iterator[tuple[Node, str]]:
    if language not in ("javascript", "typescript", "go", "java"):
        return  # Strings may span lines.
    first = next(filter(_in_error, tokens), None)
    for token in tokens:
        if first and token.start_point.row == first.start_point.row and token.type in ('"', "'"):
            rest = source[token.start_byte : source.find(b"\n", token.start_byte)]
            line = source[token.start_byte - token.start_point.column : token.start_byte] + rest
            if line.count(token.type.encode()) == 1 and not rest.endswith(b"\\") and not re.search(rb"[<>`/]", line):
                yield token, "This string is never closed"


def _missing_operand(tokens: list[Node], missing: list[Node]) -> Iterator[tuple[Node, str]]:
    gaps = {leaf.start_byte for leaf in missing}
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        broken = _in_error(token) or token.end_byte in gaps or (following and _in_error(following))
        doubled = following and following.type == "=" and following.start_byte > token.end_byte
        dangles = following is None or following.type in (";", ")", "}", ",") or doubled
        if token.type in _OPERATORS and not token.is_named and broken and dangles:
            yield token, f"Expected an expression after `{token.type}`"


def _open_shell_block(tokens: list[Node], source: bytes) -> Iterator[tuple[Node, str]]:
    for opener, closer in _BLOCK_WORDS.items():
        opened = [token for token in tokens if token.type == opener]
        written = len(re.findall(rb"\b%b\b" % closer.encode(), source))
        if len(opened) > written:
            yield next(filter(_in_error, opened), opened[-1]), f"`{opener}` has no `{closer}`"


def _open_ruby_block(tokens: list[Node], source: bytes) -> Iterator[tuple[Node, str]]:
    """Openers are counted sparingly and `end`s generously, so a shortfall is real."""
    opened = {}
    for token in tokens:
        starts_line = _indent(token, source) == token.start_point.column
        if token.type == "do" or (token.type in _RUBY_OPENERS and starts_line):
            opened[token.start_point.row] = token
    endless_methods = len(re.findall(rb"(?m)^[ \t]*def .* = ", source))
    if len(opened) - endless_methods > len(re.findall(rb"\bend\b", re.sub(rb"(?m)^[ \t]*#.*", b"", source))):
        blocks = list(opened.values())
        culprit = next(filter(_in_error, blocks), blocks[0])
        yield culprit, f"A block in or after this `{culprit.type}` has no `end`"
