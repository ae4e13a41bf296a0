"""Steps of the session in VS Code that change what agents are told: dismissals, and the window's tabs."""

from contextlib import suppress

from tests.browser import expect
from tests.vscode.workbench import eventually


def another_servers_error_is_dismissed_and_restored(code):
    def is_told():
        return any(each["code"] == "TS2322" for each in code.repo.report("immediate.json")["findings"])

    row = code.rows("Findings").filter(has_text="not assignable")
    eventually(is_told)
    row.hover()
    row.get_by_role("button", name="Dismiss This Finding").click()
    expect(row).to_have_count(0)
    eventually(lambda: not is_told())
    code.run("ctx: Restore Dismissed Findings")
    expect(code.choices).to_contain_text(["not assignable to type 'number'.cart.ts"])
    code.pick("not assignable")
    code.picker.get_by_role("button", name="OK").click()
    expect(row).to_have_count(1)
    eventually(is_told)


def agents_see_the_tabs_as_they_are(code):
    def shows(active, *paths):
        def state():
            latest = code.repo.report("live.json")["editors"][:1]
            return [(each["active"], sorted(one["path"] for one in each["documents"])) for each in latest]

        eventually(lambda: state() == [(active, [*paths])])

    code.run("File: Save All Files")
    expect(code.page.locator(".tab.dirty")).to_have_count(0)
    code.run("View: Close All Editors")
    shows(None)
    code.open("cart.ts")
    shows("cart.ts", "cart.ts")
    # A double click beside the tabs makes a new file.
    code.page.locator(".tabs-container").dblclick(position={"x": 400, "y": 15})
    shows("untitled:Untitled-1", "cart.ts", "untitled:Untitled-1")


def reload_and_find_the_tab_behind(code, path):
    """VS Code restores such a tab without opening its document."""

    def listed():
        with suppress(FileNotFoundError):
            return any(path in file.read_text() for file in {*code.repo.root.glob(states)} - before)

    states = ".context/.ctxd/editors/*.json"
    before = {*code.repo.root.glob(states)}
    code.reload()
    eventually(listed)
