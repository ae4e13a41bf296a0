import json
import os
import shutil
from pathlib import Path

import pytest

from tests.lsp.editors.conftest import EDITORS, HERE
from tests.sandbox import BIN

PACKAGES = Path("/usr/share/emacs/site-lisp/elpa-src")


def seen_in_emacs(repo, emacs, client, *folders):
    places = [argument for folder in (EDITORS / "emacs", *folders) for argument in ("-L", folder)]
    output = repo.run(emacs, "-Q", "--batch", *places, "-l", HERE / "emacs.el", "-f", f"drive-{client}").stdout
    seen = json.loads(output)
    assert "Ship for free above 50 euros" in seen["hover"]
    assert seen["fixed"] == 'log("😀")'
    assert repo.why("ship.py")[5] == "Marketing set the limit"
    return seen


def test_eglot_beside_ruff(repo, install):
    # By itself, rass leaves out a server that starts 3 seconds later than another.
    slow = repo.write(repo.home / "slow/ctx-ls", f'#!/bin/sh\nsleep 4\nexec "{BIN}/ctx-ls"\n')
    slow.chmod(0o755)
    repo.env["PATH"] = f"{slow.parent}{os.pathsep}{repo.env['PATH']}"
    seen = seen_in_emacs(repo, install("rass", "emacs"), "eglot")
    assert seen["hover"].index("line-too-long") < seen["hover"].index("Why: ")
    assert sorted(each.partition(":")[0] for each in seen["diagnostics"]) == ["Ruff [F401]", "ctx [NO-PRINT]"]
    assert seen["page"] == "## Ship for free above 50 euros"


def test_lsp_mode_beside_pyright(repo, install):
    if not any(PACKAGES.glob("lsp-mode-*")):
        pytest.skip("Debian's elpa-lsp-mode is not installed (see docs/development.md)")
    seen = seen_in_emacs(repo, install("pyright-langserver", "node", "emacs"), "lsp-mode", *PACKAGES.iterdir())
    assert seen["hover"].index("(parameter) cents") < seen["hover"].index("Why:")
    assert "(parameter) cents" in seen["echo"] and '"os" is not accessed' in seen["diagnostics"]


def test_a_first_run_and_a_question(repo, install):
    for folder in (".context", ".git/ctx"):
        shutil.rmtree(repo.root / folder)
    options = ("-Q", "--batch", "-L", EDITORS / "emacs", "-l", HERE / "emacs.el", "-f", "drive-first-run")
    seen = json.loads(repo.run(install("emacs"), *options).stdout)
    assert "past ones included?" in seen["form"]
    assert "Ship for free above 50 euros" in seen["page"]
    assert repo.why("ship.py")[5] == "Ship for free above 50 euros"
