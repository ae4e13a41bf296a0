"""A first run in real VS Code, and then a notebook, which sends its cells in messages of their own."""

import re

import pytest

from tests.browser import expect
from tests.notebooks import RULES, code, markdown, notebook, printed
from tests.vscode.first_run import an_offer_leads_to_a_line_with_its_prompt, before_the_first_run
from tests.vscode.workbench import eventually, vscode


@pytest.mark.timeout(600)
def test_a_first_run_and_a_notebook_in_vscode(repo):
    cells = [markdown("# Sales tax"), code("%pwd\nrate = 19", printed("/shop\n")), "net = 100\ngross = net + rate"]
    repo.write("sales.ipynb", notebook(*cells))
    repo.commit("Use the reduced rate, as the tax office asks")
    before_the_first_run(repo)
    with vscode(repo) as window:
        # A file that opens with the window does not wait for the notebook editor.
        window.start("tax.py")
        an_offer_leads_to_a_line_with_its_prompt(window)
        repo.write(".context/constraints.yaml", RULES)
        page, keys = window.page, window.keys
        page.locator(".explorer-item", has_text="sales.ipynb").click()
        last = page.locator(".notebookOverlay .code-cell-row", has_text=re.compile(r"gross\s="))
        last.locator(".view-line").last.click()
        expect(last.locator(".native-edit-context")).to_be_focused()
        keys.press("End")
        keys.insert_text("\nprint(gross)")
        expect(last.locator(".squiggly-error")).to_have_count(1)

        def editor():
            return next(iter((repo.report("live.json") or {}).get("editors", [])), {})

        eventually(lambda: {"path": "sales.ipynb", "dirty": True} in editor().get("documents", []))
        eventually(lambda: (editor()["selection"] or {}).get("cell_line") == 3)
        for key in ("ArrowUp", "Control+K", "Control+I"):
            keys.press(key)
        expect(page.locator(".monaco-hover:visible", has_text="the tax office asks")).to_contain_text("NO-PRINT")
        keys.press("Escape")

        page.locator(".notebookOverlay .view-line", has_text="%pwd").click()
        window.run("View: Show ctx-ls")
        window.rows("Findings").filter(has_text="Cell 3, line 3: Use the logger").click()
        expect(last.locator(".native-edit-context")).to_be_focused()
        last.locator("[class*=lightbulb]:visible").click()
        actions = page.locator(".action-widget .monaco-list")
        expect(actions.locator(".monaco-list-row.focused")).to_contain_text("Replace with")
        actions.press("Enter")
        expect(last).to_contain_text("log(gross)")
        keys.press("Control+S")
        eventually(lambda: {"path": "sales.ipynb", "dirty": False} in editor()["documents"])
    assert repo.found("check", fields=("cell", "cell_line", "code")) == [(3, 3, "F821")]
