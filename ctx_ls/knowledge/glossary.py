"""Reads the project's own terms from `.context/glossary.yaml`, again whenever it changes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, ValidationError

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import file_stamp, read_text
from ctx_ls.base.yaml_documents import parse_yaml
from ctx_ls.knowledge.constraints import Text
from ctx_ls.settings.loading import error_message
from ctx_ls.settings.values import Keyword, SettingsModel, Strings, normalised
from ctx_ls.store.layout import CONTEXT, Layout

GLOSSARY_FILE = f"{CONTEXT}/glossary.yaml"


class Term(SettingsModel):
    term: Text = Field(min_length=1, description="The word, as the project writes it.")
    definition: Text = Field(min_length=1, description="What it means here, in a sentence.")
    aliases: Strings = Field(default=[], description="Other words for the same.")
    status: Annotated[Literal["accepted", "active", "proposed", "rejected"], Keyword] = Field(
        default="accepted", description="A proposed term was inferred, and no one has checked it."
    )
    evidence: Strings = Field(default=[], description="Where it was found.")


class GlossaryFile(SettingsModel):
    version: int = Field(default=1, description="The format of this file.")
    terms: list[Term] = Field(default=[], description="The project's own words.")


class _Contents(NamedTuple):
    accepted: list[Term]
    proposed: list[Term]
    by_key: dict[str, Term]
    faults: list[str]


def term_key(word: str) -> str:
    """Returns the same value for `line item`, `LineItem` and `line_items`."""
    return re.sub(r"[\W_]|(?<=[a-z]{3})s$", "", word.lower())


class Glossary:
    def __init__(self, layout: Layout, notice: Notices) -> None:
        self._layout = layout
        self._notice = notice
        self._read = lru_cache(1)(self._load)

    def terms(self) -> list[Term]:
        """Returns only the accepted terms."""
        return self._current.accepted

    def proposed(self) -> list[Term]:
        return self._current.proposed

    def faults(self) -> list[str]:
        return self._current.faults

    def lookup(self, word: str) -> Term | None:
        return self._current.by_key.get(term_key(word))

    @property
    def _current(self) -> _Contents:
        return self._read(file_stamp(self._layout.root / GLOSSARY_FILE))

    def _load(self, stamp: object) -> _Contents:
        terms, faults = [], []
        try:
            data = stamp and parse_yaml(read_text(self._layout.inside(GLOSSARY_FILE), GLOSSARY_FILE), GLOSSARY_FILE)
        except CtxError as error:
            data, faults = None, [str(error)]
        for number, entry in enumerate(_entries(data), 1):
            try:
                terms.append(Term.model_validate(normalised(entry)))
            except ValidationError as error:
                detail = error.errors()[0]
                what = " ".join([*map(str, detail["loc"][:1]), error_message(detail)])
                faults.append(f"{GLOSSARY_FILE}: term {number} is skipped: {what}.")
        for fault in faults:
            self._notice(fault)
        accepted = [term for term in terms if term.status in ("accepted", "active")]
        by_key = {term_key(name): term for term in accepted for name in (*term.aliases, term.term)}
        return _Contents(accepted, [term for term in terms if term.status == "proposed"], by_key, faults)


def _entries(data: object) -> Iterator[object]:
    """Beside the list of `terms`, or in its place, people write `word: meaning`."""
    if not isinstance(data, dict):
        yield from data if isinstance(data, list) else [data] if data else []
        return
    for key, value in data.items():
        if str(key).lower() in ("terms", "glossary"):
            yield from _entries(value)
        elif str(key).lower() != "version":
            yield {"term": key} | (value if isinstance(value, dict) else {"definition": value})
