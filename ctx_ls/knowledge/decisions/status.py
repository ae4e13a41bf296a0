"""Parses a record's status and date, in the many ways in which people write them."""

import datetime
import re
from contextlib import suppress

from ctx_ls.base import lazy
from ctx_ls.knowledge.markup import plain

NEVER_HELD = ("rejected", "withdrawn", "abandoned", "cancelled", "canceled", "dropped", "discarded", "dismissed")
RETIRED = (
    *(*NEVER_HELD, "superseded", "deprecated", "obsolete", "retired", "reverted", "reversed", "rolled back"),
    *("archived", "inactive", "outdated", "expired", "revoked", "rescinded", "overturned", "discontinued"),
)
UNDECIDED = (
    *("proposed", "draft", "on hold", "deferred", "pending", "open", "postponed", "review", "tbd", "undecided"),
    *("not implemented", "suggested", "submitted", "discussion", "rfc", "paused", "parked", "shelved", "suspended"),
)
AGREED = ("accepted", "approved", "adopted", "partially implemented", "implemented")
NO_ONE = r"none|nothing|no(?![. ]+\d)|n/?a|null|tbd"
IN_PART = r"part(?:ial)?ly|in part|teilweise|partiellement"
REPLACED = r"super[sc]eded|replaced|remplacée?|ersetzt|abgelöst|reemplazad[oa]|sustituid[oa]|substituíd[oa]"

# The earliest in the text wins. English words of their own, such as "implemented", are kept as they are.
_SPELLINGS = {
    "partly superseded": rf"(?:{IN_PART}) (?:{REPLACED})|(?:{REPLACED}) in part",
    "rejected": r"(?:not|never) (?:accepted|approved|adopted|pursued)(?! yet)|declined|denied|refused|"
    r"won'?t (?:do|implement)|rejetée?|refusée?|abgelehnt|verworfen|rechazad[oa]|rejeitad[oa]|却下|已拒绝",
    "abandoned": r"never implemented",
    "superseded": rf"{REPLACED}|已取代",
    "deprecated": r"no longer \w+|not in (?:effect|force|use)|"
    r"obsolète|dépréciée?|veraltet|obsolet[oa]|deprecad[oa]|非推奨|廃止|已废弃",
    "proposed": r"not yet \w+|not \w+ yet|not decided|to be (?:accept|approv|adopt|decid|discuss|review|determin)ed|"
    r"(?:awaiting|waiting for|ready for|needs) (?:\w+ )?(?:approval|review|decision|feedback|sign-?off)|"
    r"proposal|(?:under|in)(?: \w+)? (?:discussion|review|consideration)|proposée?|"
    r"vorgeschlagen|propuest[oa]|propost[oa]|voorgesteld|en discussion|提案中?|提议",
    "draft": r"wip|work in progress|brouillon|entwurf|borrador|rascunho|草案",
    "accepted": r"in (?:effect|force)|acceptée?|validée?|adoptée?|akzeptiert|angenommen|beschlossen|aceptad[oa]|"
    r"aprobad[oa]|aceit[oa]|aprovad[oa]|accettat[oa]|geaccepteerd|принято?|承認済?み?|採用|已接受|已采纳",
}
_AS_WRITTEN = (*RETIRED, *UNDECIDED, *AGREED)
_STATUS = lazy.regex(
    rf"\b(?:{'|'.join(f'({spelling})' for spelling in _SPELLINGS.values())}|{'|'.join(_AS_WRITTEN)})\b"
)
_UNUSED_FIELD = lazy.regex(rf"(?i)(?:{REPLACED}|deprecated)(?: by)?[: ]+(?:(?:{NO_ONE})\b|[-\u2013\u2014]+$)")
_NEW_BLOCK = lazy.regex(r"[-*+] |[#|]|\d+[.)] |\[[ xX]\]|[*_:]*\w[\w-]*(?: [\w-]+)?[*_]*:(?:[\s*_]|$)")
_UNFINISHED = lazy.regex(
    r"(?i)(?:[,(]|\b(?:by|par|durch|por|and|but|or|the|an|of|in|on|to|is|was|be|been|has|not|never|which|that|"
    rf"{IN_PART}|super[sc]edes|replaces|amends)[*_]*)$"
)
_MID_SENTENCE = lazy.regex(r"[a-zß-ÿ(\[]|ADR\W?\d|\d[\d./-]+,? by\b")
_APPENDED = ("superseded", "deprecated", "rejected", "withdrawn", "obsolete", "abandoned", "retired", "reverted")
_MONTHS = (
    *("jan|ene", "feb|fév|fev", "mar|mär", "apr|avr|abr", "may|mai", "jun|juin"),
    *("jul|juil", "aug|aoû|ago", "sep|set", "oct|okt|out", "nov", "dec|dez|déc|dic"),
)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_DATES = tuple(
    lazy.regex(rf"(?<!\d){shape}(?!\d)", re.I)
    for shape in (
        rf"{_YEAR} ?[-/.年\u2011\u2013] ?(?P<month>\d\d?|[a-z]{{3}}) ?[-/.月\u2011\u2013] ?(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY}[ -](?:of |de )?(?P<month>[^\W\d]{{3,}})[.,]?[ -](?:de )?{_YEAR}",
        rf"(?P<month>[^\W\d]{{3,}})\.? {_DAY},? {_YEAR}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    )
)


def unwrapped(text: str) -> str:
    """Joins the lines of a sentence that was wrapped. A line that starts a statement of its own stays apart."""
    lines: list[list[str]] = []
    for line in text.split("\n"):
        rest = line.lstrip("> \t")
        if lines and _continues(" ".join(lines[-1][-40:])[-400:], rest):
            lines[-1].append(rest)
        else:
            lines.append([line])
    return "\n".join(map(" ".join, lines))


def _continues(before: str, line: str) -> bool:
    if not line or not before.strip("> ") or before.startswith(("#", "|")) or _NEW_BLOCK.match(line):
        return False
    if before.count("[") > before.count("]") or _UNFINISHED.search(before[-40:]):
        return True
    if before.endswith((".", ":", "*", "_")) or not _MID_SENTENCE.match(line):
        return False
    # Tools append a later status below the first, in any letter case.
    last_word = re.sub(r"^.*?:|[\W\d_]+$", "", before.lower()).strip("-*_> ")
    return not (_STATUS.fullmatch(last_word) and _STATUS.match(line))


def known_status(text: str) -> str | None:
    found = _STATUS.search(text.lower())
    return found and (list(_SPELLINGS)[found.lastindex - 1] if found.lastindex else found[0])


def status_in(text: str) -> str | None:
    """Returns the status in lower case, and in English if its word is known."""
    text = re.sub(r"~~.*?~~|<(s|del|strike)>.*?</\1>", "", text[:2000])
    # A form lists every status, and ticks one.
    text = "\n".join(re.findall(r"\[[xX]\](.*)", text)) or text
    lines = [line for each in text.split("\n") if (line := plain(each).replace("_", " ").lstrip("-*> "))]
    lines = [_after_arrows(line) for line in lines if not _UNUSED_FIELD.match(line)]
    if lines[1:] and lines[-1].endswith(":"):
        lines.pop()  # The last field was left empty.
    statuses = [status for line in lines if (status := known_status(line[:120]))]
    # Tools append the later status below the first.
    later = [status for line in lines[1:] if (status := known_status(re.sub(r"^[\W\d]+", "", line)[:11])) in _APPENDED]
    if statuses:
        is_replaced = statuses[0] in AGREED and re.search(
            rf"(?i)[,.;(/\u2013\u2014-] ?(?:but |and )?(?:now |later |then )?(?:{REPLACED}) by", lines[0]
        )
        return "superseded" if is_replaced else [statuses[0], *later][-1]
    words = re.findall(r"[^\W\d]+", lines[0].lower()) if lines else []
    return " ".join(words) if 0 < len(words) <= 3 else None


def _after_arrows(line: str) -> str:
    """Returns the last step of "proposed -> accepted"."""
    steps = [step.strip() for step in re.split(r"[-=]+>|→", line)]
    return next((step for step in reversed(steps) if _STATUS.match(step.lower())), line)


def date_in(text: str, *, day_first: bool = True) -> str | None:
    """Returns the first date as YYYY-MM-DD. `day_first` applies only to one that can be read both ways."""
    for found in sorted(filter(None, (shape.search(text[:300]) for shape in _DATES)), key=re.Match.start):
        day, name = int(found["day"]), found["month"].lower()
        named = (number for number, starts in enumerate(_MONTHS, 1) if re.match(starts, name))
        month = int(name) if name.isdecimal() else next(named, 0)
        if found.re.pattern == _DATES[1].pattern and (month > 12 or (day <= 12 and not day_first)):
            day, month = month, day
        with suppress(ValueError):
            return datetime.date(int(found["year"]), month, day).isoformat()
    return None
