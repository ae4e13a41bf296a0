import json
from pathlib import Path

from tests.claude import Session
from tests.editor import until

HERE = Path(__file__).parent
PLUGIN = HERE.parent.parent / "editors/neovim"


async def test_hover_diagnostic_and_fix_in_real_neovim(repo, nvim):
    code = "def shipping(cents):\n    return 0 if cents >= 5000 else 490\n"
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", code)
    repo.write("README.md", "# Shop\n")
    repo.write(".context/decisions/ADR-001.md", "---\nfiles: ['*.py']\n---\n# Money is counted in cents\n")
    repo.commit()
    repo.init()
    output = repo.run(
        nvim, "--headless", "--clean", "-n", "--cmd", f"set rtp^={PLUGIN}", "-l", HERE / "neovim.lua"
    ).stdout
    seen = json.loads(output)
    assert seen["hover"][0].strip() == "**Why:** Ship for free above 50 euros"
    assert seen["hover"][-1].startswith("**Decision:** [ADR-001 Money is counted in cents]")
    assert seen["marked"] == ['f"done"']
    assert seen["editor"] == "Neovim"
    assert (seen["fixed"], seen["undone"]) == ('print("😀", "done")', 'print("😀", f"done")')
    assert repo.read("ship.py") == code
    await until(lambda: repo.report("live.json")["editors"] == [])
