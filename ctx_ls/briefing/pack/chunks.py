"""Splits a file into chunks along its definitions, and scores them against a task."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ctx_ls.briefing.pack.query import Hits, TaskQuery, bm25
from ctx_ls.knowledge.scan.terms import terms_in
from ctx_ls.syntax.symbols import Definition

_MAX_CHARS, _MIN_CHARS = 3000, 160
_PREAMBLE_STARTS = ("#", "//", "/*", "*", "@", "[", "export")
_HEADER = re.compile(r"(?:#!.*\n+)?(/\*(?s:(?!\*/).)*\*/[ \t]*\n|(?:(?://|#(?![^\s#])).*\n)+)\n+(?=.)")
_LICENCE = re.compile(r"(?i)copyright (?:\(c\)|©|\d{4})|licen[cs]ed (?:under|to)|SPDX-License")


class Chunk(NamedTuple):
    path: str
    start: int
    end: int
    """Lines count from 1, and both ends are included."""
    name: str
    text: str


def chunks_of(path: str, lines: Sequence[str], symbols: Sequence[Definition]) -> Iterator[Chunk]:
    """A definition that fits stays whole, with its comment. A larger one is cut at its members or blank lines."""
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    names, cuts, whole_until = {}, {0, len(lines)}, 0
    for each in symbols:
        if each.first >= whole_until and each.last < len(lines) and (each.kind != "variable" or each.last > each.first):
            first = each.first
            while first > whole_until and lines[first - 1].lstrip().startswith(_PREAMBLE_STARTS):
                first -= 1
            names[first] = each.name
            cuts |= {first, each.last + 1}
            whole_until = each.last + 1 if offsets[each.last + 1] - offsets[first] <= _MAX_CHARS else each.first + 1
    start, name = 0, ""
    for opening, end in pairwise(sorted(cuts)):
        name = name or names.get(opening, "")
        if offsets[end] - offsets[start] < _MIN_CHARS and end < len(lines):
            continue
        while start < end:
            stop = end
            if offsets[end] - offsets[start] > _MAX_CHARS:
                stop = max(start + 1, bisect_right(offsets, offsets[start] + _MAX_CHARS) - 1)
                stop = next((at for at in range(stop, (start + stop) // 2, -1) if not lines[at - 1].strip()), stop)
            if filled := [at for at in range(start, stop) if lines[at].strip()]:
                yield Chunk(path, filled[0] + 1, filled[-1] + 1, name, "\n".join(lines[filled[0] : filled[-1] + 1]))
            start = stop
        name = ""


def without_licence(chunk: Chunk) -> Chunk:
    """Drops a licence header, which costs many tokens and helps with no task."""
    header = _HEADER.match(chunk.text) if chunk.start == 1 else None
    if not (header and _LICENCE.search(header[1])):
        return chunk
    return chunk._replace(start=1 + header[0].count("\n"), text=chunk.text[header.end() :])


def chunk_scores(
    chunks: Sequence[Chunk], query: TaskQuery, rarity: Mapping[int, float]
) -> tuple[list[float], list[float]]:
    """Returns the scores for the whole task and for its first line. A chunk's name gets extra weight."""
    documents: list[Hits] = []
    for chunk in chunks:
        counts = terms_in(f"{chunk.text} {chunk.name} {chunk.name}")
        documents.append((sum(counts.values()), {term: counts[term] for term in query.terms.intersection(counts)}))
    return bm25(documents, query.whole, rarity), bm25(documents, query.first, rarity)
