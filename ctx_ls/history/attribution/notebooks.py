"""Reads the cells' source out of a Jupyter notebook, because each program spells the same cells in different JSON."""

import json
from contextlib import suppress
from typing import NamedTuple

from ctx_ls.base import lazy
from ctx_ls.base.text import differences, split_lines, without_surrogates

# A string may lack its end, so that the search never starts again inside it.
_STRING = lazy.regex(r'("[^"\\]*(?:\\.[^"\\]*)*"?)(\s*:)?')


class Cells(NamedTuple):
    text: str
    file_lines: list[int]
    """For each line of `text`, the line of the file that holds it."""


def cells_in(notebook: str) -> Cells:
    """`notebook` may be only a part of the JSON, such as one side of a patch."""
    lines, file_lines, is_source = [], [], True
    for number, line in enumerate(split_lines(notebook)):
        for string, colon in _STRING.findall(line) if is_source or '"source"' in line else ():
            if colon:
                is_source = string == '"source"'
            elif is_source:
                with suppress(ValueError):
                    source = split_lines(without_surrogates(json.loads(string, strict=False)))
                    lines += source
                    file_lines += [number] * len(source)
    return Cells("".join(f"{line}\n" for line in lines), file_lines)


def respelt_lines(old: str, new: str) -> list[str]:
    """Returns the lines of `new` that hold only unchanged source, in JSON that `old` did not have."""
    cells, lines, known = cells_in(new), split_lines(new), set(split_lines(old))
    changes = differences(split_lines(cells_in(old).text), split_lines(cells.text))
    changed = {cells.file_lines[number] for _, now in changes for number in now}
    return [lines[number] for number in {*cells.file_lines} - changed if lines[number] not in known]
