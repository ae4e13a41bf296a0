"""Lists what a file imports, as the paths that each import may mean."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ctx_ls.base.text import decode
from ctx_ls.syntax.languages import parse, query_captures

_SCRIPT = """
(import_statement source: (string (string_fragment) @path))
(export_statement source: (string (string_fragment) @path))
(call_expression function: (_) @call arguments: (arguments . (string (string_fragment) @path))
  (#any-of? @call "require" "import"))
"""
_INCLUDE = "(preproc_include path: (string_literal (string_content) @path))"
_QUERIES = {
    "python": "(import_statement name: (_) @path) (import_from_statement module_name: (_) @path name: (_)? @name)",
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "go": "(import_spec path: (interpreted_string_literal (interpreted_string_literal_content) @path))",
    "rust": "(mod_item name: (identifier) @path !body) (use_declaration argument: (_) @path)",
    "java": "(import_declaration (scoped_identifier) @path)",
    "c": _INCLUDE,
    "cpp": _INCLUDE,
    "ruby": """(call method: (identifier) @call arguments: (argument_list (string (string_content) @path))
                 (#any-of? @call "require" "require_relative"))""",
    "php": "(namespace_use_clause (qualified_name) @path)",
    "bash": """(command name: (command_name) @call . argument: (word) @path (#any-of? @call "source" "."))""",
}
# Imports that never lead to a file of the project, but may be forbidden.
_LIBRARY_QUERIES = {
    **dict.fromkeys(("c", "cpp"), "(preproc_include path: (system_lib_string) @path)"),
    **dict.fromkeys(("typescript", "tsx"), "(import_require_clause source: (string (string_fragment) @path))"),
    "c_sharp": "(using_directive [(qualified_name) (identifier)] @path .)",
    "python": """(call function: (_) @call arguments: (argument_list . (string (string_content) @path))
                   (#any-of? @call "__import__" "import_module" "importlib.import_module"))""",
}
IMPORT_LANGUAGES = frozenset({*_QUERIES, *_LIBRARY_QUERIES})


class Import(NamedTuple):
    path: str
    exact: bool
    """Whether the path starts at the repository's root, rather than at some source root."""


def imports_of(language: str, path: str, text: str) -> list[Import]:
    if language not in _QUERIES:
        return []
    found: list[Import] = []
    for captures in query_captures(language, _QUERIES[language], parse(language, text)):
        names = [_text(node).split()[0] for node in captures.get("name", [])]
        found += _candidates(language, posixpath.dirname(path), _text(captures["path"][0]), names)
    return list(dict.fromkeys(found))


class ImportedModule(NamedTuple):
    names: list[str]
    """The module as written and as resolved, and each imported member, with `/` between the parts."""
    start: tuple[int, int]
    end: tuple[int, int]
    """Both positions are a line and a byte, from 0."""


def imported_modules(language: str, path: str, text: str) -> Iterator[ImportedModule]:
    source = _QUERIES.get(language, "") + _LIBRARY_QUERIES.get(language, "")
    for captures in query_captures(language, source, parse(language, text)) if source else []:
        node, members = captures["path"][0], [_text(each).split()[0] for each in captures.get("name", [])]
        written = _text(node).strip("<>") if language not in ("python", "rust") else _text(node).split(" as ")[0]
        head, _, group = written.partition("::{")
        members += [member.strip(" \n}").split(" as ")[0] for member in group.split(",")] if group else []
        names = [head, *(f"{head}/{member}" for member in members)]
        if written.startswith("."):
            # Any folder above the file may be the root from which the project names its modules.
            folders = path.split("/")[:-1]
            for candidate in _candidates(language, posixpath.dirname(path), written, members):
                parts = candidate.path.split("/")
                roots = [at for at in range(len(parts) - 1) if not at or parts[: at + 1] == folders[: at + 1]]
                names += ["/".join(parts[at:]) for at in roots]
        yield ImportedModule([module_path(name) for name in names], node.start_point, node.end_point)


def module_path(name: str) -> str:
    """A relative name keeps one leading dot."""
    return "/".join(filter(None, ["." * name.startswith("."), *re.split(r"::|[./\\]", name.removeprefix("node:"))]))


def _text(node: Node) -> str:
    return decode(node.text or b"?")


def _candidates(language: str, folder: str, target: str, names: list[str]) -> Iterator[Import]:
    def beside(relative: str) -> Import:
        return Import(posixpath.normpath(posixpath.join(folder, relative)), exact=True)

    if language == "python":
        module = target.split()[0].lstrip(".")
        dots = len(target) - len(target.lstrip("."))
        for dotted in (module, *(f"{module}.{name}" for name in names)):
            relative = dotted.strip(".").replace(".", "/")
            yield beside("../" * (dots - 1) + relative) if dots else Import(relative, exact=False)
    elif language == "rust":
        head, _, group = target.partition("{")
        parts = [part.split()[0] for part in head.split("::") if part.strip()]
        if parts[:1] in (["crate"], ["super"], ["self"]):
            yield from (Import("/".join(parts[1:end]), exact=False) for end in range(2, len(parts) + 1))
            members = (member.strip(" \n}").split("::")[0] for member in group.split(","))
            yield from (Import("/".join([*parts[1:], member]), exact=False) for member in members if member)
        elif len(parts) == 1:
            yield Import(parts[0], exact=False)
    elif language == "java":
        yield Import(target.replace(".", "/"), exact=False)
    elif language == "php":
        yield Import(target.strip("\\").replace("\\", "/").partition("/")[2], exact=False)
    elif language == "go":
        parts = target.split("/")
        yield from (Import("/".join(parts[start:]), exact=True) for start in range(1, len(parts)))
    elif language in ("javascript", "typescript", "tsx"):
        if target.startswith("."):
            yield beside(target)
        elif target.startswith(("@/", "~/")):
            yield Import(target[2:], exact=False)
    else:
        yield beside(target)
        yield Import(target, exact=False)
