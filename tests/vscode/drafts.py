"""A step of the session in VS Code. It needs a `tax.py` whose prompt is local-only."""

from tests.browser import expect

TITLE, FILE = "Design of tax", "design-of-tax.md"


def a_private_line_gets_a_draft_that_outlasts_a_rename(code):
    repo = code.repo
    repo.git("add", "tax.py")
    code.run("Notifications: Clear All Notifications")
    code.open("tax.py")
    code.hover("return abs", "Draft a decision").get_by_text("Draft a decision").click()
    expect(code.notices).to_contain_text("This line's prompt is local-only")
    code.notices.get_by_role("button", name="Leave it out").click()
    expect(code.tab).to_contain_text(FILE)
    (draft,) = repo.root.glob(f".context/decisions/*{FILE}")
    assert "Round the tax down" not in draft.read_text()

    (repo.root / "tax.py").rename(repo.root / "vat.py")
    code.open("vat.py")
    expect(code.lens(TITLE)).to_be_visible()
    code.hover("return abs", TITLE)
    code.keys.press("Escape")
    code.run("ctx: Draft a Decision from This Line")
    expect(code.tab).to_contain_text(FILE)
    (repo.root / "vat.py").rename(repo.root / "tax.py")
    draft.unlink()
