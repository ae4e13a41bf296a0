"""The project's own words, from `.context/glossary.yaml`."""

import re
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from ctx_ls.knowledge.constraints import Text
from ctx_ls.problems import CtxError, Notices
from ctx_ls.settings import Keyword, Section, Strings, complaint, normalised
from ctx_ls.store.layout import CONTEXT, Layout
from ctx_ls.text import file_stamp, read_text
from ctx_ls.yaml_text import parse_yaml

GLOSSARY_FILE = f"{CONTEXT}/glossary.yaml"


class Term(Section):
    term: Text = Field(min_length=1, description="The word, as the project writes it.")
    definition: Text = Field(min_length=1, description="What it means here, in a sentence.")
    aliases: Strings = Field(default=[], description="Other words for the same.")
    status: Annotated[Literal["accepted", "active", "proposed", "rejected"], Keyword] = Field(
        default="accepted", description="A proposed term was inferred, and no one has checked it."
    )
    evidence: Strings = Field(default=[], description="Where it was found.")


class GlossaryFile(Section):
    version: int = Field(default=1, description="The format of this file.")
    terms: list[Term] = Field(default=[], description="The project's own words.")


def _key(word: str) -> str:
    """Equal for `line item`, `LineItem` and `line_items`."""
    return re.sub(r"[\W_]|(?<=[a-z]{3})s$", "", word.lower())


class Glossary:
    """Read again whenever the file changes."""

    def __init__(self, layout: Layout, notice: Notices) -> None:
        self._layout = layout
        self._notice = notice
        self._read = lru_cache(1)(self._load)

    def terms(self) -> list[Term]:
        return self._read(file_stamp(self._layout.root / GLOSSARY_FILE))[0]

    def lookup(self, word: str) -> Term | None:
        """Only an accepted term: a proposed one repeats the comment that a main server shows anyway."""
        return self._read(file_stamp(self._layout.root / GLOSSARY_FILE))[1].get(_key(word))

    def _load(self, stamp: object) -> tuple[list[Term], dict[str, Term]]:
        try:
            data = stamp and parse_yaml(read_text(self._layout.inside(GLOSSARY_FILE), GLOSSARY_FILE), GLOSSARY_FILE)
        except CtxError as error:
            self._notice(str(error))
            return [], {}
        if isinstance(data, dict):
            pairs = {key: value for key, value in data.items() if str(key).lower() != "version"}
            data = next((value for key, value in data.items() if str(key).lower() in ("terms", "glossary")), pairs)
        # `word: meaning` is how most people would write it.
        if isinstance(data, dict):
            data = [
                {"term": key} | (value if isinstance(value, dict) else {"definition": value})
                for key, value in data.items()
            ]
        terms = []
        for number, entry in enumerate(data if isinstance(data, list) else [data] if data else [], 1):
            try:
                terms.append(Term.model_validate(normalised(entry) if isinstance(entry, dict) else entry))
            except ValidationError as error:
                fault = error.errors()[0]
                what = " ".join([*map(str, fault["loc"][:1]), complaint(fault)])
                self._notice(f"{GLOSSARY_FILE}: term {number} is skipped: {what}.")
        terms = [term for term in terms if term.status != "rejected"]
        return terms, {
            _key(name): term for term in terms if term.status != "proposed" for name in (*term.aliases, term.term)
        }
