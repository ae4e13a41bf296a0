"""Extracts from a prompt the words and phrases to search the history for."""

import re
from itertools import pairwise

from ctx_ls.briefing.revival.prompt_analysis import MAX_READ
from ctx_ls.store.words import parts_of

_WORD = re.compile(r"[^\W_]+")
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
# These words say nothing about a topic.
_STOP_WORDS = frozenset(
    """a about above actually add after again ago all already also am an and any anything are as ask at back be
    because been before being both branch but by can changes check choose chose commit could d decide decided did
    didn do does doesn doing don done down each earlier else even fine first fix for from get git give go going
    good got great had has have help here hey hi how i if in into is isn issue it its just know last let like ll
    look m made make may maybe me mean message might more most much must my need new next no not now of off ok
    okay on once one only or other our out over please pls previous previously problem push re really remember
    right run s said same say see seem seems should show similar so solve solved some something still such sure t
    take tell than thank thanks that the their them then there these they thing things think this those time to
    too try up us use using ve very want was way we well were what when where whether which while who why will
    with without won work would yeah yes yesterday yet you your""".split()  # noqa: SIM905
)
# These words occur in the routine steps of every conversation.
_ROUTINE = frozenset(
    """based brainstorm code codebase comment comments create current draft feedback issues lint linter merge open pass
    passing pr pull quick rebase repo repository review summarize test tests users""".split()  # noqa: SIM905
)
ERROR_WORD = re.compile(r"(?:error|bug|fail|broke|crash|debug)\w*")
_COMPOUND = re.compile(r"\b[A-Za-z]\w*(?:[a-z0-9][A-Z]|[^\W_]_[^\W_])\w*")
# These look like names in code, but are not a topic.
_BRANDS = re.compile(
    r"(?i)git(?:hub|lab)|(?:java|type)script|(?:mac|i)os|(?:postgre|my|no)sql|graphql|powershell|vscode"
)
# Every link to a pull request starts alike, and so does every path of one person.
_ADDRESS = re.compile(r"https?://\S{1,200}?/(?=(?:pull|issues|merge_requests)/\d)|https?://|/(?:Users|home)/[\w.-]+")
# A command's name says how to work, not on what; and most files share their outer folders.
_COMMAND_OR_FOLDERS = re.compile(r"^\s*/[\w:-]+(?!\S)|(?<![\w./-])/?(?:[\w.-]+/)+(?=[\w.-]+/[\w-]+\.[A-Za-z])")
_NUMBERED = re.compile(r"(?:\b(?:pr|mr|(?:pull|merge) request)[ #!]{0,2}|/(?:pull|merge_requests)/|#(?=\d\d))(\d+)\b")
# The index drops the "#", and a number alone could be a line's.
_BEFORE_A_NUMBER = ("pr", "pull", "mr", "request", "issue", "fix")
_TICKET = re.compile(r"\b([a-z]{2,10})-(\d{2,6})\b")
_STANDARDS = frozenset(("aes", "iso", "rfc", "rsa", "sha", "top", "utf"))
_SHORT_PROMPT = 300
_MAX_TERMS = 60
_MAX_KEYS = 20


def identifiers_in(text: str) -> list[str]:
    """Returns the phrases that identify one thing: a ticket, a pull request, or a name in code."""
    opening = text[:_SHORT_PROMPT].lower()
    tickets = [f"{team} {number}" for team, number in _TICKET.findall(opening) if team not in _STANDARDS]
    pulls = [f"{word} {number}" for number in _NUMBERED.findall(opening) for word in _BEFORE_A_NUMBER]
    return list(dict.fromkeys([*_code_names(text), *tickets, *pulls]))[:_MAX_KEYS]


def _code_names(text: str) -> list[str]:
    """Reads only a short prompt, because a long one mentions many names in passing."""
    names = _COMPOUND.findall(text) if len(text) <= _SHORT_PROMPT else []
    return [" ".join(_WORD.findall(parts_of(name).lower())) for name in names if not _BRANDS.fullmatch(name)][:10]


def phrases_in(text: str) -> dict[str, bool]:
    """Maps each phrase to whether it is a single word, as opposed to a pair or a compound name."""
    topical = _COMMAND_OR_FOLDERS.sub(" ", _ADDRESS.sub(" ", text[:MAX_READ]))
    words = [word for word in _WORD.findall(parts_of(topical).lower()) if len(word) < 40]
    single = [word for word in words if word not in _STOP_WORDS and word not in _ROUTINE and len(word) > 1]
    pairs = [f"{one} {other}" for one, other in pairwise(words) if _STOP_WORDS.isdisjoint((one, other))]
    # In a script without spaces, a word is most often two characters.
    single += filter(_CJK.match, pairs)
    compounds = [name.lower().replace("_", " ") for name in _COMPOUND.findall(text[:MAX_READ])]
    longer = list(dict.fromkeys([*compounds[:10], *pairs]))[: _MAX_TERMS // 2]
    return dict.fromkeys(longer, False) | dict.fromkeys(list(dict.fromkeys(single))[:_MAX_TERMS], True)
