"""Proposes a first glossary: the project's own words, which its main code uses and someone has defined."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from ctx_ls.base.text import split_lines
from ctx_ls.knowledge.bootstrap.common_words import is_common, is_machinery, words_of
from ctx_ls.knowledge.bootstrap.documented_terms import Meaning, meanings_in
from ctx_ls.knowledge.glossary import term_key
from ctx_ls.knowledge.scan.profile import Profile
from ctx_ls.knowledge.scan.prose import comment_of, first_sentence

_MAX_TYPES, _MAX_DOCUMENTED, _MAX_PAGES, _MAX_TRIED = 8, 20, 1000, 100
_MIN_USERS, _MIN_MENTIONS = 3, 3
# With less text than this, a word's absence from the manual says nothing.
_SHORT_MANUAL = 1000
_NOT_THE_MANUAL = re.compile(r"(?i)change|history|news|releases?\b|licen[cs]e|conduct|\.txt$|blog/|plans?/|archive")
_CODE_IN_PROSE = re.compile(r"(?s:```.*?```)|`[^`\n]*`|\w+://\S+")
_TYPE_NAME = re.compile(r"\b[A-Z][a-z]\w+")
_COMMENT = re.compile(r'(?m)^\s*(?://|#|/?\*).*|"""(?s:.*?)"""')
_GENERATED = re.compile(r"(?i)\bgenerated (?:by|from)\b")
_ERROR_OR_ALIAS = re.compile(r"Error|Exception|Timeout|\btype \w+(?:<| =)")
_FILLER = frozenset(re.findall(r"\w+", "a an the this is of for simple basic single represents representing"))
# What a definition says the thing is ends at the first of these.
_LINK = r"[,.(:;]| (?:of|for|that|which|to|in|on|with|from|by|as|used|\w+ing)\b|$"


def vocabulary(profile: Profile, texts: Mapping[str, str]) -> list[dict[str, Any]]:
    pages = [each.path for each in profile.main_files if each.kind == "docs" and not _NOT_THE_MANUAL.search(each.path)]
    manual = {path: profile.scan.text(path) for path in sorted(pages, key=_depth_first)[:_MAX_PAGES]}
    written = {path: text for path, text in texts.items() if not _GENERATED.search(text[:300])}
    found = list(islice(_documented(manual, written), _MAX_DOCUMENTED))
    # Where people have listed their words, a type that they left out is not one of them.
    found = found or list(islice(_types(profile, manual, written), _MAX_TYPES))
    terms: dict[str, dict[str, Any]] = {}
    for each in found:
        entry = {"term": profile.shareable(each.term), "definition": profile.shareable(each.definition, 240)}
        terms.setdefault(term_key(each.term), entry | {"status": "proposed", "evidence": [each.evidence]})
    return list(terms.values())


def _depth_first(path: str) -> tuple[int, int]:
    """A translation lies deeper than its original, or has a longer name."""
    return path.count("/"), len(path)


def _documented(manual: Mapping[str, str], texts: Mapping[str, str]) -> Iterator[Meaning]:
    meanings: dict[str, Meaning] = {}
    for each in (each for path, text in manual.items() for each in meanings_in(path, text)):
        if not is_common(each.term):
            meanings.setdefault(term_key(each.term), each)
    code = [text.lower().replace("_", "").replace("-", "").replace(" ", "") for text in texts.values() if meanings]
    return (each for key, each in islice(meanings.items(), _MAX_TRIED) if any(key in text for text in code))


def _types(profile: Profile, manual: Mapping[str, str], texts: Mapping[str, str]) -> Iterator[Meaning]:
    """Yields the most used types that the manual speaks of in plain words, and whose comment says what they are."""
    users = Counter(name for text in texts.values() for name in {*_TYPE_NAME.findall(_COMMENT.sub("", text))})
    defined = [(path, each) for path in texts for each in profile.scan.symbols(path) if each.kind in ("class", "type")]
    times = Counter(each.name for _, each in defined)
    likely = [
        (path, each)
        for path, each in defined
        if times[each.name] == 1 and users[each.name] >= _MIN_USERS
        if not (is_common(each.name) or is_machinery(words_of(each.name)[-1]))
    ]
    prose = " ".join(_CODE_IN_PROSE.sub("", text) for text in manual.values()).lower()
    for path, each in sorted(likely, key=lambda pair: (-users[pair[1].name], pair[1].name))[:_MAX_TRIED]:
        lines = split_lines(texts[path])
        is_plumbing = each.first == each.last or _ERROR_OR_ALIAS.search(lines[each.line])
        sentence = "" if is_plumbing else first_sentence(comment_of(lines, each, has_docstring=path.endswith(".py")))
        if _defines(each.name, sentence) and (len(prose) < _SHORT_MANUAL or _is_spoken_of(each.name, prose)):
            yield Meaning(each.name, sentence, f"{path}:{each.line + 1}")


def _is_spoken_of(name: str, prose: str) -> bool:
    return len(re.findall(rf"\b{'[ -]'.join(words_of(name))}s?\b", prose)) >= _MIN_MENTIONS


def _defines(name: str, sentence: str) -> bool:
    """A definition says what kind of thing it is. "A wrapper for…" and "Handles…" describe only the code."""
    opening = rf"(?i)(?:(?:an? |the )?`?{name}`? (?:is|represents) |represents )?(?:an?|the|one|what) (.+?)(?:{_LINK})"
    if not (found := re.match(opening, sentence)):
        return False
    kind, added = words_of(found[1]), {*words_of(sentence)} - {*words_of(name), name.lower()} - _FILLER
    return len(added) >= 4 and name.lower() not in kind and not any(map(is_machinery, kind))
