"""Shortens an approved plan to a request or a step, and an agent's messages to a reason or a remark."""

import re
from functools import lru_cache

from ctx_ls.base import lazy
from ctx_ls.base.text import one_line
from ctx_ls.history.wording import words_of

_MAX_REASON = 400
_MAX_PLAN_SUMMARY = 600
_DECORATION = r"(?m)^\s*(?:\|.*|[-=*_\u2500]{3,}\s*|`?\u2605.*|`\u2500+`)$|\*\*|[\u2705\u2713\u2714\U0001f389]"
_CODE_BLOCK = r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)"
_NOT_A_STEP = lazy.regex(r"#+ (?:verif|validat|test plan|(?:\w+ )?files\b|references|out of scope)", re.I)
_LIST_ITEM = r"(?m)^\s*(?:[-*\u2022]|\d+\.) +(.*?)([.:;!?]?)[ \t]*$"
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
# These sentences and headings carry no information, wherever they stand.
_FILLER = lazy.regex(
    r"(?:^|(?<=[.!:] ))(?:(?:here['\u2019]s|here is|here are|let me provide) (?:a |an |the )?(?:quick |brief )?"
    r"(?:summary|what|overview|changes)\b[^.!:\n]{0,60}|"
    r"(?:the )?(?:summary|changes)(?: of (?:the )?changes)?(?: made)?|"
    r"(?:all (?:\d+ )?tasks|(?:the )?implementation)(?: is| are)? complete|files (?:created|changed|modified)|"
    r"status update|test results|(?:all )?(?:\d+ )?tests(?: and lint)? pass(?:ing)?)(?:[.!:;]+[ \t]*\n?|$)|"
    r"(?:^|(?<=[.!] ))(?:want me to|would you like|shall I|should I|let me know)\b.*",
    re.I | re.M,
)


def plan_summary(plan: str) -> str:
    """Returns a plan's title and the section that says why."""
    title, *sections = re.split(r"(?m)^#{1,3} +", f"\n{plan.strip()}")
    if sections and not title.strip():
        title = sections.pop(0)
    heading, _, opening = title.strip().partition("\n")
    why = re.compile(r"(?:context|problem|background|motivation|goal|overview|summary|why)", re.I)
    context = next((section.partition("\n")[2] for section in sections if why.match(section)), opening)
    heading = re.sub(r"(?i)^(?:implementation )?plan\s*[:\u2013\u2014-]\s*", "", heading).rstrip(". ")
    return _shortened(". ".join(filter(None, [heading, _prose(context)])), _MAX_PLAN_SUMMARY)


def reason_from(closing_message: str) -> str:
    """Shortens an agent's closing message, and drops openers such as "All tests pass" from it."""
    text = _prose(closing_message)[: 2 * _MAX_REASON]
    text = _FILLER.sub("", text).strip() or text
    while (opener := _OPENER.match(text)) and opener.end() and text[opener.end() :].strip():
        text = text[opener.end() :].lstrip()
    return _shortened(text, _MAX_REASON)


def remark_from(message: str) -> str:
    return _shortened(_prose(message), _MAX_REASON)


def without_code(markdown: str) -> str:
    return re.sub(_CODE_BLOCK, "", markdown) if "```" in markdown else markdown


def plan_step(plan: str, path: str, written: str) -> str:
    """Returns the part of a plan that names a file and is most like what was written to it, or nothing."""
    name, words = path.rpartition("/")[2], words_of(written[:20_000])
    steps = [step for step in _plan_steps(plan) if name in step]
    best = max(steps, key=lambda step: len(words & words_of(step)) / (len(step) + 400), default="")
    # A step may be a long list, so its heading is followed by the items that fit best.
    heading, *items = best.strip().split("\n")
    items = [item for item in items if not re.match(r"\W*files?\W", item, re.I)]
    fitting = sorted(items, key=lambda item: -len(words & words_of(item)))[:3]
    return "\n".join([heading, *(item for item in items if item in fitting)])


@lru_cache(2)
def _plan_steps(plan: str) -> list[str]:
    """Splits a plan at its headings and numbered items. Lists of files and of tests to run are not steps."""
    sections = re.split(r"(?m)^(?=#{1,6} )", without_code(plan[:100_000]))
    kept = (each for each in sections if not _NOT_A_STEP.match(each))
    return [step for each in kept for step in re.split(r"(?m)^(?=\d+\. )", each)]


def _prose(markdown: str) -> str:
    """Removes code blocks, tables and decoration, and ends each list item or heading with punctuation."""
    text = re.sub(_DECORATION, "", without_code(markdown[:8000]))
    text = re.sub(r"(?m)^#+ +(.*?)[:.]?\s*$", r"\1:", text)
    text = re.sub(_LIST_ITEM, lambda item: item[1] + (item[2] or ";"), text)
    return re.sub(r"\n\s*", "\n", text).strip()


def _shortened(text: str, limit: int) -> str:
    line = one_line(text, limit).rstrip(";:")
    end = max(line.rfind(". "), line.rfind("; "))
    return f"{line[:end]}." if line.endswith("…") and end > limit // 2 else line
