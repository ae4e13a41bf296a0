"""Faults in ctx-ls's own YAML files, each on its line."""

from ctx_ls import settings
from ctx_ls.base.text import split_lines
from ctx_ls.base.yaml_reading import Fault, YamlError, line_of, parse_yaml
from ctx_ls.findings.checkers.base import Checker, Reported
from ctx_ls.findings.model import Problem
from ctx_ls.findings.spans import span
from ctx_ls.knowledge.constraints import read_rulebook
from ctx_ls.store.layout import CONSTRAINTS_FILE, PROJECT_FILE

OWN_FILES = (PROJECT_FILE, CONSTRAINTS_FILE)


class OwnFiles(Checker):
    name = "settings"

    def handles(self, path: str, language: str | None) -> bool:
        return path in OWN_FILES

    def check(self, path: str, text: str) -> list[Reported]:
        lines = split_lines(text)
        source = "\n".join(lines)
        return [
            Reported(
                Problem(
                    **span(lines, (line_of(source, fault) - 1, None), None, "characters"),
                    code="constraint-fault" if path == CONSTRAINTS_FILE else "setting",
                    message=fault.named,
                    severity="warning" if fault.is_doubt else "error",
                    category="settings",
                    # A rule that cannot run would let every change through.
                    blocking=path == CONSTRAINTS_FILE and not fault.is_doubt,
                )
            )
            for fault in (read_rulebook(source).faults if path == CONSTRAINTS_FILE else _settings_faults(source))
        ]


def _settings_faults(text: str) -> list[Fault]:
    try:
        return settings.validate(settings.ProjectSettings, parse_yaml(text, PROJECT_FILE), PROJECT_FILE).faults
    except YamlError as error:
        return [error.fault]
