"""One report that is made to be sent, and what its reader does with it in a real browser."""

import re
import time
from pathlib import Path

import pytest

from tests.browser import browser_page, expect
from tests.claude import Session

AXE = Path(__file__).parents[1] / "vscode-extension/node_modules/axe-core/axe.min.js"
BY_HAND = "LIMIT = 99  # items\nCURRENCY = 'EUR'\n"
TOTAL = "def total(items):\n    return sum(item.price * item.quantity for item in items)\n"
COUNT = "def count(items):\n    return len([item for item in items if item.quantity > 0])\n"
TAX = "def tax(cents):\n    return cents * 19 // 100 + rounding(cents)\n"
CART = BY_HAND + TOTAL + COUNT + TAX
CODE = "price = <int>(cents)  # <!-- not a comment -->" + " and so on" * 20
RECORDS = {
    "ADR-001-floats.md": "# Use floats\n\nStatus: accepted\n\n## Decision\n\nKeep money in floats.\n",
    "ADR-002-cents.md": (
        "---\nstatus: accepted\nsupersedes: [ADR-1]\nfiles: [shop/cart.py]\n---\n# Use cents\n\n<!-- Say why. -->\n"
        f"#### Decision\n\n1. Count whole cents:\n\n   ```python\n   {CODE}\n   ```\n\n| Unit |\n|---|\n| cent |\n"
    ),
    "ADR-010-acme-4711.rst": "Round down\n==========\n\nLike this::\n\n    cents // 100\n\nAnd no other way.\n",
    "ADR-011-log.adoc": "= Log totals\n\n[source,python]\n----\nlog(total)\n----\n\n////\nAn aside\n////\n",
}
PRIVATE = "acme|falcon|kickback|layoffs|undecided|ADR-012|diary|unfinished"


@pytest.fixture
def report(repo):
    repo.write(".context/project.yaml", "privacy: {patterns: ['ACME-\\d+', 'Project Falcon']}")
    repo.git("remote", "add", "origin", "https://github.com/example/shop.git")
    repo.git("checkout", "-b", "feature/project-falcon")
    for name, text in RECORDS.items():
        repo.write(f".context/decisions/{name}", text)
    repo.write("shop/cart.py", "LIMIT = 50  # items\n")
    repo.write("clients/acme_1.py", "RATE = 1\n")
    repo.write("clients/ACME-2.py", "RATE = 2\n")
    repo.commit("Limit a cart's items (#7)\n\nThe warehouse cannot pack more.", at=time.time() - 9000)
    repo.write("shop/cart.py", BY_HAND)
    repo.commit("Sell in euros", at=time.time() - 8000)
    session = Session(repo).ask("Add up the cart in integer cents").write("shop/cart.py", BY_HAND + TOTAL)
    repo.init()
    repo.commit("Add the total")
    session.write("shop/cart.py", BY_HAND + TOTAL + COUNT)
    repo.ctx("import")
    repo.commit("Merge branch 'acme-4711'")
    repo.ctx("init", "--privacy", "local_only", "--yes")
    session.ask("Hide the kickback in the tax").write("shop/cart.py", CART)
    repo.ctx("import")
    repo.commit("Charge tax on every order")
    repo.ctx("add", "decision", "Plan the layoffs", "--status", "accepted", "--supersedes", "ADR-2")
    repo.write(".context/decisions/ADR-001-floats.md", RECORDS["ADR-001-floats.md"] + "Still undecided.\n")
    repo.write("shop/cart.py", CART + "unfinished = True\n")
    repo.write("diary.py", "x = 1\n")
    repo.git("add", "diary.py")
    assert "2 uncommitted decisions" in repo.ctx("report", "--quick").stderr
    return Path(repo.json("report", "--shared-only")["path"])


def test_a_shared_report_in_a_real_browser(report, home):
    if not AXE.exists():
        pytest.skip("run `npm ci` in vscode-extension/")
    assert re.findall(f"(?i){PRIVATE}", report.read_text()) == []
    with browser_page(home) as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(report.as_uri())
        for step in (withheld, commits, addresses, decisions, search, keyboard, accessibility, phone):
            step(page, page.locator("main"))
        assert faults == []


def go(page, address):
    """Waits for the view, as the page's own listener runs before ours."""
    change = "to => new Promise(done => { addEventListener('hashchange', () => done()); location.hash = to; })"
    page.evaluate(change, address)


def withheld(page, main):
    expect(main).to_contain_text("Withheld: 1 prompt")
    expect(main).to_contain_text("feature/[REDACTED:CUSTOM] ·")
    page.locator("#tree").get_by_text(".py (2)").click()
    expect(main.locator("pre.text")).to_have_text("RATE = 1")
    go(page, "file=shop/cart.py&line=8")
    expect(main.locator(".card.chosen")).to_contain_text("The prompt behind these lines is withheld")
    expect(main.locator(".card.chosen .headline")).to_have_text("Charge tax on every order")
    expect(main.locator(".heading")).to_contain_text("uncommitted changes withheld")


def commits(page, main):
    cards, chosen = main.locator("aside .card"), main.locator(".card.chosen")
    expect(cards).to_have_count(5)
    main.locator(".block", has_text="def total").click()
    expect(chosen).to_contain_text("Add the total")
    expect(chosen).not_to_contain_text("Merge branch")
    main.locator(".block", has_text="LIMIT").click()
    expect(chosen.locator(".headline")).to_have_text("Limit a cart's items")
    expect(chosen).to_contain_text(re.compile(r"warehouse cannot pack more.*Added: .*Changed: \w{7} Sell in euros"))
    expect(chosen.get_by_role("link", name="#7")).to_have_attribute("href", "https://github.com/example/shop/pull/7")
    chosen.locator("code").last.click()
    expect(main.locator("h1")).to_have_text("Sell in euros")
    main.locator("a.row").click()
    page.wait_for_url("**line=2")


def addresses(page, main):
    selected = main.get_by_role("status")
    main.locator(".block", has_text="def count").click(position={"x": 200, "y": 30})
    page.wait_for_url("**#file=shop/cart.py&line=6")
    main.get_by_text("The whole prompt").click()
    expect(main.locator("h1")).to_contain_text("Prompt")
    page.go_back()
    expect(selected).to_contain_text("Line 6:")
    page.reload()
    expect(selected).to_contain_text("Line 6:")
    go(page, "file=shop/cart.py&line=999")
    expect(main.locator(".cursor")).to_be_hidden()


def decisions(page, main):
    go(page, "decision=.context/decisions/ADR-001-floats.md")
    main.locator("p", has_text="Superseded by").get_by_role("link", name="ADR-002 Use cents").click()
    expect(main.locator(".record li pre")).to_have_text(CODE)
    expect(main.locator(".byline")).to_contain_text("accepted")
    expect(main).not_to_contain_text("Say why")
    expect(main.locator("p", has_text="Supersedes").get_by_role("link")).to_have_text("ADR-001 Use floats")
    for title, code in (("Round down", "cents // 100"), ("Log totals", "log(total)")):
        page.get_by_role("link", name="Decisions").click()
        main.get_by_role("link", name=title).click()
        expect(main.locator(".record pre")).to_have_text([code])
        expect(main).not_to_contain_text("An aside")


def search(page, main):
    box, found = page.get_by_label("Search"), main.locator(".headline")
    for query, headlines in {
        "ADR-1": ["ADR-001 Use floats"],
        "adr 10": ["ADR-010 Round down"],
        '"integer cents"': ["Add up the cart in integer cents"],
        '"cents integer"': [],
        "cart.py integer": ["Add up the cart in integer cents"],
        '"cents // 100': ["ADR-010 Round down"],
        "cart.py warehouse": ["Limit a cart's items (#7)"],
    }.items():
        box.fill(query)
        expect(found).to_have_text(headlines)


def keyboard(page, main):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    go(page, "overview")
    page.reload()
    press("Tab", "Enter")
    expect(main).to_be_focused()
    press("/")
    page.keyboard.type("shop/cart.py")
    press("Enter", "Enter")
    expect(main.locator(".code")).to_be_focused()
    press("ArrowDown", "n", "n", "ArrowDown")
    expect(main.get_by_role("status")).to_contain_text("Line 4:")
    press("Enter")
    expect(main.locator(".card.chosen > button")).to_be_focused()
    press("Escape", "End")
    page.wait_for_url("**line=8")
    go(page, "timeline")
    press("Tab", "ArrowDown")
    page.wait_for_url("**author=dev")
    expect(main.locator("option[value=dev]")).to_have_js_property("selected", True)
    expect(main.get_by_label("author")).to_be_focused()


def violations(page):
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(AXE.read_text())
    found = page.evaluate("async () => (await axe.run({resultTypes: ['violations']})).violations")
    return [(each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in found]


VIEWS = ("file=shop/cart.py&line=4", "decision=.context/decisions/ADR-002-cents.md", "search=cart", "overview")


def accessibility(page, main):
    for view in (*VIEWS, "timeline"):
        go(page, view)
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert violations(page) == [], (view, theme)


def phone(page, main):
    page.set_viewport_size({"width": 320, "height": 640})
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("[document.body, document.querySelector('main')].map(it => it.scrollWidth)") == [320, 320]
    page.get_by_role("button", name="Files").click()
    page.locator("#tree").get_by_text("cart.py").click()
    expect(page.locator("#tree")).to_be_hidden()
    main.locator(".block", has_text="LIMIT").click(position={"x": 100, "y": 10})
    expect(main.locator(".cursor")).to_be_in_viewport()
    expect(main.locator(".card.chosen .headline")).to_be_in_viewport(ratio=1)
    assert violations(page) == []
