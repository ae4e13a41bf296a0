"""From an offer to a line that shows its prompt, with no terminal."""

import sys
from pathlib import Path

import pytest
from lsprotocol import types as lsp

import ctx_ls
from tests.claude import Session
from tests.editor import span, until

SHIP = "Ship for free above 50 euros"
CODE = "\ndef shipping(cents):\n    return 0 if cents >= FREE_FROM else STANDARD_RATE\n"


@pytest.fixture(autouse=True)
def project(repo):
    Session(repo).ask(SHIP).write("ship.py", CODE)
    Session(repo).ask("Why is the build slow?").reply("It has no cache.")
    repo.write("tax.py", "RATE = 19\n")
    repo.commit("Charge tax at the standard rate")


async def test_the_offer_comes_once_and_nothing_is_stored_without_consent(repo, start_editor):
    editor = await start_editor(repo, answers=["Import…", None])
    await until(lambda: len(editor.questions) == 2)
    offer, consent = editor.questions
    assert "2 conversations found for this repository (Claude Code)" in offer.message
    assert [each.title for each in consent.actions] == ["Private", "Shared", "No Text"]
    editor.open("tax.py")
    await editor.hover_with("Charge tax", "tax.py", 1)
    await editor.stop()
    assert not repo.git("status", "--porcelain", "--ignored") and SHIP.encode() not in repo.stored_bytes()

    editor = await start_editor(repo, answers=["Import…", "Shared"])
    editor.open("tax.py")
    await editor.hover_with("Charge tax", "tax.py", 1)
    assert not editor.questions
    await editor.execute((await editor.actions("tax.py", span(0, 0)))[-3])
    await editor.told(f"ship.py:2 was written for “{SHIP}”")
    assert (editor.page.name, editor.client.shown_documents[-1].selection) == ("ship.py", span(1, 0))
    editor.open("ship.py")
    assert SHIP in await editor.hover("ship.py", 2)
    assert SHIP.encode() in repo.shared_files()[0].read_bytes()


async def test_an_editor_that_cannot_ask_gets_a_form_with_the_teams_terms(repo, start_editor):
    repo.write(".context/project.yaml", "privacy: {mode: local_only}\nretention: {delete_after: 90d}\n")
    editor = await start_editor(repo, name="helix", capabilities=lsp.ClientCapabilities())
    await editor.told("2 conversations found for this repository")
    await editor.command("ctx.init", editor.uri("tax.py"))
    form, terms = editor.page, editor.page.read_text()
    assert "one of: Private." in terms and "deleted once older than 90d" in " ".join(terms.split())
    form.write_text("shared" + terms)
    await editor.told("Nothing was agreed to")
    assert SHIP.encode() not in repo.stored_bytes()
    form.write_text("private" + terms)
    await editor.told(f"was written for “{SHIP}”")
    assert not repo.shared_files()


def test_conversations_are_counted_with_no_library_installed(repo):
    script = "from ctx_ls.queries.conversations import found_before_install as found; print(found('.'))"
    found = repo.run(sys.executable, "-S", "-c", script, env={"PYTHONPATH": str(Path(ctx_ls.__file__).parents[1])})
    assert found.stdout == "2 conversations found for this repository (Claude Code).\n"


async def test_an_agent_that_runs_the_server_cannot_agree(repo, start_editor):
    editor = await start_editor(repo, options={"agent": True}, answers=["Import…", "Shared"])
    await editor.command("ctx.init", editor.uri("tax.py"))
    await editor.told("Only a person can agree")
    assert not editor.questions
