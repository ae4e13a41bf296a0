"""Decision records in `.context/decisions/`, and the files that each one names."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from ctx_ls.globs import glob_matcher
from ctx_ls.problems import CtxError, Notices
from ctx_ls.store.layout import DECISIONS, Layout
from ctx_ls.store.words import parts_of
from ctx_ls.text import file_stamp, read_text, split_lines
from ctx_ls.yaml_text import parse_yaml

_INDEX = "_index.yaml"
_NOT_A_DECISION = re.compile(r"^_|^(?:readme|index)\.|(?:^|[\W_\d])template\.", re.I)
_NO_LONGER_BINDING = ("superseded", "deprecated", "rejected", "withdrawn", "obsolete")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*\n", re.S)
_NUMBERED = re.compile(r"(?:adr[-_ ]?)?(\d{1,4})(?!\d|-\d\d-\d\d)", re.I)
_COMMON = {
    "a",
    "the",
    "why",
    "how",
    "what",
    "do",
    "did",
    "we",
    "is",
    "are",
    "of",
    "to",
    "in",
    "for",
    "use",
    "and",
    "adr",
}
_CITATION = re.compile(r"\badr[-_ ]?\d+", re.I)
_WORD = re.compile(r"[^\W_]+")
_SCOPE_LABEL = r"files?|scope|paths?|applies[ _-]to|affects|affected files"
# A word with a folder or an extension in it, such as src/api/*, docs/ or setup.py.
_PATH = re.compile(r"(?<![\w/:@.*-])(?:\.\.?/)*(?:[\w.*@-]+/[\w.*@/-]*|[\w-]+(?:\.[\w-]+)*\.[A-Za-z]\w{0,5}\b)")


@dataclass(frozen=True)
class Decision:
    id: str
    title: str
    status: str | None
    date: str | None
    path: str
    triggers: list[str]
    files: list[str]
    names: Callable[[str], bool] = field(repr=False, compare=False)
    summary: str = ""
    """The opening of what was decided."""
    text: str = field(default="", repr=False)

    @property
    def is_in_force(self) -> bool:
        return self.status not in _NO_LONGER_BINDING

    def is_cited_in(self, text: str) -> bool:
        return _plain_id(self.id) in map(_plain_id, _CITATION.findall(text))


class Decisions:
    """Read again whenever a record changes."""

    def __init__(self, layout: Layout, notice: Notices) -> None:
        self._layout = layout
        self._notice = notice
        self._loaded: tuple[object, list[Decision]] = (None, [])

    def governing(self, path: str) -> list[Decision]:
        """The decisions in force that name this file."""
        return [each for each in self.all() if each.is_in_force and each.names(path)]

    def triggered_by(self, text: str, paths: Sequence[str]) -> list[Decision]:
        """Those that the text cites, then those with trigger words in it, then those that name one of the paths."""
        head = text[:4000]
        cited, words = {*map(_plain_id, _CITATION.findall(head))}, _stems(head)
        weights = {
            each.path: 10 * (_plain_id(each.id) in cited)
            + 2 * sum(_stems(trigger) in words for trigger in each.triggers if trigger.strip("*"))
            + any(map(each.names, paths))
            for each in self.all()
        }
        return sorted((each for each in self._loaded[1] if weights[each.path]), key=lambda each: -weights[each.path])

    def search(self, query: str) -> list[Decision]:
        """The best first: by id, then by words in the title and triggers, then in the text. No query gives all."""
        words = [f" {word} " for word in _stems(query[:1000]).split() if word not in _COMMON]

        def weight(each: Decision) -> int:
            heading, text = _stems(" ".join([each.title, *each.triggers, *each.files])), _stems(each.text[:20_000])
            return 100 * each.is_cited_in(query) + sum(5 * (word in heading) + (word in text) for word in words)

        found = [each for each in self.all() if weight(each) or not query.strip()]
        return sorted(found, key=lambda each: (not each.is_in_force, -weight(each)))

    def named(self, id: str) -> Decision | None:
        """`ADR-4` finds `ADR-004`."""
        return next((each for each in self.all() if _plain_id(each.id) == _plain_id(id)), None)

    def all(self) -> list[Decision]:
        root = self._layout.root
        stamps = {
            PurePosixPath(os.path.relpath(parent, root).replace(os.sep, "/"), name): file_stamp(root / parent / name)
            for parent, _, names in os.walk(root / DECISIONS)
            for name in names
        }
        if stamps != self._loaded[0]:
            index = self._index() if PurePosixPath(DECISIONS, _INDEX) in stamps else {}
            records = [
                path
                for path in sorted(stamps)
                if path.suffix.lower() in (".md", ".markdown") and not _NOT_A_DECISION.search(path.name)
            ]
            self._loaded = (stamps, [found for path in records if (found := self._read(path, index))])
        return self._loaded[1]

    def _index(self) -> dict[str, Mapping[str, Any]]:
        name = f"{DECISIONS}/{_INDEX}"
        try:
            data = parse_yaml(read_text(self._layout.inside(name), name), name)
        except CtxError as error:
            self._notice(str(error))
            return {}
        entries = data.get("decisions") if isinstance(data, dict) else data
        listed = [_lowered(entry) for entry in entries] if isinstance(entries, list) else []
        return {str(entry.get("id")).upper(): entry for entry in listed}

    def _read(self, path: PurePosixPath, index: Mapping[str, Mapping[str, Any]]) -> Decision | None:
        try:
            text = "\n".join(split_lines(read_text(self._layout.inside(str(path)), str(path)))) + "\n"
            text = text.replace("\xa0", " ")
        except CtxError as error:
            self._notice(str(error))
            return None
        meta: dict[str, Any] = {}
        if front_matter := _FRONT_MATTER.match(text):
            try:
                meta = _lowered(parse_yaml("\n" + front_matter[1], str(path)))
                text = text[front_matter.end() :]
            except CtxError as error:
                self._notice(f"{error} Its front matter is read as plain text.")
        number = _NUMBERED.match(path.stem)
        id = str(meta.get("id") or (f"ADR-{number[1]}" if number else path.stem))
        return _decision(id, path, text, {**index.get(id.upper(), {}), **meta})


def _plain_id(name: str) -> str:
    return re.sub(r"(?<!\d)0+|[\W_]", "", name.lower()).removeprefix("adr")


@lru_cache(2048)
def _stems(text: str) -> str:
    """So that `session` is found in "Sessions expire", and `auth` not in "author"."""
    words = _WORD.findall(parts_of(text).lower())
    return f" {' '.join(re.sub(r'(?<=...)(?:ing|ed|es|s|e)$', '', word) for word in words) or '?'} "


def _decision(id: str, path: PurePosixPath, text: str, meta: Mapping[str, Any]) -> Decision:
    heading = re.search(r"(?m)^#[ \t]+(.+?)[ \t#]*$|^(\S.*)\n=+[ \t]*$", text)
    title = str(meta.get("title") or (heading and (heading[1] or heading[2])) or _field(text, "title") or path.stem)
    title = re.sub(r"(?i)^(?:adr[-_ ]?\d+\s*[.:\u2013\u2014-]?|\d+[.:])\s+", "", title)
    status = re.search(r"[^\W\d_]+", str(meta.get("status") or _field(text, "status")))
    date = re.search(r"\d{4}-\d\d-\d\d", str(meta.get("date") or _field(text, "date")))
    declared = [meta.get(key) for key in ("files", "scope", "paths", "applies_to")]
    declared.append(_lowered(meta.get("impact")).get("files"))
    files = [glob for value in declared for glob in _strings(value)] or _named_in(text)
    triggers = _strings(meta.get("triggers") or _field(text, "triggers?|keywords").replace("`", "").strip("[] \n"))
    return Decision(
        id,
        title,
        status and status[0].lower(),
        date and date[0],
        str(path),
        triggers,
        files,
        glob_matcher(files),
        " ".join(_field(text, "decision(?: outcome)?").split()),
        text,
    )


def _field(text: str, label: str) -> str:
    """The value after `Label:`, or the paragraph under a heading of that name."""
    inline = rf"^[ \t>*_|-]*(?:{label})[*_]*[ \t]*[:|][*_]*[ \t]*(\S.*)$"
    block = rf"^(?:#+[ \t]*(?:{label}):?|[*_]*(?:{label})[*_]*:[*_]*)[ \t]*\n\s*((?:[^#\n].*\n)+)"
    match = re.search(f"{inline}|{block}", text, re.I | re.M)
    return match[1] or match[2] if match else ""


def _named_in(text: str) -> list[str]:
    """A list of files if the record has one; otherwise the paths that its prose mentions."""
    listed = _field(text, _SCOPE_LABEL)
    globs = [
        word.rstrip(".")
        for word in re.split(r"""[\s,`"'\[\]()|]+""", listed)
        if re.search(r"\w[/.]\w|\w/|\*[./]", word)
    ]
    mentioned = (re.sub(r"^(?:\.\.?/)+", "", match.rstrip(".")) for match in _PATH.findall(text))
    return list(dict.fromkeys(globs or (_without_emphasis(word) for word in mentioned if re.search(r"\w\w", word))))


def _without_emphasis(word: str) -> str:
    return word[2:-2] if re.fullmatch(r"\*\*\w.*\w\*\*", word) else word


def _lowered(value: object) -> dict[str, Any]:
    return {str(key).lower().replace("-", "_"): each for key, each in value.items()} if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [text for item in items if (text := str(item).strip())]
