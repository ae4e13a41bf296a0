"""Reports faults in ctx-ls's settings and constraints files."""

from ctx_ls.base.text import split_lines
from ctx_ls.base.yaml_documents import Fault, YamlError, line_of, parse_yaml
from ctx_ls.findings.checkers.base import Checker, Reported
from ctx_ls.findings.spans import problem_at
from ctx_ls.knowledge.constraints import read_rulebook
from ctx_ls.settings.loading import validate
from ctx_ls.settings.team import ProjectSettings
from ctx_ls.store.layout import CONSTRAINTS_FILE, PROJECT_FILE

OWN_FILES = (PROJECT_FILE, CONSTRAINTS_FILE)


class OwnFiles(Checker):
    name = "settings"

    def handles(self, path: str, language: str | None) -> bool:
        return path in OWN_FILES

    def check(self, path: str, text: str) -> list[Reported]:
        lines = split_lines(text)
        source = "\n".join(lines)
        is_constraints, reports = path == CONSTRAINTS_FILE, []
        for fault in read_rulebook(source).faults if is_constraints else _settings_faults(source):
            problem = problem_at(
                lines,
                (line_of(source, fault) - 1, None),
                code="constraint-fault" if is_constraints else "setting",
                message=fault.named,
                severity="warning" if fault.is_warning else "error",
                category="settings",
                # A rule that cannot run would let every change through.
                blocking=is_constraints and not fault.is_warning,
            )
            reports.append(Reported(problem))
        return reports


def _settings_faults(text: str) -> list[Fault]:
    try:
        return validate(ProjectSettings, parse_yaml(text, PROJECT_FILE), PROJECT_FILE).faults
    except YamlError as error:
        return [error.fault]
