"""A record's status and date, from the many ways in which people write them."""

import datetime
import re
from contextlib import suppress

from ctx_ls import lazy
from ctx_ls.knowledge.decisions.markup import plain

RETIRED = ("superseded", "deprecated", "rejected", "withdrawn", "obsolete", "abandoned", "retired", "reverted")
UNDECIDED = ("proposed", "draft", "on hold", "deferred", "pending", "open", "postponed", "review", "tbd")
REPLACED = r"super[sc]eded|replaced|remplacée?|ersetzt|abgelöst|reemplazad[oa]|sustituid[oa]|substituíd[oa]"

# The earliest in the text wins. English words of their own, such as "implemented", are kept as they are.
_SPELLINGS = {
    "partly superseded": rf"(?:part(?:ial)?ly|in part|teilweise|partiellement) (?:{REPLACED})|(?:{REPLACED}) in part",
    "rejected": r"not accepted|declined|rejetée?|refusée?|abgelehnt|verworfen|rechazad[oa]|rejeitad[oa]|却下|已拒绝",
    "superseded": rf"{REPLACED}|已取代",
    "deprecated": r"obsolète|dépréciée?|veraltet|obsolet[oa]|deprecad[oa]|非推奨|廃止|已废弃",
    "proposed": r"not yet \w+|proposal|(?:under|in)(?: \w+)? (?:discussion|review|consideration)|proposée?|"
    r"vorgeschlagen|propuest[oa]|propost[oa]|voorgesteld|en discussion|提案中?|提议",
    "draft": r"wip|work in progress|brouillon|entwurf|borrador|rascunho|草案",
    "accepted": r"in (?:effect|force)|acceptée?|validée?|adoptée?|akzeptiert|angenommen|beschlossen|aceptad[oa]|"
    r"aprobad[oa]|aceit[oa]|aprovad[oa]|accettat[oa]|geaccepteerd|принято?|承認済?み?|採用|已接受|已采纳",
}
_AS_WRITTEN = (*RETIRED, *UNDECIDED, "accepted", "approved", "adopted", "partially implemented", "implemented")
_STATUS = lazy.regex(
    rf"\b(?:{'|'.join(f'({spelling})' for spelling in _SPELLINGS.values())}|{'|'.join(_AS_WRITTEN)})\b"
)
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


def known_status(text: str) -> str | None:
    found = _STATUS.search(text.lower())
    return found and (list(_SPELLINGS)[found.lastindex - 1] if found.lastindex else found[0])


def status_in(text: str) -> str | None:
    """In lower case, and in English where its word is known."""
    text = re.sub(r"~~.*?~~|<(s|del|strike)>.*?</\1>", "", text[:2000])
    # A form lists every status, and ticks one.
    text = "\n".join(re.findall(r"\[[xX]\](.*)", text)) or text
    lines = [line for each in text.split("\n") if (line := plain(each).replace("_", " ").lstrip("-*> "))]
    statuses = [status for line in lines if (status := known_status(line[:120]))]
    # Tools append the later status below the first.
    later = [status for line in lines[1:] if (status := known_status(re.sub(r"^[\W\d]+", "", line)[:11])) in RETIRED]
    if statuses:
        is_replaced = statuses[0] == "accepted" and re.search(
            rf"(?i)[,.;(] ?(?:now |later )?(?:{REPLACED}) by", lines[0]
        )
        return "superseded" if is_replaced else [statuses[0], *later][-1]
    words = re.findall(r"[^\W\d]+", lines[0].lower()) if lines else []
    return " ".join(words) if 0 < len(words) <= 3 else None


def date_in(text: str, *, day_first: bool = True) -> str | None:
    """As YYYY-MM-DD. `day_first` decides only what can be read both ways."""
    for found in sorted(filter(None, (shape.search(text[:300]) for shape in _DATES)), key=re.Match.start):
        day, name = int(found["day"]), found["month"].lower()
        named = (number for number, starts in enumerate(_MONTHS, 1) if re.match(starts, name))
        month = int(name) if name.isdecimal() else next(named, 0)
        if found.re.pattern == _DATES[1].pattern and (month > 12 or (day <= 12 and not day_first)):
            day, month = month, day
        with suppress(ValueError):
            return datetime.date(int(found["year"]), month, day).isoformat()
    return None
