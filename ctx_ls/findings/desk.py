"""The parts of the findings half, built for one version of the team's settings."""

from ctx_ls.findings.board import Board
from ctx_ls.findings.disk import DiskChecks
from ctx_ls.findings.inspector import Inspector
from ctx_ls.findings.live import Editors
from ctx_ls.findings.related import Relations
from ctx_ls.findings.table import FindingsTable
from ctx_ls.git import Git
from ctx_ls.privacy import Policy
from ctx_ls.problems import Notices
from ctx_ls.settings import ProjectSettings
from ctx_ls.store.layout import Layout


class Desk:
    def __init__(self, layout: Layout, git: Git, editors: Editors, settings: ProjectSettings, notice: Notices) -> None:
        self.table = FindingsTable(layout)
        self.inspector = Inspector(git, settings.findings, Policy(settings.privacy, "redacted"), notice)
        self.disk = DiskChecks(layout, git, self.inspector, self.table, notice)
        self.board = Board(layout, git, self.table, editors, settings.findings.location, notice)
        self.relations = Relations(layout, git)
