"""Reports credentials in source files."""

import re

from ctx_ls.base.text import split_lines
from ctx_ls.findings.checkers.base import Checker, Reported, limited
from ctx_ls.findings.checkers.waivers import unless_waived
from ctx_ls.findings.spans import problem_at
from ctx_ls.privacy.secret_scan import find_credentials
from ctx_ls.syntax.languages import language_of

_EXAMPLE = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|testdata|fixtures?|examples?|samples?|docs?)[/_.-]|\.(?:md|rst)$", re.I
)
_OTHER_CODE = (".kt", ".swift", ".scala", ".dart", ".lua", ".vue", ".svelte", ".tf")


class Secrets(Checker):
    name = "secrets"

    def handles(self, path: str, language: str | None) -> bool:
        return True

    def check(self, path: str, text: str) -> list[Reported]:
        lines = split_lines(text)
        source, found = "\n".join(lines), {}
        is_code = language_of(path, source) not in (None, "bash") or path.endswith(_OTHER_CODE)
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
        return limited(self.name, unless_waived([Reported(found[number]) for number in sorted(found)], lines))
