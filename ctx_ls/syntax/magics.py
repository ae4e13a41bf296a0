"""Tells a notebook's Python from what only IPython understands: magics, shell commands and requests for help."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ctx_ls.base import lazy
from ctx_ls.syntax.notebooks import Notebook, NotebookPart

_CELL_MAGIC = lazy.regex(r"\s*%%(\w*)(.*)")
_PYTHON_CELL_MAGICS = ("capture", "debug", "ipytest", "prun", "pypy", "python", "python3", "time", "timeit")
# Alone in a cell, a magic or one of IPython's aliases needs no `%`.
_BARE_MAGIC = lazy.regex(
    r"\s*((?:ls|ll|cat|cp|mv|rm|rmdir|mkdir|man|less|more|clear|cd|pip|conda|uv|run|store|pylab)(?: +[^\s=(\[,].*)?)\s*"
)
_MAGIC = lazy.regex(r"[ \t]*+(?:[\w.,()\[\]* ]++= *)?((?:[%!?])(?:.*\\\n)*.*|[\w.*]++\?\??(?=[ \t]*$))", re.M)
_TOKEN = lazy.regex(
    r"""(?s:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\")|'(?:\\[\s\S]|[^'\\\n])*'?|"(?:\\[\s\S]|[^"\\\n])*"?"""
    r"|#.*|\\\n|[][(){}\n]"
)
_RUNS_A_STATEMENT = lazy.regex(r"%(?:time|timeit|prun)(?: +-[nrpl] ?\d+| +-\w+)* +")
_NAMES_NO_VARIABLE = lazy.regex(r"!|%*(?:pip|conda|mamba|uv|cd|ls|(?:re)?load_ext|matplotlib|config|writefile|file)\b")
_DEFINES_ANY_NAME = lazy.regex(r"%?(?:run|load|pylab)\b|%?store +-r\s*$")
_OWN_NAMES = lazy.regex(r"In|Out|_{1,3}|_i{1,3}|_i?\d+|_[iod]h")


class Program:
    """A notebook's code, in texts that have the notebook's rows and columns, and blanks for all else."""

    def __init__(self, notebook: Notebook) -> None:
        self.cells: set[NotebookPart] = set()
        """The cells that are written in the kernel's language."""
        self.words: set[str] = set()
        """The names that a magic may use or define."""
        self._unknown_from = len(notebook.source_lines)
        texts = [self._masked(cell) if cell.language == notebook.language else "" for cell in notebook.cells]
        self.text = _joined(notebook, texts)
        """The code in the kernel's language, which parses without IPython."""
        self.as_typed = _joined(notebook, ["\n".join(cell.lines) if cell.language else "" for cell in notebook.cells])
        """All code cells."""

    def may_define(self, name: str, row: int) -> bool:
        """Says whether IPython may give a name its value, where Python's own rules find none."""
        return name in self.words or row >= self._unknown_from or bool(_OWN_NAMES.fullmatch(name))

    def _masked(self, cell: NotebookPart) -> str:
        text = "\n".join(cell.lines)
        if cell.language == "python":
            if (whole := _CELL_MAGIC.match(text)) and whole[1] not in _PYTHON_CELL_MAGICS:
                self._note(cell, text if whole[1].startswith("cython") else whole[0].strip())
                return ""
            if bare := _BARE_MAGIC.fullmatch(text):
                self._note(cell, bare[1])
                return ""
            parts, at = [], 0
            for start, end in _magics(text):
                self._note(cell, magic := text[start:end])
                runner = _RUNS_A_STATEMENT.match(magic)
                blanks = re.sub(".", " ", runner[0] if runner else magic)
                parts.append(text[at:start] + ("_;" + blanks[2:] if runner else "_" + blanks[1:]))
                at = start + len(blanks)
            text = "".join(parts) + text[at:]
        self.cells.add(cell)
        return text

    def _note(self, cell: NotebookPart, magic: str) -> None:
        if _DEFINES_ANY_NAME.match(magic):
            self._unknown_from = min(self._unknown_from, cell.first_row)
        if _NAMES_NO_VARIABLE.match(magic):
            magic = " ".join(re.findall(r"\{[^{}]*\}|\$\w+", magic))
        self.words.update(re.findall(r"(?<![%\w])\w+", magic))


program_of = lru_cache(4)(Program)


def _magics(text: str) -> Iterator[tuple[int, int]]:
    """A magic begins a statement, or the right side of an assignment. Inside brackets or a string there is none."""
    at = 0
    while at < len(text):
        if magic := _MAGIC.match(text, at):
            yield magic.span(1)
            at = magic.end()
        depth, start, at = 0, at, len(text)
        for token in _TOKEN.finditer(text, start):
            depth += (token[0] in "([{") - (token[0] in ")]}")
            if token[0] == "\n" and depth <= 0:
                at = token.end()
                break


def _joined(notebook: Notebook, texts: list[str]) -> str:
    pairs = zip(notebook.cells, texts, strict=True)
    return "".join(text + "\n" * (len(cell.lines) - text.count("\n")) for cell, text in pairs)
