"""Prepares text and queries for the full-text index."""

import re

from ctx_ls.base import lazy

# A pattern that begins with the capital is searched for many times faster than one that first looks behind.
_INNER_CAPITAL = lazy.regex(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
# Scripts written without spaces are indexed by the character, and searched as phrases.
_UNSPACED = lazy.regex("([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff])")
_CAMEL_WORD = lazy.regex(r"\b\w*[a-z0-9][A-Z]\w*|\b[A-Z]{2,}[a-z]{2}\w*", re.ASCII)
_TOKEN = lazy.regex(r"[^\W_]+")


def parts_of(text: str) -> str:
    spaced = _INNER_CAPITAL.sub(lambda capital: f" {capital[0]}", text)
    return spaced if spaced.isascii() else _UNSPACED.sub(r" \1 ", spaced)


def searchable(text: str) -> str:
    """Makes `getUserName` match both `user` and `getusername`."""
    parts = parts_of(text)
    return text if parts == text else " ".join([parts, *set(_CAMEL_WORD.findall(text))])


def parse_query(query: str) -> tuple[list[str], list[str]]:
    """Returns FTS5 expressions in which nothing typed is an operator, and terms that must also appear literally."""
    phrases, literals = [], []
    for term in query.split():
        spellings = {" ".join(_TOKEN.findall(text)) for text in (parts_of(term), _UNSPACED.sub(r" \1 ", term))} - {""}
        if spellings:
            star = "*" if len(term) >= 3 else ""
            phrases.append("(" + " OR ".join(f'"{spelling}"{star}' for spelling in sorted(spellings)) + ")")
        # The index drops punctuation, which is all that tells `C++` from `C`, and all there is of `->`.
        if not spellings or re.fullmatch(r"\w+[+#]+", term):
            literals.append(term.lower())
    if phrases:
        # In a query with words, stray punctuation need not match.
        literals = [term for term in literals if _TOKEN.search(term)]
    return phrases, literals
