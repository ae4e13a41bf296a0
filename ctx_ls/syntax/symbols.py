"""Lists a file's definitions and TODO comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ctx_ls.base.text import encode
from ctx_ls.syntax.languages import parse, query_captures


def _named(kind: str, *nodes: str) -> str:
    return "".join(f"({node} name: (_) @name) @{kind}\n" for node in nodes)


_SCRIPT = (
    _named("function", "function_declaration", "generator_function_declaration", "method_definition")
    + _named("class", "class_declaration")
    + """(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
    (assignment_expression left: (member_expression property: (_) @name)
      right: [(arrow_function) (function_expression)]) @function
    (program (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
    (export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
    """
)
_TYPED_SCRIPT = (
    _SCRIPT
    + _named("class", "abstract_class_declaration")
    + _named("type", "interface_declaration", "type_alias_declaration", "enum_declaration")
    + "(public_field_definition name: (_) @name value: (arrow_function)) @function"
)
_C = (
    """(function_definition declarator: (_) @name) @function
    (type_definition declarator: (type_identifier) @name) @type
    (struct_specifier name: (_) @name body: (_)) @type
    (union_specifier name: (_) @name body: (_)) @type
    (enum_specifier name: (_) @name body: (_)) @type
    """
    + _named("function", "preproc_function_def")
    + _named("variable", "preproc_def")
)
_QUERIES = {
    "python": _named("function", "function_definition")
    + _named("class", "class_definition")
    + "(module (expression_statement (assignment left: (identifier) @name) @variable))",
    "javascript": _SCRIPT,
    "typescript": _TYPED_SCRIPT,
    "tsx": _TYPED_SCRIPT,
    "go": _named("function", "function_declaration", "method_declaration")
    + _named("type", "type_spec", "type_alias")
    + "(source_file (_ [(const_spec name: (identifier) @name) (var_spec name: (identifier) @name)] @variable))",
    "rust": _named("function", "function_item", "function_signature_item", "macro_definition")
    + _named("type", "struct_item", "enum_item", "union_item", "trait_item", "type_item")
    + _named("variable", "const_item", "static_item"),
    "java": _named("function", "method_declaration", "constructor_declaration")
    + _named("class", "class_declaration", "record_declaration")
    + _named("type", "interface_declaration", "enum_declaration", "annotation_type_declaration"),
    "c": _C,
    "cpp": _C + "(class_specifier name: (_) @name body: (_)) @class" + _named("type", "alias_declaration"),
    "c_sharp": _named("function", "method_declaration", "constructor_declaration")
    + _named("class", "class_declaration", "record_declaration", "struct_declaration")
    + _named("type", "interface_declaration", "enum_declaration", "delegate_declaration")
    + _named("variable", "property_declaration"),
    "ruby": _named("function", "method", "singleton_method") + _named("class", "class", "module"),
    "php": _named("function", "function_definition", "method_declaration")
    + _named("class", "class_declaration")
    + _named("type", "interface_declaration", "trait_declaration", "enum_declaration"),
    "bash": _named("function", "function_definition"),
}
_NOTE = re.compile(rb"(?:[#*]|//|<!--|--|;)[ \t]*@?(TODO|FIXME|HACK|XXX|NOTE)\b(?:\([^)\n]*\))?[: \t-]*([^\r\n]*)")


class Definition(NamedTuple):
    """Lines and characters count from 0; `line` and `column` are the name's."""

    name: str
    kind: str
    """The kind is `function` (methods too), `class`, `type` or `variable`."""
    line: int
    column: int
    first: int
    last: int


class Todo(NamedTuple):
    line: int
    """The line counts from 1."""
    tag: str
    text: str


def definitions(language: str, text: str) -> list[Definition]:
    """Returns them in the order in which they start, nested ones included."""
    return outline(language, text)[0]


def outline(language: str | None, text: str) -> tuple[list[Definition], list[Todo]]:
    # The parser ends lines at LF alone.
    text = re.sub(r"\r(?!\n)", "\n", text)
    source, root = encode(text), parse(language, text) if language else None
    found: dict[int, Definition] = {}
    for captures in query_captures(language, _QUERIES[language], root) if language and root else []:
        name = _innermost_name(captures.pop("name")[0])
        ((kind, (node,)),) = captures.items()
        if name.text and (kind != "variable" or name.start_byte not in found):
            line, offset = name.start_point
            column = len(source[name.start_byte - offset : name.start_byte].decode()) if offset < 2000 else offset
            whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
            last = whole.end_point[0] - (whole.end_point[1] == 0)
            found[name.start_byte] = Definition(
                name.text.decode()[:200], kind, line, column, whole.start_point[0], max(line, last)
            )
    return sorted(found.values(), key=lambda each: (each.first, -each.last)), list(_todos(source, root))


def _innermost_name(node: Node) -> Node:
    """Finds the last name in `char *Shop::name(int)`, or in Ruby's `Shop::Cart`."""
    while inner := node.child_by_field_name("declarator") or node.child_by_field_name("name"):
        node = inner
    is_wrapped = node.type in ("reference_declarator", "parenthesized_declarator") and node.named_children
    return _innermost_name(node.named_children[-1]) if is_wrapped else node


def _todos(source: bytes, root: Node | None) -> Iterator[Todo]:
    line, counted = 1, 0
    for note in _NOTE.finditer(source):
        node = root and root.named_descendant_for_byte_range(*note.span(1))
        if node is None or "comment" in node.type:
            line, counted = line + source.count(b"\n", counted, note.start()), note.start()
            text = re.sub(r"\s*(?:\*/|-->).*", "", note[2][:1000].decode("utf-8", "ignore"))
            yield Todo(line, note[1].decode(), text.strip())
