"""Lenses, inlay hints, links, and the hovers that depend on the word under the cursor."""

import json
import re
from urllib.parse import unquote

import pytest
from lsprotocol import types as lsp

from tests.claude import Session
from tests.editor import span, until

CART = """class Cart:
    def total(self):
        return sum(each.cents for each in self.line_items)

    def shipping(self):
        if self.total() >= FREE_FROM:
            return 0
        return STANDARD_RATE
"""
BY_HAND = (
    "\n\n# 😀 Rounded as ADR-1 says\ndef rounded(adr_1, sort_order):\n    return round(adr_1)  # a line item's order\n"
)


@pytest.fixture(autouse=True)
def project(repo):
    session = Session(repo).ask("Add a cart").write("cart.py", CART)
    session.ask("Charge half for $(members)").edit("cart.py", "STANDARD_RATE", "STANDARD_RATE // 2")
    repo.write("cart.py", repo.read("cart.py") + BY_HAND)
    repo.write("plain.py", "def untold():\n    return 1\n")
    repo.write(
        "docs/adr/0001-floats.md", "# 1. Use floats\n\n## Status\n\nSuperseded by ADR-2\n\n## Decision\n\nFloats.\n"
    )
    repo.write("docs/adr/0002-cents.md", "---\nstatus: accepted\nfiles: [cart.py]\n---\n# Count in cents\n")
    repo.write(".context/glossary.yaml", "line item: One product in a cart.\norder: A paid cart.\n")
    repo.commit()
    repo.init()


async def test_lenses_and_hints_tell_what_there_is_and_follow_the_settings(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("cart.py")
    editor.open("plain.py")
    lenses = await editor.lenses("cart.py")
    assert [(lens.range.start.line, lens.command.title) for lens in lenses] == [
        (0, "Why: Add a cart (6 of 7 lines, +1 prompt)"),
        (0, "ADR-0002 Count in cents"),
        (1, "Why: Add a cart"),
        (4, "Why: Add a cart (3 of 4 lines, +1 prompt)"),
        (11, "ADR-0001 Use floats (superseded)"),
    ]
    editor.change("cart.py", "".join(f"        self.check({n})\n" for n in range(3)), span(2, 0))
    titles = [lens.command.title for lens in await editor.lenses("cart.py") if lens.range.start.line == 1]
    assert titles == ["2 of 5 lines: Add a cart"]
    editor.change("cart.py", repo.read("cart.py"))
    await editor.command(lenses[0].command.command, *lenses[0].command.arguments)
    headings = [line for line in editor.page.read_text().splitlines() if line.startswith("#")]
    assert headings == [
        "## Add a cart",
        "### Asked for: Add a cart",
        "### Asked for: Charge half for \\$(members)",
        "### Added: Work",
    ]
    assert await editor.lenses("plain.py") == [] and await editor.hints("cart.py") == []

    await until(lambda: editor.refreshes)
    editor.refreshes.clear()
    editor.configure(code_lens=False, inlay_hints=True)
    await until(lambda: editor.refreshes)
    assert await editor.lenses("cart.py") == []
    assert [(hint.position, hint.label) for hint in await editor.hints("cart.py")] == [
        (lsp.Position(0, 11), "why: Add a cart"),
        (lsp.Position(7, 33), "why: Charge half for $ (members)"),
    ]


async def test_hover_links_and_actions_go_by_the_word_under_the_cursor(repo, start_editor):
    editor = await start_editor(repo, options={"commandLinks": True})
    editor.open("cart.py")
    old, new = (editor.uri(f"docs/adr/{name}.md") for name in ("0001-floats", "0002-cents"))
    mention = span(10, 16, 10, 21)
    assert [(link.range, link.target) for link in await editor.links("cart.py")] == [(mention, old)]
    assert [each.uri for each in await editor.definition("cart.py", 11, 17)] == [old]
    assert await editor.definition("cart.py", 12, 13) is None
    assert (await editor.hover("cart.py", 11, 17)).split("  \n") == [
        f"*Decision:* [ADR-0001 Use floats]({old})",
        "*Status:* superseded",
        "*Decided:* Floats.",
        f"*Superseded by:* [ADR-0002 Count in cents]({new})",
    ]

    why, by, history, latest, first, _ = re.split("  \n|\n\n", await editor.hover("cart.py", 5, 9))
    assert why == "**Why: Add a cart**" and "[Whole story](command:ctx.why?" in by
    assert history == "*History:* 2 prompts behind `shipping`"
    assert "*Just now:* Charge half" in latest and "[1 line]" in latest and "Add a cart · [3 lines]" in first
    await editor.command("ctx.openIntent", *json.loads(unquote(first.partition("command:ctx.openIntent?")[2][:-1])))
    assert editor.page.read_text().startswith("## Add a cart\n")
    assert (await editor.hover("cart.py", 2, 9)).startswith("**Why: Add a cart**")

    places = [(3, 50), (13, 30), (13, 42), (12, 26)]
    terms = [(await editor.hover("cart.py", *place)).partition("*Term:* ")[2] for place in places]
    assert terms == [*["line item: One product in a cart."] * 2, "order: A paid cart.", ""]

    assert [action.title for action in await editor.actions("cart.py", span(1, 0))] == [
        "Why is this here?",
        "Record why this is here…",
        "Draft a decision from this line's prompt",
        "Open ADR-0002 Count in cents",
        "Ask the history a question…",
        "Switch ctx-ls to flow mode",
        "Switch ctx-ls to quality mode",
    ]
    assert await editor.actions("cart.py", span(1, 0), trigger=lsp.CodeActionTriggerKind.Automatic) == []
