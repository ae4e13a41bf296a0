"""Fits text and JSON answers into a budget of tokens, and counts what is left out."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctx_ls.base.text import encode

_PIECE = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,3}|[!-/:-@\[-`{-~]{1,2}|[ \t]{2,16}| (?=\d)|[\x00-\x1f]")
# Each word is a letter, then the letters that usually follow it. Tokenizers tend to cut between other pairs.
_USUAL_PAIRS = """abcdgilmnprstuvwy baeloruy caehklortu dadeilors eacdefglmnpqrstvwxy faeilmoru geinors haeiotu
iabcdefglmnoprstvz jes kes ladefilostuy madeimoptu nacdefgiklostuv obcdfgiklmnoprstuvw paeloprstuy qu racdegiklmnorstuy
sacehikopstu tacehiloprstuy uabegilmnprst vaei waehinor xipt ypt ze"""
_ODD_PAIR = re.compile("|".join(f"{each[0]}(?![{each[1:]}])(?=[a-z])" for each in _USUAL_PAIRS.split()))
_WORD_BOUNDARY = re.compile(r"[a-z][A-Z]|\d[A-Za-z]")
_OMISSION = "- and {:,} more{}"


def tokens_in(text: str) -> int:
    """Returns a high estimate. Real tokenizers need a download, and each model has its own."""
    beyond_ascii = len(encode(text)) - len(text)
    pieces = len(_PIECE.findall(text)) + len(_ODD_PAIR.findall(text)) + 0.7 * len(_WORD_BOUNDARY.findall(text))
    return math.ceil(max(pieces + 1.5 * beyond_ascii, len(text) / 3.8))


class Item(NamedTuple):
    text: str
    key: str | None = None
    """An item with a key is sent once in a conversation, and again only if its `state` changes."""
    state: str = ""


@dataclass
class Section:
    title: str
    items: Sequence[Item] = ()
    more: str = ""
    """A hint on where to find the items that were left out."""
    unlisted: int = 0
    """The number of further items that the caller left out."""


def compose(sections: Sequence[Section], tokens: int, max_bytes: int) -> tuple[str, list[Item]]:
    """Returns the text and the items in it. Sections take turns, so that a long one cannot crowd out the others."""
    chosen: dict[int, list[Item]] = {}
    waiting = [number for number, section in enumerate(sections) if section.items]
    while waiting:
        for number in list(waiting):
            section, taken = sections[number], chosen.get(number, [])
            cost = f"{section.items[len(taken)].text}\n"
            if not taken:
                cost += f"{section.title}\n{_OMISSION.format(9999, f'; {section.more}')}\n\n"
            if (needed := tokens_in(cost)) > tokens or (size := len(encode(cost))) > max_bytes:
                waiting.remove(number)
                continue
            tokens, max_bytes = tokens - needed, max_bytes - size
            chosen[number] = [*taken, section.items[len(taken)]]
            if len(chosen[number]) == len(section.items):
                waiting.remove(number)
    parts = []
    for number, notes in sorted(chosen.items()):
        section = sections[number]
        left = len(section.items) - len(notes) + section.unlisted
        omission = _OMISSION.format(left, section.more and f"; {section.more}") if left else ""
        parts.append("\n".join(filter(None, [section.title, *(note.text for note in notes), omission])))
    return "\n\n".join(parts), [note for notes in chosen.values() for note in notes]


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def trimmed_to_fit(answer: dict[str, Any], tokens: int) -> dict[str, Any]:
    """Drops items from the ends of an answer's lists, the largest list first, and counts them in `omitted`."""
    if tokens_in(compact(answer)) <= tokens:
        return answer
    costs = {
        name: [tokens_in(compact(item)) + 1 for item in value[:tokens]]
        for name, value in answer.items()
        if isinstance(value, list)
    }
    totals = {name: sum(each) for name, each in costs.items()}
    lengths = {name: len(answer[name]) for name in costs if answer[name]}
    room = tokens - tokens_in(compact(answer | {name: [] for name in costs} | {"omitted": lengths}))
    while any(totals.values()) and sum(totals.values()) > room:
        name = max(totals, key=totals.__getitem__)
        totals[name] -= costs[name].pop()
    omitted = {name: left for name, kept in costs.items() if (left := len(answer[name]) - len(kept))}
    if room < 0:
        return {"omitted": omitted or "all", "needs_tokens": tokens - room}
    return answer | {name: answer[name][: len(kept)] for name, kept in costs.items()} | {"omitted": omitted}
