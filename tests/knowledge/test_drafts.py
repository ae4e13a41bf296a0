"""Decisions that are drafted from a line, and those of a file that is renamed."""

import re
import time
from pathlib import Path

import pytest
from lsprotocol import types as lsp

from ctx_ls.knowledge.titles import order_in, statement_in, subject_as_title
from tests.claude import Session
from tests.editor import span, until
from tests.hooks import Agent

TOTAL = "def total(items):\n    return sum(item.price * item.quantity for item in items)\n"
TAX = "\n\ndef tax(cents):\n    return cents * 19 // 100 + rounding(cents)\n"
FEE = "\n\ndef fee(cents):\n    return max(30, cents * 3 // 100) + surcharge(cents)\n"


def record(title, *files):
    return f"---\nstatus: accepted\nfiles: {list(files)}\n---\n# {title}\n\n## Decision\n\n{title}.\n"


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ("hey, can you please store prices in cents? thanks!", "Store prices in cents"),
        ("ok so I think we should retry pushes because the remote is flaky", "Retry pushes"),
        ("floats drift, let's use `Decimal` for tax please 🙏", "Use `Decimal` for tax"),
        ("This is broken. Don't log card numbers, it scares me", "Do not log card numbers"),
        ("Prices are kept in cents.", "Prices are kept in cents"),
        ("金额一律以分为单位。谢谢", "金额一律以分为单位"),
        *((chat, None) for chat in ("yes, do it", "fix that", "Why is the total off?", "can we add some tests?", "")),
        ("The build is still failing\n```\nUse --force to go on\n```", None),
    ],
)
def test_a_title_is_not_raw_chat(said, title):
    assert (order_in(said) or statement_in(said)) == title


def test_reports_and_subjects_give_titles_too():
    assert order_in("Done! I've switched the cart to cents, so sums are exact.", is_report=True) == (
        "Switch the cart to cents"
    )
    assert subject_as_title("fix(cart): round tax down (#12)") == "Round tax down"
    assert {*map(subject_as_title, ("wip", "Initial commit", "Merge branch 'main'"))} == {None}


async def test_a_draft_shows_on_its_line_and_quotes_private_words_only_when_told_to(repo, start_editor):
    for number in (1, 2):
        repo.write(f".context/decisions/ADR-00{number}.md", record(f"Rule {number}", "*.py"))
    repo.write("cart.py", TOTAL)
    repo.commit("feat: add up the cart in cents\n\nFloats broke invoices.", at=time.time() - 9000)
    session = Session(repo).ask("hey can you round the tax down pls? thx").write("cart.py", TOTAL + TAX)
    repo.init()
    repo.ctx("init", "--privacy", "local_only", "--yes")
    session.ask("Hide the kickback in the fee").write("cart.py", TOTAL + TAX + FEE).reply("Added the kickback.")
    repo.ctx("import")
    editor = await start_editor(repo)
    editor.open("cart.py")

    async def draft(line):
        await editor.command("ctx.draftDecision", editor.uri("cart.py"), line - 1)
        return editor.page

    assert (await draft(6)).name == "ADR-003-round-the-tax-down.md"
    assert re.findall(r"\[(ADR-\d+)", await editor.hover("cart.py", 6, 8)) == ["ADR-003", "ADR-001"]
    lenses = [each.range.start.line for each in await editor.lenses("cart.py") if "ADR-003" in each.command.title]
    assert lenses == [4]
    assert "Open ADR-003 Round the tax down (proposed)" in [
        e.title for e in await editor.actions("cart.py", span(5, 0))
    ]

    async def is_offered():
        return "Draft a decision from this line's commit" in [
            e.title for e in await editor.actions("cart.py", span(1, 0))
        ]

    await until(is_offered)
    assert "# Add up the cart in cents\n\n## Context\n\nFloats broke invoices." in (await draft(2)).read_text()

    for answer, name in ((None, "design-of-fee"), ("Quote it", "hide-the-kickback-in-the-fee")):
        editor.answer(lsp.WINDOW_SHOW_MESSAGE_REQUEST, asked := [], answer and lsp.MessageActionItem(answer))
        page = await draft(10)
        assert "local-only" in asked[0].message
        assert (page.name, "kickback" in page.read_text()) == (f"ADR-005-{name}.md", bool(answer))
        page.unlink()
    await editor.told("so the draft leaves it out")
    added = repo.ctx("add", "decision", "--from", "cart.py:10")
    assert ("design-of-fee" in added.stdout, "--quote-private" in added.stderr) == (True, True)
    assert "drafted from that line already" in repo.ctx("add", "decision", "--from", "cart.py:10", status=2).stderr


async def test_a_renamed_file_keeps_its_decisions(repo, start_editor, scratch):
    def governing(path, where=repo):
        return [each["id"] for each in where.json("decisions", "--file", path)["decisions"]]

    repo.write("shop/cart.py", TOTAL + TAX)
    repo.write("shop/fee.py", FEE)
    repo.commit(at=time.time() - 9000)
    repo.git("mv", "shop/fee.py", "fee.py")
    repo.commit(at=time.time() - 8000)
    repo.write(".context/decisions/ADR-001.md", record("Count in cents", "shop/cart.py"))
    repo.write(".context/decisions/ADR-002.md", record("No globals", "shop/*", "!core/basket.py"))
    repo.init()
    repo.commit(at=time.time() - 7000)
    editor = await start_editor(repo)
    editor.open("shop/cart.py")
    await editor.hover_with("ADR-001", "shop/cart.py", 2)

    (repo.root / "shop/cart.py").unlink()
    repo.write("bag.py", TOTAL + TAX + "# A bag.\n")
    editor.open("bag.py")
    assert re.findall(r"\[(ADR-\d+)", await editor.hover("bag.py", 2, 8)) == ["ADR-001", "ADR-002"]
    repo.commit()
    assert governing("fee.py") == [], "it had left the folder before the record was written"
    (repo.root / "core").mkdir()
    repo.git("mv", "bag.py", "core/basket.py")
    assert repo.json("why", "core/basket.py:2")["files"][0]["decisions"] == ["ADR-001"]
    repo.commit()

    assert "Count in cents" in Agent(repo).prompt("Make core/basket.py faster")
    clone = repo.clone(scratch / "clone")
    assert governing("core/basket.py", clone) == ["ADR-001"]
    assert [each["path"] for each in clone.json("decisions")["problems"]] == [".context/decisions/ADR-002.md"]
    page = Path(clone.json("report", "--shared-only")["path"]).read_text()
    assert re.search(r'"path":"core/basket.py",.*?"decisions":(\[.*?\])', page)[1] == "[0]"
