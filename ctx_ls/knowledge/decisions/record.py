"""Parses one decision record."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from ctx_ls.base import lazy
from ctx_ls.base.globs import glob_matcher
from ctx_ls.knowledge import markup
from ctx_ls.knowledge.decisions.status import (
    IN_PART,
    NO_ONE,
    REPLACED,
    RETIRED,
    UNDECIDED,
    date_in,
    known_status,
    status_in,
    unwrapped,
)

CITATION = lazy.regex(r"(?<![^\W_])adr[-_ :]?#?\d+(?![^\W_])", re.I)
_NUMBERED = lazy.regex(r"(?:(?:m?adr|dr|decision)[-_ ]?)?(\d{1,5})(?!\d|-\d\d-\d\d)", re.I)
# This matches an id with a project's own prefix, as in SHOP-ADR-PAY-0004-refunds.
_PREFIXED = lazy.regex(r"(?:[A-Za-z]+-)*?(?:ADR|adr)(?:-[A-Za-z]+)?-\d+(?!\d|-\d\d-\d\d)")
_LISTING = lazy.regex(r"_.*|readme.*|index|toc|summary|contributing", re.I)
_TEMPLATE_NAME = lazy.regex(
    r"(?:[\W_\dx]|adr|madr|nnn+|yyyy|mm|dd|decision|record|bare|minimal|short|long|full)*"
    r"(?:template|vorlage|mod[eè]le|plantilla|skeleton)(?:[\W_](?:adr|bare|minimal|short|long|full|v?\d+|[a-z]{2}))*",
    re.I,
)
_PLACEHOLDER = lazy.regex(
    r"[\[{<][^\]}>]*[\]}>]+|(?:short |decision |adr )?title\b(?: of .*| here)?|\W*(?:\w+\W+)?(?:NNN+|XXX+)\b.*", re.I
)
_NUMBER_IN_TITLE = lazy.regex(
    r"(?i)^(?:\[?(?:adr|decision(?: record)?)[-_ #]*\d+\]?\s*[.:\uff1a|\u2013\u2014-]?|"
    r"(?:adr|(?:architectur\w+ )?decision record):|"
    r"\d+[.:)]\s|"
    r"\d+ ?[\u2013\u2014-] |0\d+[ -])\s*"
)
_STATUS = "status|statut|état|estado|stato|статус|状态|ステータス|state"
_DATE = "(?:decision |creation )?date|datum|fecha|дата|日期|日付|created|decided(?: on)?|data"
_OUTCOME = "(?:the )?decisions?(?: outcome)?|décision|entscheidung|decisión|decisão|decisione|besluit|решение|决策|決定"
_CONTEXT = "[ck]onte[xk]te?o?"
_BODY = rf"(?im)^#+ (?:[\d.]+ )?(?:{_OUTCOME}|{_STATUS}|{_CONTEXT}|problem|background|summary|abstract|consequences)\b"
_SCOPE = r"files?|scope|paths?|applies[ _-]to|affects|affected files"
_SUPERSEDES = r"super[sc]edes|replaces|remplace|ersetzt(?! durch)|reemplaza a"
_BY = rf"(?:{REPLACED})(?: in part)?(?:[*_:]* (?:on )?[\d./-]{{8,10}})?[ -](?:by|par|durch|por)"
# A comma inside braces, as in *.{c,h}, does not separate.
_COMMA = r",(?![^{}\s]{0,200}\})"
_NO_ONE = lazy.regex(rf"(?i)\W*(?:{NO_ONE})\b|\W*$")
# A path is a word with a folder or an extension, such as src/api/*, docs/ or setup.py.
_PATH = lazy.regex(r"(?<![\w/:@.*-])(?:\.\.?/)*(?:[\w.*@-]+/[\w.*@/-]*|[\w-]+(?:\.[\w-]+)*\.[A-Za-z]\w{0,5}\b)")
# Prose that names one of these in passing does not mean every file in it.
_TOO_WIDE = lazy.regex(
    r"(?:src|lib|app|packages|docs?|tests?)/?|.*\.(?:md|rst|adoc|png|svg|jpg)|[*./]*|"
    r"(?:package|tsconfig|composer)\.json|(?:pyproject|Cargo)\.toml|index\.\w+|__init__\.py"
)
_SYMBOL = lazy.regex(r"`(?:[\w.:]*[.:])?(\w*(?:[a-z][A-Z]|[^\W_]_[^\W_])\w*|\w{4,}(?=\(\)))(?:\(\))?`")


@dataclass(frozen=True)
class Decision:
    id: str
    title: str
    status: str | None
    date: str | None
    path: str
    triggers: list[str]
    files: list[str]
    lists_files: bool
    """If false, `files` holds only what looked like paths in the prose."""
    symbols: list[str]
    summary: str
    is_inferred: bool
    supersedes: list[str]
    superseded_by: list[str]
    """These are ids, or the names of files that were not found."""
    text: str = field(repr=False)
    """The prose, without code blocks."""
    source: str = field(repr=False)
    drafted_from: list[str] = field(default_factory=list)
    """The ids of the intents or commits that it was drafted from."""
    definition: str = ""
    """The function or class, in its own files, above which it is shown."""
    renamed_files: list[str] = field(default_factory=list)
    """The present names of the files that `files` named before they were renamed."""

    @cached_property
    def covers(self) -> Callable[[str], bool]:
        matches, renamed = glob_matcher(self.files), frozenset(self.renamed_files)
        return (lambda path: path in renamed or matches(path)) if renamed else matches

    @property
    def markdown(self) -> str:
        return markup.as_markdown(PurePosixPath(self.path).suffix.lower(), self.source)

    @property
    def is_retired(self) -> bool:
        return self.status in RETIRED

    @property
    def binds(self) -> bool:
        return not self.is_retired and self.status not in UNDECIDED

    @property
    def awaits_review(self) -> bool:
        """An inferred record is only a guess until a person accepts it."""
        return self.is_inferred and self.status in UNDECIDED

    @property
    def is_in_force(self) -> bool:
        """Decides whether it is shown beside code. A person's proposal is; an inferred one is not."""
        return self.binds or not (self.is_retired or self.is_inferred)

    def is_cited_in(self, text: str) -> bool:
        return plain_id(self.id) in map(plain_id, CITATION.findall(text))


def plain_id(name: str) -> str:
    """Returns the same value for `ADR-4`, `adr004` and `4`."""
    return re.sub(r"(?<!\d)0+(?=\d)|[\W_]", "", name.lower()).removeprefix("adr")


def stem_of(path: str) -> str:
    """A record may be the README of a folder of its own."""
    name = PurePosixPath(path)
    has_folder = re.match(r"(?i)(?:adr[-_]?)?\d+[-_](?!adr|dec)", name.parent.name)
    return name.parent.name if has_folder and name.stem.lower() in ("readme", "index") else name.stem


def id_of(path: str) -> str:
    if number := _NUMBERED.match(stem := stem_of(path)):
        return f"ADR-{number[1]}"
    return prefixed[0] if (prefixed := _PREFIXED.match(stem)) else stem


def read_record(path: str, source: str, indexed: Mapping[str, Any], sections: int) -> Decision | None:
    """Returns None for a template, a listing, or a file with fewer than `sections` of the usual sections."""
    if _LISTING.fullmatch(stem := stem_of(path)) or not source.strip():
        return None
    meta, text = markup.read_markup(PurePosixPath(path).suffix.lower(), source)
    meta = {**indexed, **meta}
    # Further down, `Status:` or `Date:` belongs to an option, an example or a later revision.
    head = re.split(rf"(?im)^#+ (?:{_OUTCOME}|considered options|{_CONTEXT})\b(?! record)(?![ -]\d)", text)[0]
    flowed, flowed_head = unwrapped(text), unwrapped(head)
    stated = str(meta.get("status") or "") or markup.inline_field(flowed_head, _STATUS)
    stated = stated or unwrapped(markup.section(text, _STATUS))
    stated = stated or markup.inline_field(text, "status").partition("|")[0][:60]
    title, tagged = _title(str(meta.get("title") or ""), text, stem)
    dated = str(meta.get("date") or meta.get("created") or "")
    dated = dated or markup.field(head, _DATE) or markup.section(text, "date")
    is_english = bool(re.search(r"\b(?:the|we|and)\b", text))
    date = date_in(dated, day_first="/" not in dated or not is_english) or date_in(stated) or date_in(stem[:10])
    is_filled_in = date and known_status(stated) and not re.search("[|/]", stated)
    is_template = _TEMPLATE_NAME.fullmatch(_PREFIXED.sub("", stem, 1)) and not is_filled_in
    found = len(re.findall(_BODY, text)) + bool(stated) + bool(_NUMBERED.match(stem))
    if is_template or _PLACEHOLDER.fullmatch(title) or found < sections:
        return None
    notice = re.search(
        rf"(?i)\bthis (?:adr|decision|record) (?:is|was|has been) (?:now )?({REPLACED}|deprecated)", flowed_head
    )
    badge = re.search(r"(?i)shields\.io/badge/status-([\w%]+)", head)
    hints = (notice and notice[1], badge and badge[1], PurePosixPath(path).parent.name.removesuffix("s"))
    status = status_in(stated) or tagged or next(filter(None, (known_status(hint or "") for hint in hints)), None)
    declared = _names(meta.get("superseded_by"))
    successors = declared or _links(f"{stated}\n{flowed if status and 'superseded' in status else flowed_head}", _BY)
    has_successor = declared or _links(_without_partial(flowed_head), rf"^\W*{_BY}")
    if status not in (*RETIRED, "partly superseded") and has_successor:
        status = "superseded"  # People add the successor, and forget the status.
    given = str(meta.get("id") or "")
    files = _listed_files(meta, text)
    return Decision(
        id=given if given and not (_NUMBERED.match(stem) and re.match(r"[a-z]{4}|\d+$", given)) else id_of(path),
        title=title,
        status=status or ("superseded" if successors else None),
        date=date,
        path=path,
        triggers=_strings(meta.get("triggers") or markup.field(text, "triggers?|keywords")),
        files=files or _mentioned_files(text),
        lists_files=bool(files),
        symbols=_strings(meta.get("symbols")) or ([] if files else list(dict.fromkeys(_SYMBOL.findall(text)))),
        summary=markup.plain(markup.field(text, _OUTCOME) or str(meta.get("summary") or "")),
        is_inferred=meta.get("inferred") is True,
        supersedes=_names(meta.get("supersedes"))
        or _links(_without_partial(f"{stated}\n{flowed}"), rf"^(?>(?:[^\w\n]|_)*)(?:\w++[,.;] )?(?:{_SUPERSEDES})"),
        superseded_by=successors,
        text=text,
        source=source,
        definition=str(meta.get("definition") or ""),
        # Release 0.1.0 said so only in the prose.
        drafted_from=_strings(meta.get("drafted_from")) or re.findall(r"Drafted from the intent (\S+)", text),
    )


def _title(given: str, text: str, stem: str) -> tuple[str, str | None]:
    """Returns the title, and the status if the title is tagged with one, as in `[superseded] Use fetch`."""
    heading = re.search(r"(?m)^#+[ \t]+(.+?)(?:[ \t]+#+)?$", text)
    is_title = heading and not re.fullmatch(rf"{_BODY}\W*|^#+ title", heading[0])
    title = given or (heading[1] if heading and is_title else markup.field(text, "title"))
    if prefixed := _PREFIXED.match(stem):
        title = re.sub(rf"^.*?{prefixed[0]}\W+(?=\w)", "", title)
    title = _NUMBER_IN_TITLE.sub("", re.sub(r"\s*\{#[\w-]+\}$", "", markup.plain(title)))
    tag = re.search(r"^[\[(](\w+)[\])]\s+|\s+[\[(](\w+)[\])]$", title)
    if tag and (status := known_status(tag[0])):
        return _NUMBER_IN_TITLE.sub("", title.replace(tag[0], "")), status
    return title or re.sub(r"[-_]+", " ", _NUMBERED.sub("", stem, 1)).strip().capitalize() or stem, None


def _links(text: str, verb: str) -> list[str]:
    """Returns the files, or else the ids, that follow the verb on its line."""
    found = []
    for rest in re.findall(rf"(?im){verb}\b[*_:| ]*(.{{1,400}})", text):
        if _NO_ONE.match(rest):
            continue
        files = re.findall(r"([\w.%-]+)\.(?:md|rst|adoc)\b", rest)
        files = files or re.findall(r":doc:`(?:[^`<]*<)?[./]*([\w-]+)", rest)
        found += files or CITATION.findall(rest) or re.findall(r"^\W*(\d{1,4})\b(?!-\d)", rest)
    return list(dict.fromkeys(found))


def _without_partial(text: str) -> str:
    """Drops the lines about replacing only a part of a record."""
    return re.sub(rf"(?im)^.*\b(?:{IN_PART}|parts of)\b.*$", "", text)


def _names(value: object) -> list[str]:
    return [name for name in _strings(value) if not _NO_ONE.fullmatch(name)]


def _listed_files(meta: Mapping[str, Any], text: str) -> list[str]:
    declared = [meta.get(key) for key in ("files", "scope", "paths", "applies_to")]
    declared.append(markup.lowered(meta.get("impact")).get("files"))
    listed = markup.field(text, _SCOPE)
    words = re.split(rf"""(?:[\s`"'\[\]()|]|{_COMMA})+""", listed)
    globs = [word.rstrip(".") for word in words if re.search(r"\w[/.]\w|\w/|\*[./]", word) and "://" not in word]
    # Under "Scope", many write a paragraph, or name teams, as in Web/Mobile.
    names_teams = any(re.fullmatch(r"(?:[A-Z]\w*/)+[A-Z]\w*", glob) for glob in globs)
    is_list = len(words) <= 3 * len(globs) + 3 and not names_teams
    return list(dict.fromkeys([glob for value in declared for glob in _strings(value)] or (globs if is_list else [])))


def _mentioned_files(text: str) -> list[str]:
    words = (re.sub(r"^(?:\.\.?/)+", "", word.rstrip(".")) for word in _PATH.findall(text))
    bare = (word[2:-2] if re.fullmatch(r"\*\*\w.*\w\*\*", word) else word for word in words)
    return list(dict.fromkeys(word for word in bare if re.search(r"\w\w", word) and not _TOO_WIDE.fullmatch(word)))


def _strings(value: object) -> list[str]:
    written = re.split(rf"\n|{_COMMA}", str(value)) if isinstance(value, str | int) else []
    items = value if isinstance(value, list) else written
    return [text for item in items if (text := re.sub(r"^[-*] ", "", str(item).strip()).strip("[]`'\" "))]
