"""Picks the words that explain a turn: the real ask, and the agent's account."""

import re
from typing import Literal

from ctx_ls.base import lazy
from ctx_ls.base.text import one_line

_MAX_REASON = 400
_MAX_PLAN_SUMMARY = 600
_WORD = lazy.regex("[^\\W_\u3040-\u9fff]+(?:'[a-z]+)?|[\u3040-\u9fff]{1,2}")
_YES = lazy.regex(
    r"\W*(?:y|ye[sp]|yeah|yea|yup|sure|agreed?|go ahead|go for it|oui|ja|s[ií]|да|好的?|可以|はい)\b", re.I
)
_ASSENT = lazy.regex(r"\W*(?:ok(?:ay)?|sounds good|lgtm|great|perfect|cool|alright|(?:let'?s )?go with)\b", re.I)
_NEW_TASK = lazy.regex(r"\b(?:now|also|next|then|add|write|create|fix|make|update|remove|delete|rename)\b", re.I)
_CHORE = lazy.regex(r"\b(?:tests?|commit|push)\b", re.I)
_POINTER = lazy.regex(r"\b(?:it|this|that|these|those|them|same|above|both|again|option|\d)\b", re.I)
# Words that ask for nothing in particular.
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
_OPENER = lazy.regex(
    r"(?:(?:all )?(?:done|set)|perfect|great|excellent|good|ok(?:ay)?|success|all (?:good|green|clean)|"
    r"certainly|sure|of course|"
    r"(?:you're|you are) (?:absolutely )?right|good (?:catch|point|call|idea)|"
    r"(?:all|both|everything|the|\d+|lint\w*|tests?|build|ci|format\w*)\b[^.!:\n]{0,70}?"
    r"\b(?:pass(?:es|ed|ing)?|clean(?:ly)?|green|succeed(?:s|ed)?|compiles?)\b[^.!:\n]{0,50}|"
    r"(?:here['\u2019]s|here is|here are|to summari[sz]e|let me)\b[^.!:\n]{0,70}|"
    r"(?:summary|changes)(?: of (?:the )?changes)?(?: made)?)(?:[.!:]+(?:\s+|$)|\s*\n|$)",
    re.I,
)
# Sentences and headings that only announce, wherever they stand.
_FILLER = lazy.regex(
    r"(?:^|(?<=[.!:] ))(?:(?:here['\u2019]s|here is|here are|let me provide) (?:a |an |the )?(?:quick |brief )?"
    r"(?:summary|what|overview|changes)\b[^.!:\n]{0,60}|"
    r"(?:the )?(?:summary|changes)(?: of (?:the )?changes)?(?: made)?|"
    r"(?:all (?:\d+ )?tasks|(?:the )?implementation)(?: is| are)? complete|files (?:created|changed|modified)|"
    r"status update|test results|(?:all )?(?:\d+ )?tests(?: and lint)? pass(?:ing)?)(?:[.!:;]+[ \t]*\n?|$)|"
    r"(?:^|(?<=[.!] ))(?:want me to|would you like|shall I|should I|let me know)\b.*",
    re.I | re.M,
)

# Programs that drive an agent, such as Conductor, put these before what was typed.
_PREAMBLE = lazy.regex(r"\s*<(system[-_]instructions?)>(.*?)</\1>", re.S)


def without_preamble(prompt: str) -> str:
    """If nothing was typed, the last instruction is the request: to read an attached plan, say."""
    last = None
    while block := _PREAMBLE.match(prompt, last.end() if last else 0):
        last = block
    return prompt[last.end() :].strip() or last[2].strip() if last else prompt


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


def plan_summary(plan: str) -> str:
    """A plan's title and the section that says why."""
    title, *sections = re.split(r"(?m)^#{1,3} +", f"\n{plan.strip()}")
    if sections and not title.strip():
        title = sections.pop(0)
    heading, _, opening = title.strip().partition("\n")
    why = re.compile(r"(?:context|problem|background|motivation|goal|overview|summary|why)", re.I)
    context = next((section.partition("\n")[2] for section in sections if why.match(section)), opening)
    heading = re.sub(r"(?i)^(?:implementation )?plan\s*[:\u2013\u2014-]\s*", "", heading).rstrip(". ")
    return _shortened(". ".join(filter(None, [heading, _prose(context)])), _MAX_PLAN_SUMMARY)


def reason_from(closing_message: str) -> str:
    """The agent's closing message, shortened, without openers such as "All tests pass"."""
    text = _prose(closing_message)[: 2 * _MAX_REASON]
    text = _FILLER.sub("", text).strip() or text
    while (opener := _OPENER.match(text)) and opener.end() and text[opener.end() :].strip():
        text = text[opener.end() :].lstrip()
    return _shortened(text, _MAX_REASON)


def _prose(markdown: str) -> str:
    """Without code blocks, tables and ornaments; each list item or heading ends like a clause."""
    text = re.sub(r"(?ms)^\s*```.*?(?:^\s*```|\Z)", "", markdown[:8000]) if "```" in markdown else markdown[:8000]
    text = re.sub(
        r"(?m)^\s*(?:\|.*|[-=*_\u2500]{3,}\s*|`?\u2605.*|`\u2500+`)$|\*\*|[\u2705\u2713\u2714\U0001f389]",
        "",
        text,
    )
    text = re.sub(r"(?m)^#+ +(.*?)[:.]?\s*$", r"\1:", text)
    text = re.sub(
        r"(?m)^\s*(?:[-*\u2022]|\d+\.) +(.*?)([.:;!?]?)[ \t]*$", lambda item: item[1] + (item[2] or ";"), text
    )
    return re.sub(r"\n\s*", "\n", text).strip()


def _shortened(text: str, limit: int) -> str:
    line = one_line(text, limit).rstrip(";:")
    end = max(line.rfind(". "), line.rfind("; "))
    return f"{line[:end]}." if line.endswith("…") and end > limit // 2 else line
