"""Loads a repository's decisions when they change, and finds those that bear on a file or a text."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import takewhile
from typing import NamedTuple

from ctx_ls.base import lazy
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import file_stamp, read_text, require_text
from ctx_ls.git import Git
from ctx_ls.knowledge.decisions.folders import INDEX, DecisionFolders
from ctx_ls.knowledge.decisions.index_file import IndexFile
from ctx_ls.knowledge.decisions.record import CITATION, Decision, id_of, plain_id, read_record, stem_of
from ctx_ls.knowledge.decisions.renames import Renames
from ctx_ls.store.layout import DECISIONS, Layout
from ctx_ls.store.tree import saved_text
from ctx_ls.store.words import parts_of

_COMMON = frozenset("a the why how what do did we is are of to in for use and adr".split())  # noqa: SIM905
_WORD = lazy.regex(r"[^\W_]+")
_plain_id, _stem_of = lru_cache(8192)(plain_id), lru_cache(8192)(stem_of)


class Citation(NamedTuple):
    start: int
    end: int
    decision: Decision


class Decisions:
    def __init__(
        self, layout: Layout, git: Git, notice: Notices, folders: Callable[[], Sequence[str]], *, at_head: bool = False
    ) -> None:
        """`at_head` reads the records as they are committed, without drafts and local edits."""
        self._layout = layout
        self._git = git
        self._at_head = at_head
        self._notice = notice
        self._folders = DecisionFolders(layout, git, folders)
        self._loaded: tuple[object, list[Decision]] = (None, [])
        self._renames = Renames(layout, git)
        self._followed: tuple[object, object, list[Decision]] = (None, None, [])
        self._defined = lru_cache(64)(self._names_defined)

    def stamp(self) -> object:
        return self._folders.files()

    def all(self) -> list[Decision]:
        records, stamp = self._records(), self._renames.stamp()
        if self._followed[0] is not records or self._followed[1] != stamp:
            self._followed = (records, stamp, self._renames.followed(records))
        return self._followed[2]

    def _records(self) -> list[Decision]:
        files = self._folders.files()
        if files != self._loaded[0]:
            index = self._index(files) if INDEX in files and len(files) > 1 else None
            paths = sorted(files.keys() - {INDEX}, key=_natural_order)
            found = (self._read(path, files[path][1], index) for path in paths)
            self._loaded = (files, _linked([each for each in found if each]))
        return self._loaded[1]

    def reviewed(self) -> list[Decision]:
        """Returns the records that a person wrote or has ruled on. Agents and hovers get no others."""
        return [each for each in self.all() if not each.awaits_review]

    def governing(self, path: str, text: str = "") -> list[Decision]:
        """Returns the decisions in force that name this file or what it defines, then those that `text` cites."""
        self._renames.notice_file(path)
        in_force = [each for each in self.all() if each.is_in_force and each.path != path]
        if not in_force:
            return []
        symbols = frozenset(name for each in in_force for name in each.symbols)
        defined = self._defined(path, file_stamp(self._layout.root / path), symbols) if symbols else frozenset()
        found = [each for each in in_force if each.covers(path) or not defined.isdisjoint(each.symbols)]
        cited = [each.decision for each in self.cited_in(text, path) if each.decision in in_force]
        return list({each.path: each for each in [*found, *cited]}.values())

    def drafted_from(self, ids: Collection[str]) -> list[Decision]:
        """Returns the decisions in force that were drafted from one of these intents or commits."""
        return [each for each in self.all() if each.is_in_force and any(id in ids for id in each.drafted_from)]

    def cited_in(self, text: str, path: str = "") -> list[Citation]:
        """Finds mentions such as `ADR-12` in a text from the file at `path`."""
        mentions = list(CITATION.finditer(text))
        known = self.reviewed() if mentions else []
        return [Citation(*each.span(), found) for each in mentions if (found := _nearest(known, each[0], path))]

    def triggered_by(self, text: str, paths: Sequence[str]) -> list[Decision]:
        """Returns the decisions that the text cites, then those it triggers, then those that name one of the paths."""
        for path in paths:
            self._renames.notice_file(path)
        head, known = text[:4000], self.all()
        cited, words, names = {*map(plain_id, CITATION.findall(head))}, _stems(head), {*re.findall(r"\w+", head)}
        weights = {
            each.path: 10 * (plain_id(each.id) in cited)
            + 2 * sum(_stems(trigger) in words for trigger in each.triggers if trigger.strip("*"))
            + (any(map(each.covers, paths)) or not names.isdisjoint(each.symbols))
            for each in known
        }
        return sorted((each for each in known if weights[each.path]), key=lambda each: -weights[each.path])

    def search(self, query: str) -> list[Decision]:
        """Ranks matches by id, then by title and triggers, then by text. An empty query returns all."""
        words = [f" {word} " for word in _stems(query[:1000]).split() if word not in _COMMON]

        def weight(each: Decision) -> int:
            heading, text = _stems(" ".join([each.title, *each.triggers, *each.files])), _stems(each.text[:20_000])
            return 100 * each.is_cited_in(query) + sum(5 * (word in heading) + (word in text) for word in words)

        found = [each for each in self.all() if weight(each) or not query.strip()]
        return sorted(found, key=lambda each: (not each.is_in_force, -weight(each)))

    def titled_like(self, text: str) -> list[Decision]:
        """Returns the decisions in force whose title shares two keywords, or its only one, with the text."""
        words = {*_stems(text[:4000]).split()}
        titles = [(each, {*_stems(each.title).split()} - _COMMON) for each in self.all() if each.is_in_force]
        return [each for each, title in titles if title and len(title & words) >= min(2, len(title))]

    def named(self, id: str, near: str = "") -> Decision | None:
        """`ADR-4` finds `ADR-004`. If several records have the id, the one closest to the path `near` wins."""
        return _nearest(self.all(), id, near)

    def finder(self) -> Callable[[str], Decision | None]:
        """Returns `named` for the records as they are now. Each call of `named` itself looks at every file."""
        known = self.all()
        return cache(lambda id: _nearest(known, id, ""))

    def _names_defined(self, path: str, stamp: object, wanted: frozenset[str]) -> frozenset[str]:
        from ctx_ls.syntax.languages import language_of
        from ctx_ls.syntax.symbols import definitions

        language = language_of(path)
        if language and (text := saved_text(self._layout, path)) and any(name in text for name in wanted):
            return frozenset(each.name for each in definitions(language, text))
        return frozenset()

    def _index(self, paths: Collection[str]) -> IndexFile | None:
        try:
            return IndexFile(self._layout, paths, self._text(INDEX))
        except CtxError as error:
            self._notice(str(error))
            return None

    def _text(self, path: str) -> str:
        if self._at_head:
            return require_text(path, self._git.show(path) or "")
        return read_text(self._layout.inside(path), path)

    def _read(self, path: str, sections: int, index: IndexFile | None) -> Decision | None:
        try:
            text = self._text(path)
        except CtxError as error:
            self._notice(str(error))
            return None
        given = index.added_fields(path, id_of(path)) if index else {}
        record = read_record(path, text, given, sections)
        if index and record and not given and (by_own_id := index.added_fields(path, record.id)):
            return read_record(path, text, by_own_id, sections)
        return record


def _natural_order(path: str) -> list[str]:
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", path)]


def _nearest(known: Sequence[Decision], name: str, near: str) -> Decision | None:
    def closeness(each: Decision) -> tuple[int, bool, int]:
        shared = takewhile(bool, map(str.__eq__, each.path.split("/"), near.split("/")))
        return sum(shared), each.path.startswith(DECISIONS), -each.path.count("/")

    wanted = plain_id(name)
    found = [each for each in known if _plain_id(each.id) == wanted or _stem_of(each.path) == name]
    return max(found, key=closeness, default=None)


def _linked(records: list[Decision]) -> list[Decision]:
    """Links replaced records both ways, since only one of the two may mention the other."""

    def resolved(names: list[str], own: Decision) -> Iterator[Decision | str]:
        for name in names:
            found = _nearest(records, name, own.path) or _nearest(records, id_of(f"{name}.md"), own.path)
            if found is not own:
                yield found or id_of(f"{name}.md")

    older = {each.path: list(resolved(each.supersedes, each)) for each in records}
    newer = {each.path: list(resolved(each.superseded_by, each)) for each in records}
    for each in records:
        for other in older[each.path]:
            if isinstance(other, Decision) and (each.binds or each.status == "superseded"):
                newer[other.path].append(each)
        for other in newer[each.path]:
            if isinstance(other, Decision):
                older[other.path].append(each)

    def ids(others: list[Decision | str]) -> list[str]:
        return list(dict.fromkeys(other if isinstance(other, str) else other.id for other in others))

    def status(each: Decision) -> str | None:
        is_replaced = len(newer[each.path]) > len(each.superseded_by) and each.status != "partly superseded"
        return "superseded" if is_replaced and not each.is_retired else each.status

    return [
        replace(each, status=status(each), supersedes=ids(older[each.path]), superseded_by=ids(newer[each.path]))
        for each in records
    ]


@lru_cache(2048)
def _stems(text: str) -> str:
    """Returns space-padded stems, so that `session` is found in "Sessions expire", but `auth` not in "author"."""
    words = _WORD.findall(parts_of(text).lower())
    return f" {' '.join(re.sub(r'(?<=...)(?:ing|ed|es|s|e)$', '', word) for word in words) or '?'} "
