"""One project for every real editor. The rule is ctx-ls's alone; the unused import is ruff's own server's too."""

from pathlib import Path

import pytest

from tests.claude import Session

HERE = Path(__file__).parent
EDITORS = HERE.parents[2] / "editors"
CODE = """import os


def shipping(cents):
    return 0 if cents >= 5000 else 490  # noqa: E501 ADR-1
"""
RULE = """constraints:
  technical:
    - id: NO-PRINT
      rule: Use the logger.
      forbid: [{pattern: "print($$$ARGS)", language: python, fix: "log($$$ARGS)"}]
"""


@pytest.fixture(autouse=True)
def project(repo):
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    repo.write("README.md", "# Shop\n")
    repo.write("ruff.toml", 'lint.select = ["F401"]\n')
    repo.write(".context/constraints.yaml", RULE)
    repo.write(".context/decisions/ADR-001.md", "---\nfiles: ['*.py']\n---\n# Money is counted in cents\n")
    repo.commit()
    repo.init()
