import json

from tests.editor import until
from tests.lsp.editors.conftest import CODE, EDITORS, HERE


async def test_neovim_beside_pyright_and_ruff(repo, nvim, install):
    install("pyright-langserver", "node")
    # As the built-in package manager finds it.
    package = repo.home / ".local/share/nvim/site/pack/tools/start/ctx-ls"
    package.parent.mkdir(parents=True)
    package.symlink_to(EDITORS / "neovim")
    seen = json.loads(repo.run(nvim, "--headless", "-u", "NORC", "-n", "-l", HERE / "neovim.lua").stdout)

    assert seen["line"] == "  why: Ship for free above 50 euros"
    assert "(parameter) cents" in seen["hover"] and "**Why: Ship for free above 50 euros**" in seen["hover"]
    assert seen["page"] == "## Ship for free above 50 euros"
    assert seen["tag"] == "ADR-001.md"
    assert seen["marked"] == ['print("😀", 1 + "")']
    assert seen["quickfix"] == [
        [6, 1, "[immediate] Use the logger. (constraints NO-PRINT)"],
        [6, 15, "(pyright reportOperatorIssue)"],
        [1, 8, "[relevant] `os` imported but unused (ruff F401)"],
    ]
    assert seen["selection"] == {"line": 6, "column": 7, "end_line": 6, "end_column": 9}
    assert (seen["fixed"], seen["undone"]) == ('log("😀", 1 + "")', 'print("😀", 1 + "")')
    assert "in flow mode" in seen["health"] and "Beside pyright, ruff" in seen["health"]
    assert "ERROR" not in seen["health"] and seen["help"] == "ctx_ls.txt"
    assert seen["errors"] == ""
    assert repo.why("README.md") == {1: "A name for the shop"}
    assert repo.read("ship.py") == CODE
    await until(lambda: repo.report("live.json")["editors"] == [])
