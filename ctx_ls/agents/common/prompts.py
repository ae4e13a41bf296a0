"""Works out what the person really typed in a prompt, and whether it makes sense on its own."""

import re
from typing import Literal

from ctx_ls.base import lazy

_WORD = lazy.regex("[^\\W_\u3040-\u9fff]+(?:'[a-z]+)?|[\u3040-\u9fff]{1,2}")
_YES = lazy.regex(
    r"\W*(?:y|ye[sp]|yeah|yea|yup|sure|agreed?|go ahead|go for it|oui|ja|s[ií]|да|好的?|可以|はい)\b", re.I
)
_ASSENT = lazy.regex(r"\W*(?:ok(?:ay)?|sounds good|lgtm|great|perfect|cool|alright|(?:let'?s )?go with)\b", re.I)
_NEW_TASK = lazy.regex(r"\b(?:now|also|next|then|add|write|create|fix|make|update|remove|delete|rename)\b", re.I)
_CHORE = lazy.regex(r"\b(?:tests?|commit|push)\b", re.I)
_POINTER = lazy.regex(r"\b(?:it|this|that|these|those|them|same|above|both|again|option|\d)\b", re.I)
# These words ask for nothing in particular.
_EMPTY_WORDS = frozenset(
    """a an the and or but so then now also too just only all both each every any some more other others rest
    i we you me us my our your it its it's this that that's these those them they there here one ones
    let let's lets i'd i'll can could would should will shall may do does did don't doing done go going ahead
    be is are was were have has had to of for with in on at as by from up about not no yes yeah yea yep yup y
    ok okay sure please pls thanks thank good great fine cool perfect right alright agree agreed sounds looks lgtm
    like think want need try again retry continue proceed keep carry start begin finish next same above well
    first second third last option options approach plan step steps item items point points suggestion suggestions
    suggested recommended proposed said way thing things stuff issue issues problem problems change changes
    make add fix apply implement address update use take get write handle test tests commit push b c d
    sorry hmm oui ja si sí да 好 好的 可以 继续 はい""".split()  # noqa: SIM905
)
# Programs that drive an agent, such as Conductor, put these before what was typed.
_PREAMBLE = lazy.regex(r"\s*<(system[-_]instructions?)>(.*?)</\1>", re.S)
_DRIVERS_NOTICE = lazy.regex(r"\s*(?:You are working inside |The user has (?:attached|added) |To do immediately|\Z)")
_DIFF_COMMENT = lazy.regex(r'^User comment: "(.*?)(?:"\s+Comment metadata:|"?\Z)', re.M | re.S)
_ABOUT_A_FAULT = lazy.regex(
    r"(?i:error|exception|\b(?:traceback|panic\w*|crash\w*|fail\w*|bugs?|broken?|hangs?|hanging|deadlock\w*|leak\w*|"
    r"regress\w*|segfault\w*|times? out|timing out|is back)\b)|\bE[A-Z]{4,}\b"
)


def without_preamble(prompt: str) -> str:
    """Strips the preamble, except the comments on a diff that it passes on.

    If nothing else is left, the last block is the request, unless it is one of the program's notices.
    """
    blocks, start = [], 0
    while block := _PREAMBLE.match(prompt, start):
        blocks.append(block[2])
        start = block.end()
    if not blocks:
        return prompt
    parts = [prompt[start:], *(comment for block in blocks for comment in _DIFF_COMMENT.findall(block.strip()))]
    typed = "\n\n".join(filter(None, map(str.strip, parts)))
    return typed or ("" if _DRIVERS_NOTICE.match(blocks[-1]) else blocks[-1].strip())


def content_words(text: str) -> set[str]:
    words = _WORD.findall(text.lower().replace("\u2019", "'"))
    return {word for word in words if word not in _EMPTY_WORDS and not (word.isdigit() and len(word) == 1)}


def dependence(prompt: str) -> Literal["answer", "sequel"] | None:
    """An answer ("yes, do it") means nothing alone. A sequel ("add tests") asks for more of the work just done."""
    if len(prompt) > 200 or prompt.startswith("/"):
        return None
    words, is_task = len(content_words(prompt)), bool(_NEW_TASK.search(prompt))
    if not words:
        return "sequel" if _CHORE.search(prompt) and not _YES.match(prompt) else "answer"
    if words <= 2 and (_YES.match(prompt) or (_ASSENT.match(prompt) and not is_task)):
        return "answer"
    return "sequel" if words == 1 and _POINTER.search(prompt) else None


def is_about_a_fault(text: str) -> bool:
    return bool(_ABOUT_A_FAULT.search(text[:10_000] + text[-10_000:]))
