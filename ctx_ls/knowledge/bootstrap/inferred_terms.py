"""Proposes a first glossary, from a glossary in the project's manual and the comments on its most used types."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ctx_ls.base.text import split_lines
from ctx_ls.knowledge.scan.profile import Profile
from ctx_ls.knowledge.scan.prose import comment_of, first_sentence
from ctx_ls.store.words import parts_of

_MAX_TYPES, _MAX_DOCUMENTED = 8, 40
_MIN_USERS = 3
_TYPE_NAME = re.compile(r"\b[A-Z][a-z]\w+")
_FILLER = frozenset(re.findall(r"\w+", "a an the this simple basic class object represents representing javabean"))
_COMMENT = re.compile(r'(?m)^\s*(?://|#|/?\*).*|"""(?s:.*?)"""')
_PLUMBING = re.compile(
    r"(?:Base|Abstract|Test|Mock|Default)[A-Z].*|.*(?:Error|Exception|Warning|Utils?|Helpers?|Mixin|Impl|Builder|Options|"
    r"Kind|Type|Args|Props|Interface|Tests?|Config|Result|Iter|Func|Info)|Data|Value|String|List|(?:Hash)?(?:Map|Set)|"
    r"Object|Bytes|Range|Input|Output|File|Path"
)
_ERROR_OR_ALIAS = re.compile(r"Error|Exception|Timeout|\btype \w+(?:<| =)")
_ENTRY = re.compile(
    r"(?m)^(?:[-*] )?\*\*([^*\n]{2,50}?):?\*\* ?[:\u2013\u2014-]? ?(\S.*)|^#{2,4} (.{2,50})\n+([^#\n].*(?:\n.+)*)|"
    r"^( *)(\w[^\n:]{1,49})\n(?:\5[ \t]+|: +)(\S.*(?:\n\5 +.+)*)"
)


def vocabulary(profile: Profile, texts: Mapping[str, str]) -> list[dict[str, Any]]:
    found = [*list(_documented(profile))[:_MAX_DOCUMENTED], *list(_types(profile, texts))[:_MAX_TYPES]]
    terms = {
        term.lower(): {
            "term": profile.shareable(term),
            "definition": profile.shareable(sentence, 240),
            "status": "proposed",
            "evidence": [source],
        }
        for term, sentence, source in reversed(found)
    }
    return list(reversed(terms.values()))


def _documented(profile: Profile) -> Iterator[tuple[str, str, str]]:
    for each in profile.files:
        if each.kind == "docs" and re.search(r"(?i)(?:^|/)(?:glossary|terminology)\.\w+$", each.path):
            for entry in _ENTRY.finditer("\n".join(split_lines(profile.scan.text(each.path)))):
                if sentence := first_sentence(entry[2] or entry[4] or entry[7]):
                    yield (entry[1] or entry[3] or entry[6]).strip("` "), sentence, each.path


def _types(profile: Profile, texts: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Yields the most used types that are defined once and whose comment says more than their name."""
    users = Counter(name for text in texts.values() for name in {*_TYPE_NAME.findall(_COMMENT.sub("", text))})
    defined = [(path, each) for path in texts for each in profile.scan.symbols(path) if each.kind in ("class", "type")]
    times = Counter(each.name for _, each in defined)
    likely = [
        (path, each)
        for path, each in defined
        if times[each.name] == 1 and users[each.name] >= _MIN_USERS and not _PLUMBING.fullmatch(each.name)
    ]
    for path, each in sorted(likely, key=lambda pair: (-users[pair[1].name], pair[1].name))[: 10 * _MAX_TYPES]:
        lines = split_lines(texts[path])
        is_plumbing = each.first == each.last or _ERROR_OR_ALIAS.search(lines[each.line])
        sentence = "" if is_plumbing else first_sentence(comment_of(lines, each, has_docstring=path.endswith(".py")))
        added = {*re.findall(r"\w+", sentence.lower())} - {*parts_of(each.name).lower().split(), each.name.lower()}
        if len(added - _FILLER) >= 4:
            yield each.name, sentence, f"{path}:{each.line + 1}"
