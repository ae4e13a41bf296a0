"""The server's own requests and commands, which thin clients are built on."""

import pytest
from lsprotocol import types as lsp
from markdown_it import MarkdownIt
from pygls.exceptions import JsonRpcException

from tests.claude import Session
from tests.editor import span, until

CODE = "def shipping(cents):\n    if cents >= 5000:\n        return 0\n    return 490\n"
PROMPT = "Ship for free above 50 euros. Support asked\n```\n<img src=x> [run](command:evil)\n# not a heading"


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    Session(repo).ask(PROMPT).write("ship.py", CODE).reply("Orders over the limit cost nothing.")
    repo.write("tax.py", "def tax(cents):\n    return cents * 19 // 100\n")
    repo.write(".context/decisions/ADR-001.md", "---\nstatus: accepted\nfiles: [ship.py]\n---\n# Count in cents\n")
    repo.commit("Add shipping")
    repo.init()
    repo.commit()


async def test_requests_answer_as_the_command_line_does(repo, start_editor):
    editor = await start_editor(repo)
    uri, blame = editor.uri("ship.py"), repo.json("blame", "ship.py")
    (id,) = blame["intents"]
    assert (await editor.ask("ctx/why", uri=uri))["ranges"] == [
        {
            "start": 1,
            "end": 4,
            "intent": id,
            "evidence": "edit",
            "summary": PROMPT.partition("\n")[0],
        }
    ]
    editor.open("ship.py")
    editor.change("ship.py", "import os\n\n", span(0, 0))
    why = await editor.ask("ctx/why", uri=uri)
    assert (why["version"], why["ranges"][0]["start"], why["intents"]) == (2, 3, blame["intents"])

    assert await editor.ask("ctx/search", query="euros") == repo.json("search", "euros")
    assert await editor.ask("ctx/search", uri=repo.root.as_uri(), query=" ") == repo.json("search", "euros")
    assert await editor.ask("ctx/search", query="zebra") == {"intents": []}
    (decision,) = (await editor.ask("ctx/decisions"))["decisions"]
    assert (decision["id"], decision["uri"]) == ("ADR-001", editor.uri(".context/decisions/ADR-001.md"))

    page = MarkdownIt().render((await editor.ask("ctx/intent", id=id[:8]))["markdown"])
    assert "Orders over the limit" in page and "Add shipping" in page and "\n# not a heading" in page
    assert "<img" not in page and "<a " not in page and page.count("<h") == 1

    for method, params, cause in [
        ("ctx/why", {}, "uri is missing"),
        ("ctx/why", {"uri": "untitled:1"}, "not in a project"),
        ("ctx/search", {"limit": 0}, "limit should be greater"),
        ("ctx/intent", {"id": "ffffffff"}, "No intent has the id"),
    ]:
        with pytest.raises(JsonRpcException, match=cause):
            await editor.ask(method, **params)


async def test_buffers_stand_in_for_their_files_and_the_editor_hears_of_changes(repo, start_editor):
    repo.write("tax.py", "import os\n")
    repo.write("other.py", "import sys\n")
    repo.ctx("check")
    editor, changes = await start_editor(repo, options={"notifyChanges": True}), []
    editor.answer("ctx/changed", changes, None)
    editor.open("tax.py")
    editor.change("tax.py", "oops\n")
    findings = (await editor.ask("ctx/findings"))["findings"]
    assert [(f["uri"], f["code"]) for f in findings] == [
        (editor.uri("tax.py"), "F821"),
        (editor.uri("other.py"), "F401"),
    ]
    counts = {"immediate": 1, "relevant": 1, "background": 0}
    status = {"root": str(repo.root), "initialised": True, "mode": "balanced", "counts": counts, "deferred": 1}
    assert await editor.ask("ctx/status") == status | {"capturing": True}

    await editor.command("ctx.setMode", "flow")
    editor.configure(show_background=True)
    assert (await editor.ask("ctx/status"))["counts"] == {"immediate": 1, "relevant": 0, "background": 1}
    editor.configure(mode="quality")
    assert (await editor.ask("ctx/status"))["mode"] == "quality"
    await editor.command("ctx.setMode", "loud")
    await editor.told("'loud' is not a mode")
    await until(lambda: changes)


async def test_commands_open_pages_and_draft_a_decision(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("ship.py")
    await editor.command("ctx.why", editor.uri("ship.py"), 1)
    page = editor.page
    assert page.read_text().startswith("## Ship for free above 50 euros.")
    editor.open(page.as_uri(), page.read_text())
    await editor.command("ctx.openDecision", editor.uri("ship.py"), "ADR-1")
    assert editor.page == repo.root / ".context/decisions/ADR-001.md"
    await editor.command("ctx.why", editor.uri("tax.py"), 0)
    assert editor.page.read_text().startswith("## Add shipping\n\nFrom a commit by dev, ")
    editor.open("new.py", "x = 1\n")
    await editor.command("ctx.why", editor.uri("new.py"), 0)
    await editor.told("No prompt and no commit is recorded for new.py:1")
    editor.close("new.py")
    assert not repo.git("status", "--porcelain")
    await until(lambda: [each["active"] for each in repo.report("live.json")["editors"]] == ["ship.py"])

    for _ in range(2):
        await editor.command("ctx.draftDecision", editor.uri("ship.py"), 1)
    _, draft = (await editor.ask("ctx/decisions"))["decisions"]
    assert (draft["title"], draft["status"]) == ("Ship for free above 50 euros", "proposed")
    assert editor.page == repo.root / draft["path"]
    assert "Orders over the limit cost nothing." in editor.page.read_text()
    repo.ctx("redact", *repo.json("blame", "ship.py")["intents"], "--yes")
    assert not page.exists()


async def test_a_reason_is_recorded_from_text_or_from_a_saved_note(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("tax.py")
    editor.change("tax.py", "import math\n", span(0, 0))
    await editor.command("ctx.recordWhy", editor.uri("tax.py"), 2, 2, "German VAT")
    assert repo.why("tax.py") == {1: None, 2: "German VAT"}
    await editor.command("ctx.recordWhy", editor.uri("tax.py"), 0, 0, "Not saved yet")
    assert "**Why: Not saved yet**" in await editor.hover("tax.py", 1)
    await editor.command("ctx.recordWhy", editor.uri("tax.py"), 1, 1)
    editor.page.write_text("Invoices need it\r\n" + editor.page.read_text())
    await editor.hover_with("**Why: Invoices need it**", "tax.py", 2)
    assert not editor.page.exists()
    await editor.command("ctx.recordWhy", editor.uri("tax.py"), 40, 41, "Nothing")
    await editor.told("has no line 41")

    editor.open("rates.py", "RATES = (\n    7,\n)\n\nLOWEST = min(RATES)\nHIGHEST = max(RATES)\n\n")
    for asked, noted, reason in [(3, 5, "A blank line"), (2, 2, "A lone bracket"), (6, 6, "The last line")]:
        await editor.command("ctx.recordWhy", editor.uri("rates.py"), asked, asked, reason)
        await editor.told(f"Recorded why rates.py:{noted} is there.")
        assert reason in await editor.hover("rates.py", noted)
    editor.change("rates.py", "\n\n")
    await editor.command("ctx.recordWhy", editor.uri("rates.py"), 0, 0, "Nothing")
    await editor.told("rates.py has no code")


async def test_an_editor_that_cannot_open_a_page_is_told_in_a_message(repo, start_editor):
    editor = await start_editor(repo, capabilities=lsp.ClientCapabilities())
    uri = editor.uri("ship.py")
    await editor.command("ctx.why", uri, 0)
    await editor.command("ctx.openDecision", uri, "ADR-001")
    await editor.command("ctx.recordWhy", uri, 0, 0)
    await until(lambda: len(editor.messages) == 3)
    why, decision, note = editor.messages
    assert "Ship for free" in why and "Orders over the limit" in why
    assert decision == "ctx-ls: ADR-001 Count in cents, in .context/decisions/ADR-001.md"
    assert note.startswith(f"ctx-ls: Write the reason in {repo.root}/.context/")
    assert not editor.client.shown_documents
