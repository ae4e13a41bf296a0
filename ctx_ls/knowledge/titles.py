"""Cuts a decision's title out of what people and agents wrote: "hey, can you use cents? thx" gives "Use cents"."""

import re
from collections.abc import Iterator

from ctx_ls.base import lazy
from ctx_ls.base.text import one_line
from ctx_ls.knowledge.markup import plain

_MAX_TITLE = 72
_MAX_SENTENCES, _REPORT_SENTENCES = 4, 2
_VERBS = """accept add adopt allow always apply avoid ban batch block build cache calculate call cap centralise
    centralize change charge clamp compare compute consolidate convert copy count create debounce declare default defer
    define delete deprecate derive detect disable drop emit enable encrypt enforce ensure exclude expire export expose
    extract fail fall fetch filter fix forbid format generate give group guard handle hash hide ignore implement import
    include index inject introduce keep limit load lock log make mark migrate move never normalise normalize only parse
    pass persist pin prefer preserve prevent print queue raise read record redact reduce refactor refuse reject remove
    rename render replace report require reset resolve restore restrict retry return reuse rewrite round route save
    send separate serve set share ship show simplify skip sort split standardise standardize stop store stream strip
    support switch throttle track treat truncate turn unify update upgrade use validate warn wrap write"""
_IRREGULAR = {"built": "build", "gave": "give", "hid": "hide", "kept": "keep", "made": "make", "rewrote": "rewrite"}
_IRREGULAR |= {"sent": "send", "wrote": "write"}
_IS_VERB = frozenset(_VERBS.split()).__contains__
_SENTENCE_END = lazy.regex(r"(?<!\be\.g)(?<!\bi\.e)[.!;:]+\s+|(?<=\?)\s+|\n|[\u3002\uff01]|\s[-\u2013\u2014]+\s|\u2014")
_LEAD_IN = lazy.regex(
    r"(?:(?:hey|hi|hello|yo|h+m+|u+[hm]+|oh|ugh|ok(?:ay)?|alright|yes|yeah|yep|no|nope|great|cool|nice|thanks|so|now|"
    r"also|and|but|then|next|well|actually|maybe|just|please|pls|plz|kindly|quickly|btw|claude|codex|gemini|copilot|"
    r"from now on|going forward|go ahead and|let'?s|let us|(?:can|could|would|will|should|shall) (?:you|u|we)|"
    r"(?:how about|what if|why don't) (?:we|you)|i (?:think|guess|feel)(?: that)?|"
    r"(?:i|we|you)(?:'d| would)? (?:want|like|need|have|decided|ought)(?: you| us)? to|"
    r"(?:i|we|you)(?:'ll|'ve| will| should| must| could| can| have)?(?= )|try to|make sure(?: that| to)?)\b[\s,.!:]*)+",
    re.I,
)
_TAIL = lazy.regex(
    r",? (?:because|since|so that|so (?:we|i|it|they|the)|otherwise|as we|which|if you|like we|for me)\b.*|, so .*|"
    r"(?:[\s,]+(?:please|pls|plz|thanks|thank you|thx|ty|lol|asap|too|as well|here|now|ok|right|instead))+\W*$|"
    r"\s*\((?:[#!]|GH-)\d+\)",
    re.I,
)
_COMMIT_TYPE = lazy.regex(r"^(?:\w+(?:\([^()]*\))?!?:|\[[\w -]+\])\s+")
# A title stands alone, so it cannot speak to someone, or point at something that was said before.
_CHAT = lazy.regex(
    r"(?i)\b(?:i|me|my|you|your|we|it|this|these|those|them|here|above$|stuff|things?|something|maybe|following)\b|"
    r"^\w+ (?:that|both|all|the same)\b|\?|https?:|\[(?:Image|Pasted|REDACTED)|[{}<>|]"
)
_ONLY_WORK = lazy.regex(r"(?i)\b(?:tests?|lint(?:er|ing)?|commit|push|PR|feedback|comments|bugs?|issues?|wip|plan)$")
_NO_RULE = lazy.regex(
    r"(?i)n't\b|\b(?:fail\w*|broken?|wrong|errors?|still|crash\w*|seems?|looks?|denied|missing)\b|[?\uff1f]|"
    r"^(?:when|if|why|how|what|is|are|does|do|in|after|before)\b"
)
_SAYS_NOTHING = lazy.regex(r"(?i)(?:merge|revert|initial|first|address\w*|more|misc|minor|various|wip)\b")


def order_in(text: str, *, is_report: bool = False) -> str | None:
    """Returns the first order in a text that can stand alone. In an agent's report, it may be in the past tense."""
    sentences = _sentences(text)[: _REPORT_SENTENCES if is_report else _MAX_SENTENCES]
    orders = (_as_order(phrase, is_report) for sentence in sentences for phrase in _phrases(sentence))
    return next(map(_capitalised, filter(None, orders)), None)


def statement_in(text: str) -> str | None:
    """Returns the first sentence, if it reads like a rule, as "Prices are kept in cents" does."""
    first = "".join(_sentences(text)[:1])
    phrase = None if _LEAD_IN.match(first) or _NO_RULE.search(first) else _trimmed(first)
    # Chat rarely begins with a capital. Chinese and Japanese have no spaces to count.
    is_long_enough = phrase and (len(phrase.split()) > 3 or (len(phrase) > 5 and not phrase[:2].isascii()))
    return phrase if phrase and is_long_enough and phrase[0].isalpha() and not phrase[0].islower() else None


def subject_as_title(subject: str) -> str | None:
    """A commit's subject is a title already, but for its type and number."""
    phrase = _trimmed(_COMMIT_TYPE.sub("", subject))
    return _capitalised(phrase) if phrase and " " in phrase and not _SAYS_NOTHING.match(phrase) else None


def _capitalised(phrase: str) -> str:
    return phrase[0].upper() + phrase[1:] if phrase.split()[0].isalpha() else phrase


def _sentences(text: str) -> list[str]:
    prose = re.sub(r"(?s)```.*?(?:```|\Z)", "\n", text[:4000]).replace("\u2019", "'")
    found = (re.sub(r"^(?:[^\w`]|\d+[.)] )+", "", one_line(plain(each), 600)) for each in _SENTENCE_END.split(prose))
    return list(filter(None, found))


def _phrases(sentence: str) -> Iterator[str]:
    """What is asked for often follows the complaint, as in "floats drift, can you use cents?"."""
    for start in (0, *(comma.end() for comma in re.finditer(", ", sentence))):
        lead_in = _LEAD_IN.match(sentence, start)
        if (lead_in or not start) and (phrase := _trimmed(sentence[lead_in.end() if lead_in else 0 :])):
            yield phrase


def _trimmed(phrase: str) -> str | None:
    phrase = re.sub(r"[^\w`)\]\"'%]+$", "", _TAIL.sub("", phrase))
    while len(phrase) > _MAX_TITLE or _CHAT.search(phrase):
        if not (cuts := [*re.finditer(r",| \(| (?:and|but|instead of|rather than) ", phrase)]):
            return None
        phrase = phrase[: cuts[-1].start()]
    is_whole = phrase.count("`") % 2 == 0 and phrase.count("(") == phrase.count(")")
    return phrase if is_whole and not _ONLY_WORK.search(phrase) else None


def _as_order(phrase: str, is_report: bool) -> str | None:
    word, _, rest = phrase.partition(" ")
    word = word.lower()
    stems = (word[:-1], word[:-2], word[:-3], f"{word[:-3]}y") if word.endswith("ed") else (_IRREGULAR.get(word, ""),)
    verb = "do not" if word == "don't" else next(filter(_IS_VERB, (word, *(stems if is_report else ()))), None)
    is_noun = re.match(r"(?:is|are|was|were|has|does|of|\d+ \w+$)\b", rest)
    return f"{verb} {rest}" if verb and rest and not is_noun else None
