"""Finds a file's imports, importers and tests."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from ctx_ls.base.text import file_stamp
from ctx_ls.git import Git
from ctx_ls.store.layout import Layout
from ctx_ls.store.tree import Tree, saved_text
from ctx_ls.syntax.imports import Import, imports_of
from ctx_ls.syntax.languages import SUFFIXES, language_of

MAX_RELATED = 40
_MAX_CANDIDATE_IMPORTERS = 100
_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c"}
_STANDS_FOR_FOLDER = ("__init__", "index", "mod")
_TEST_AFFIX = re.compile(r"^test_|[._-](?:test|spec)s?$|(?<=[a-z])Tests?$")


def _family(path: str) -> str | None:
    language = language_of(path)
    return _FAMILIES.get(language or "", language)


def _names(path: str) -> set[str]:
    """Returns the ways an import may spell this file. It runs for every file, so it avoids pathlib."""
    bare, suffix = posixpath.splitext(path)
    folder, _, stem = bare.rpartition("/")
    names = {path, bare}
    if stem in _STANDS_FOR_FOLDER or (suffix == ".go" and not stem.endswith("_test")):
        names.add(folder or ".")
    if suffix in (".ts", ".tsx"):
        names.add(f"{bare}.js")
    return names


def _nearest(path: str, others: Sequence[str]) -> list[str]:
    """Returns the files that share the most folder names with `path`."""
    folders = set(path.split("/")[:-1])
    closeness = {other: len(folders.intersection(other.split("/")[:-1])) for other in others}
    best = max(closeness.values(), default=0)
    return [other for other in others if closeness[other] == best]


class Relations:
    def __init__(self, layout: Layout, git: Git) -> None:
        self._layout = layout
        self._git = git
        self._imports = lru_cache(512)(self._read_imports)

    def of_saved(self, path: str) -> list[str]:
        text = saved_text(self._layout, path) or ""
        return self.related(path, text, sorted({path, *Tree(self._git).files()}))

    def related(self, path: str, text: str, files: Sequence[str]) -> list[str]:
        language, family = language_of(path), _family(path)
        if language is None:
            return []
        suffixes = tuple(s for name, own in SUFFIXES.items() if _FAMILIES.get(name, name) == family for s in own)
        peers = [file for file in files if file.endswith(suffixes)]
        own = imports_of(language, path, text)
        theirs = {
            file: self._imports(file, file_stamp(self._layout.root / file))
            for file in self._mentioning(path, peers, suffixes)
        }
        last_parts = {wanted.rpartition("/")[2] for imports in (own, *theirs.values()) for wanted, _ in imports}
        by_last_part: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for file in peers:
            for name in _names(file):
                if (last_part := name.rpartition("/")[2]) in last_parts:
                    by_last_part[last_part].append((name, file))

        def resolve(importer: str, imports: Sequence[Import]) -> list[str]:
            found = []
            for wanted, exact in imports:
                matches = [
                    file
                    for name, file in by_last_part.get(wanted.rpartition("/")[2], [])
                    if name == wanted or (not exact and self._ends_at_source_root(name, wanted, file))
                ]
                found += _nearest(importer, matches)
            return found

        importers = [file for file, imports in theirs.items() if path in resolve(file, imports)]
        found = dict.fromkeys([*_tests(path, peers), *resolve(path, own), *importers])
        return [file for file in found if file != path][:MAX_RELATED]

    def _ends_at_source_root(self, name: str, wanted: str, file: str) -> bool:
        if not name.endswith(f"/{wanted}"):
            return False
        # `import json` does not mean `myapp/json.py`.
        return not (file.endswith(".py") and (self._layout.root / name[: -len(wanted)] / "__init__.py").exists())

    def _mentioning(self, path: str, peers: list[str], suffixes: tuple[str, ...]) -> list[str]:
        """Returns the files worth parsing, which `git grep` finds much faster than a parser."""
        candidates = peers
        if self._git.dirs and len(peers) > _MAX_CANDIDATE_IMPORTERS:
            words = {PurePosixPath(name).stem for name in _names(path)} - {*_STANDS_FOR_FOLDER, ""}
            globs = [f"*{suffix}" for suffix in suffixes]
            candidates = self._git.grep(words, "--word-regexp", "--fixed-strings", globs=globs) if words else []
        folders = set(path.split("/")[:-1])
        nearest_first = sorted(candidates, key=lambda file: -len(folders.intersection(file.split("/"))))
        return nearest_first[:_MAX_CANDIDATE_IMPORTERS]

    def _read_imports(self, path: str, stamp: object) -> list[Import]:
        return imports_of(language_of(path) or "", path, saved_text(self._layout, path) or "")


def _tests(path: str, peers: Sequence[str]) -> list[str]:
    """Finds the tests of a source file, or the source of a test, by name."""
    stem = PurePosixPath(path).stem
    subject = _TEST_AFFIX.sub("", stem)
    stems = ((file, PurePosixPath(file).stem) for file in peers if subject in file)
    if subject != stem:
        return _nearest(path, [file for file, other in stems if other == subject])
    return _nearest(path, [file for file, other in stems if other != stem and _TEST_AFFIX.sub("", other) == stem])
