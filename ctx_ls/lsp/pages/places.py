"""Lists the lines that a record stands for today, each with a link and a glimpse of its code."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ctx_ls.base import markdown
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line, read_text
from ctx_ls.lsp.pages.styles import PageStyle, ShownLines
from ctx_ls.queries.records import Place, Whereabouts
from ctx_ls.syntax.notebooks import as_written, is_sketch, notebook_in, read_notebook


def shown_lines(path: str, text: str, lines: range) -> ShownLines:
    """Numbers lines of a file's text, which count from 0, as an editor shows them."""
    notebook = read_notebook(text) if is_sketch(text) else notebook_in(path, text)
    if not (notebook and notebook.cells):
        return ShownLines(path, lines.start + 1, lines.stop)
    cell = notebook.cell_at((lines.start, 0))
    first = notebook.in_cell(cell, (lines.start, 0))[0]
    return ShownLines(path, first + 1, max(first + 1, min(first + len(lines), len(cell.lines))), (cell.cell or 0) + 1)


def code_today(whereabouts: Whereabouts, style: PageStyle, most: int) -> Iterator[str]:
    """Yields a list of `most` places at most, and says what it leaves out."""
    files = [_places_in(path, [*places], style) for path, places in groupby(whereabouts.places, lambda each: each.path)]
    # Each file's largest place comes before any file's second, so that a changelog cannot crowd out the code.
    ranked = [(rank, -each[0], each) for places in files for rank, each in enumerate(sorted(places, reverse=True))]
    shown = {each for *_, each in sorted(ranked)[:most]}
    rows = [f"- {each[1]}" for places in files for each in places if each in shown]
    if rest := sum(map(len, files)) - len(rows):
        rows.append(f"- and {count(rest, 'more place')}")
    yield "\n".join(rows) or "No line of today's files is traced to it."
    if not whereabouts.is_complete:
        yield "There may be more: not all of the files, or of their history, could be read."


def _places_in(path: str, places: Sequence[Place], style: PageStyle) -> list[tuple[int, str]]:
    """Returns the size and the text of each place. Those that only blank lines part are one."""
    try:
        text = read_text(style.project.layout.inside(path), path)
    except CtxError:
        return []  # The file has gone since it was searched.
    lines, spans = as_written(path, text), list[list[int]]()
    for place in places:
        if written := [line for line in range(place.start - 1, min(place.end, len(lines))) if lines[line].strip()]:
            if spans and not any(map(str.strip, lines[spans[-1][1] + 1 : written[0]])):
                spans[-1][1] = written[-1]
            else:
                spans.append([written[0], written[-1]])
    is_secret = style.project.consent.policy().is_sensitive(path)
    found = []
    for first, last in spans:
        link = style.lines_link(shown_lines(path, text, range(first, last + 1)))
        found.append((last + 1 - first, link if is_secret else f"{link} {markdown.code(one_line(lines[first], 60))}"))
    return found
