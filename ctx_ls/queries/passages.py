"""Cuts a prompt, a reply or a commit's message into passages, each short enough to be a summary."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctx_ls.base import lazy
from ctx_ls.base.text import one_line, split_lines
from ctx_ls.history.wording import process_words, words_of

MAX_SUMMARY = 200
_MAX_PASSAGES = 120
_WRAPPED, _WIDEST_WRAPPED = 50, 100
_ENOUGH = 110
"""In a long paragraph, a passage of this many characters is not lengthened by the next sentence."""
_LIST_MARK = lazy.regex(r"\s*(?:[-*+\u2022]|\d{1,2}[.)]|#{1,6}|>)\s+")
_SENTENCE_END = lazy.regex(r"(?<=[.!?;])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b\d\.)\s+|(?<=[\u3002\uff01\uff1f])")
# These are lines of logs, stack traces, terminals, diffs and code.
_PASTED = lazy.regex(
    r"^\s*(?:\W{0,2}\d{2,4}[-/:]\d\d[-/:]\d\d|\w+=\S|at \S+ ?\(|File \"|Traceback|[$\u276f\u279c|{}<\u2500-\u257f]|"
    r"@@|//|(?:---|===) [A-Z]|\S+\.\w+[:(]\d+|\[?(?:INFO|WARN|WARNING|ERROR|DEBUG|FAIL|FAILED|PASS)\b|npm (?:ERR|warn)|"
    r"[\w.]*(?:Error|Exception): )|[{}]\s*$|\);\s*$|\t\S.*\t"
)
_ADDRESS = lazy.regex(r"https?://\S+|^/[\w:-]+|\[(?:Image|Pasted|REDACTED)[^\]]*\]|(?<!\S)[@~]?[\w.-]*/[\w./-]+\.\w+")
_GIVES_A_REASON = lazy.regex(
    r"\b(?:because|so that|so (?:we|it|the|they|a)|since|otherwise|instead of|rather than|previously|in order to|"
    r"to (?:avoid|prevent|ensure|allow|support|handle|keep|let)|avoids?|prevents?|caused?|causes|would)\b",
    re.I,
)
_ABOUT_THE_PROCESS = lazy.regex(
    r"\b(?:let me|I'll|I will|let's|I need to|I'm going to) (?:\w+ )?(?:check|look|read|see|run|verify|find|search|"
    r"start|examine|explore|commit|mark)\b|"
    r"\b(?:tests?|checks?|lint|build|CI)\b[^.]{0,30}\b(?:pass(?:es|ed|ing)?|green|clean)\b|"
    r"\b(?:committed|pushed)\b|\b(?:now I|I now) (?:have|understand|see)\b|^Merge (?:branch|pull|remote|tag)\b|"
    r"\b(?:address\w*|apply|applied|respond to)\b[^.]{0,30}\b(?:feedback|comments|review|suggestions?|findings)\b",
    re.I,
)
# Such a sentence makes sense only after the one before it.
_LEANS_ON_CONTEXT = lazy.regex(
    r"(?:(?:This|That|It|We|I) also|Also|These|Those|They|Both|Same|Applied|And|But|So|Then)\b"
)
_BARE_COMMAND = lazy.regex(r"/[\w:-]+(?: \S+){0,2}$")
_FIRST_COMMIT = lazy.regex(r"(?:initial|first) (?:commit|import|check-?in|revision|release)\b(?!.{50})", re.I)


class Passage(NamedTuple):
    text: str
    """This is quoted as it stands in the record, but for white space and a cut at the limit."""
    words: frozenset[str]
    quality: float
    """How much it says, whatever the code: 0 for an ordinary statement, down to about -1 for "resume please"."""


@lru_cache(512)
def passages_of(text: str, *, is_wrapped: bool = False) -> list[Passage]:
    """`is_wrapped` is for a commit's body, where a line break does not end a sentence."""
    found: list[Passage] = []
    for paragraph, is_pasted in _paragraphs(text, is_wrapped):
        sentences = [each for each in _SENTENCE_END.split(paragraph) if each]
        for number, sentence in enumerate(sentences[:_MAX_PASSAGES]):
            alone = _passage(sentence, is_pasted)
            if alone.quality > -0.8:
                for following in sentences[number + 1 : number + 4]:
                    joined = f"{sentence}{' ' * (f'{sentence} {following}' in paragraph)}{following}"
                    is_enough = len(paragraph) > MAX_SUMMARY and len(sentence) > _ENOUGH
                    if is_enough or len(joined) > MAX_SUMMARY or _ABOUT_THE_PROCESS.search(following):
                        break
                    sentence = joined
            found.append(_passage(sentence, is_pasted))
    # What a person wants is at the start or the end of a long paste.
    half = _MAX_PASSAGES // 2
    return found if len(found) <= _MAX_PASSAGES else found[:half] + found[-half:]


def unwrapped(body: str) -> str:
    """Joins the lines that were broken to fit a commit's message. Lists, code and short lines keep their breaks."""
    lines: list[str] = []
    is_fenced = was_cut = False
    for line in split_lines(body):
        is_fenced ^= line.lstrip().startswith("```")
        is_prose = bool(line.strip()) and not (is_fenced or line.startswith(("    ", "\t", "```", "|")))
        is_prose = is_prose and not _PASTED.search(line[:400])
        if was_cut and is_prose and not _LIST_MARK.match(line):
            lines[-1] = f"{lines[-1].rstrip()} {line.strip()}"
        else:
            lines.append(line)
        was_cut = is_prose and _WRAPPED < len(line) <= _WIDEST_WRAPPED
    return "\n".join(lines)


def _paragraphs(text: str, is_wrapped: bool) -> Iterator[tuple[str, bool]]:
    """Yields each paragraph or list item as one line, and whether it was pasted rather than written."""
    lines: list[str] = []
    is_fenced = False
    for line in [*split_lines(text), ""]:
        is_fence = line.lstrip().startswith("```")
        is_fenced ^= is_fence
        # A line that goes on with a wrapped sentence is prose, whatever it begins with.
        goes_on = is_wrapped and bool(lines) and len(lines[-1]) > _WRAPPED and lines[-1].rstrip()[-1:] not in ".:!?"
        is_pasted = is_fenced or is_fence or (not goes_on and bool(_PASTED.search(line[:400])))
        mark = _LIST_MARK.match(line)
        if lines and (is_pasted or mark or not line.strip() or not (is_wrapped or line[:1].islower())):
            yield " ".join(" ".join(lines).split()), False
            lines = []
        if is_pasted and not is_fence:
            yield " ".join(line.split()), True
        elif line.strip() and not is_fence:
            lines.append(line[mark.end() :] if mark else line)


def _passage(text: str, is_pasted: bool) -> Passage:
    text = one_line(text, MAX_SUMMARY).rstrip(":; ")
    words = words_of(_ADDRESS.sub(" ", text))
    telling = len(words - process_words())
    quality = (-1.0, -0.45, -0.15, -0.05)[telling] if telling < 4 else 0.0
    quality -= 0.4 * (1 - telling / len(words)) if words else 0.2
    quality -= 0.6 * bool(is_pasted or _BARE_COMMAND.match(text)) + 0.4 * bool(_ABOUT_THE_PROCESS.search(text))
    quality -= bool(_FIRST_COMMIT.match(text)) + 0.25 * bool(_LEANS_ON_CONTEXT.match(text)) + 0.1 * text.endswith("…")
    return Passage(text, words, quality + 0.12 * bool(_GIVES_A_REASON.search(text)))
