"""Reduces questions and passages to the terms by which they are matched."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from ctx_ls.base import lazy

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_WORD = lazy.regex(rf"[{_UNSPACED}]+|[^\W{_UNSPACED}]+(?:['\u2019][a-z]{{1,2}}\b)?")
_PART = lazy.regex(r"[A-Z]{2,}s?(?![a-z])\d*|[^\W\d_][^\W\d_A-Z]*\d*|\d+")
_IS_UNSPACED = lazy.regex(f"[{_UNSPACED}]")
_ENDINGS = lazy.regex(
    r"(?<=...)(?:i[sz]ations?|ations?|ments?|ness|ions?|ings?|ers?|ors?|ity|ally|ly|ed|es|(?<![su])s)$"
)
_FINAL = lazy.regex(r"(?<=...)(?:at|i[sz])?e$|(?<=....)(?:at|i[sz])$|(?<=..)[yi]$|(?<=..([bdgmnprt]))\1$")
_MAX_WORD = 60
_STOP_WORDS = """a an the and or but so then than also too just each every any some such we you i me us my our your it
    its this that these those them they their there here one can could would should will shall may might must do does
    did done doing be been being is are was were am have has had having to of for with in on at as by from into about if
    when while what which who whom whose why how where whether because since not no yes ever even really actually
    although though get gets got please don doesn didn isn aren wasn weren cannot won haven hasn"""
_STOP = frozenset(_STOP_WORDS.split())
_UNSPACED_STOP = lazy.regex("\u4e3a\u4ec0\u4e48|\u4ec0\u4e48|\u6211\u4eec|\u600e\u4e48|[\u7684\u4e86\u5417\u5462]")


@lru_cache(1 << 16)
def _terms_of_word(word: str) -> tuple[str, ...]:
    """A name gives its parts, and then itself. A script without spaces gives each pair of characters."""
    if _IS_UNSPACED.match(word):
        runs = _UNSPACED_STOP.split(word)
        return tuple(run[at : at + 2] for run in runs if run for at in range(max(1, len(run) - 1)))
    parts = [_plain(part) for part in _PART.findall(re.split("['\u2019]", word)[0])] if len(word) <= _MAX_WORD else []
    stems = [_FINAL.sub("", _ENDINGS.sub("", part)) for part in parts if part not in _STOP and len(part) > 1]
    return (*stems, "".join(parts)) if len(parts) > 1 else tuple(stems)


def _plain(part: str) -> str:
    if part.isascii():
        return part.lower()
    return "".join(each for each in unicodedata.normalize("NFKD", part.casefold()) if each.isalnum())


def terms_of(text: str) -> list[str]:
    """Returns the terms in their order."""
    return [term for word in _WORD.findall(text) for term in _terms_of_word(word)]


def words_in(text: str) -> Iterator[tuple[re.Match[str], tuple[str, ...]]]:
    """Yields each word that has terms, with those."""
    return ((word, terms) for word in _WORD.finditer(text) if (terms := _terms_of_word(word[0])))
