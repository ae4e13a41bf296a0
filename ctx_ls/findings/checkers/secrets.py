"""Reports credentials in source files."""

import re
from itertools import zip_longest

from ctx_ls.base.text import split_lines
from ctx_ls.findings.checkers.base import Checker, Reported, limited
from ctx_ls.findings.checkers.waivers import unless_waived
from ctx_ls.findings.spans import problem_at
from ctx_ls.privacy.secret_scan import find_credentials
from ctx_ls.syntax.languages import language_of
from ctx_ls.syntax.magics import program_of
from ctx_ls.syntax.notebooks import Notebook

_EXAMPLE = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|testdata|fixtures?|examples?|samples?|docs?)[/_.-]|\.(?:md|rst)$", re.I
)
# In megabytes of base64, a key's prefix turns up by chance.
_EMBEDDED = re.compile(r";base64,[\w+/=]+")
_OTHER_CODE = (".kt", ".swift", ".scala", ".dart", ".lua", ".vue", ".svelte", ".tf")


class Secrets(Checker):
    name = "secrets"

    def handles(self, path: str, language: str | None) -> bool:
        return True

    def check(self, path: str, text: str) -> list[Reported]:
        is_code = language_of(path, text) not in (None, "bash") or path.endswith(_OTHER_CODE)
        lines = split_lines(text)
        return limited(self.name, unless_waived(self._secrets(path, lines, is_code=is_code), lines))

    def check_notebook(self, path: str, notebook: Notebook) -> list[Reported]:
        """Magics, Markdown, outputs and metadata are read like settings, where a value needs no quotes."""
        program = split_lines(program_of(notebook).text) if notebook.language != "bash" else []
        pairs = list(zip_longest(notebook.lines, program))
        code = [line if line == masked else "" for line, masked in pairs[: len(program)]]
        rest = [
            _EMBEDDED.sub(lambda data: " " * len(data[0]), line) if line != masked else "" for line, masked in pairs
        ]
        found = self._secrets(path, code, is_code=True) + self._secrets(path, rest, is_code=False)
        return limited(self.name, unless_waived(sorted(found, key=lambda each: each.problem.line), notebook.lines))

    def _secrets(self, path: str, lines: list[str], *, is_code: bool) -> list[Reported]:
        source, found = "\n".join(lines), {}
        credentials = find_credentials(source, in_example=bool(_EXAMPLE.search(path)), is_code=is_code)
        for start, end, label in reversed(credentials):
            number, column = source.count("\n", 0, start), start - source.rfind("\n", 0, start) - 1
            stop = min(column + end - start, len(lines[number]))
            found[number] = problem_at(
                lines,
                (number, column),
                (number, stop),
                code="secret",
                message=f"This looks like a real credential ({label.lower().replace('_', ' ')})",
                suggestion="Read it from the environment, and replace it if it was ever committed",
                severity="error",
                category="security",
                blocking=True,
            )
        return [Reported(found[number]) for number in sorted(found)]
