"""Finds the terms that a project's manual defines, in a glossary or where it explains its concepts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctx_ls.knowledge.markup import read_markup
from ctx_ls.knowledge.scan.kinds import suffix_of
from ctx_ls.knowledge.scan.prose import first_sentence

_GLOSSARY = r"glossary|terminology|vocabulary|key terms"
_CONCEPTS = r"(?:(?:key|core|basic|main|domain)[-_ ])?concepts"
_TITLE = rf"(?i)[\W\d_]*(?:(?:\w+[-_ ])?(?P<glossary>{_GLOSSARY})(?: of terms)?|{_CONCEPTS})\W*"
_HEADING = re.compile(r"(?m)^(#+) +(.*)\n")
_LISTED = re.compile(r"(?m)^(?:[-*] +)?\*\*([^*\n]{2,50}?)(?::\*\*|\*\* ?(?::|[\u2013\u2014-] )) *(\S.*(?:\n +\w.*)*)")
_UNDER_HEADING = re.compile(r"(?m)^#+ (.{2,50})\n+([^#\n].*(?:\n.+)*)")
_INDENTED = re.compile(r"(?m)^(?P<gap> *)(\w[^\n:]{1,49})\n(?:(?P=gap)[ \t]+|: +)(\S.*(?:\n(?P=gap) +.+)*)")
_TABLE = re.compile(
    r"(?im)^\|[ *]*(?:term|concept|word)[ *]*\|[ *]*(?:definition|meaning|description)[ *]*\|.*\n.*\n((?:\|.*\n)+)"
)
_ROW = re.compile(r"(?m)^\|([^|\n]+)\|([^|\n]+)")
_SENTENCE = re.compile(
    r"(?m)^(?:[-*] +)?((?:An? |The )?\*\*([^*\n]{2,50})\*\* (?:is (?:an?|the|one)|represents|means) .*(?:\n[^-*\n].*)*)"
)
_NO_TERM = re.compile(
    r"(?i)^(?:note|tip|warning|important|example|see|why|how|what|when|overview|introduction)\b|[?:/]"
)


class Meaning(NamedTuple):
    term: str
    definition: str
    evidence: str


def meanings_in(path: str, source: str) -> Iterator[Meaning]:
    stem = path.rpartition("/")[2].partition(".")[0]
    if not re.search(rf"(?i){_GLOSSARY}|concepts", f"{stem} {source}"):
        return
    for is_glossary, text in _sections(stem, read_markup(suffix_of(path), source)[1]):
        for written, explanation in _entries(text, is_glossary=is_glossary):
            term = re.sub(r" \(.*\)$", "", written.strip("`* ")).strip("`* ")
            sentence = first_sentence(explanation)
            if sentence and 0 < len(term.split()) <= 4 and not _NO_TERM.search(term):
                start = max(source.find(explanation.strip().partition("\n")[0][:60]), 0)
                yield Meaning(term, sentence, f"{path}:{len(source[: start + 1].splitlines())}")


def _sections(stem: str, text: str) -> Iterator[tuple[bool, str]]:
    """Yields each part that defines terms, and whether it is called a glossary."""
    if title := re.fullmatch(_TITLE, stem):
        yield bool(title["glossary"]), re.sub(r"\A\s*# .*\n", "", text)
        return
    for heading in _HEADING.finditer(text):
        if title := re.fullmatch(_TITLE, heading[2][:60]):
            end = re.compile(rf"(?m)^#{{1,{len(heading[1])}}} ").search(text, heading.end())
            yield bool(title["glossary"]), text[heading.end() : end.start() if end else None]


def _entries(text: str, *, is_glossary: bool) -> Iterator[tuple[str, str]]:
    yield from ((term, sentence) for sentence, term in _SENTENCE.findall(text))
    yield from (row for table in _TABLE.findall(text) for row in _ROW.findall(table))
    # Under "Concepts", a list in bold is as often one of features or of steps.
    if is_glossary:
        yield from _LISTED.findall(text)
        yield from (entry[1:] for entry in _INDENTED.findall(text))
    for heading, paragraph in _UNDER_HEADING.findall(text):
        if sentence := _defining_sentence(heading.strip("`* "), paragraph, is_glossary=is_glossary):
            yield heading, sentence


def _defining_sentence(term: str, paragraph: str, *, is_glossary: bool) -> str:
    """An entry with a heading of its own may open with background, and define its term only later."""
    subject = rf"""(?i)(?:an? |the |to )?["*_`]*{re.escape(term.removesuffix("s"))}s?["*_`]* """
    verb = r"(?:is (?:an?|the|one)|are|represents?|means|refers to) "
    sentences = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+", paragraph)
    if found := next((each for each in sentences if re.match(subject + verb, " ".join(each.split()))), None):
        return found
    return sentences[0] if is_glossary and re.match(r"(?:An?|The|One) ", paragraph) else ""
