import itertools
import os

import pytest
from lsprotocol import types as lsp

from tests.claude import Session
from tests.editor import span, until
from tests.sandbox import Repo, without_root_powers

CODE = "def shipping(cents):\n    return 0 if cents >= 5000 else 490\n"


def documents(repo):
    return [each["path"] for editor in repo.report("live.json")["editors"] for each in editor["documents"]]


def everything_in(*folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("order", list(itertools.permutations(range(3)))[::2])
async def test_each_file_uses_its_nearest_store(scratch, home, start_editor, order):
    repos = [Repo(scratch / name, home) for name in ("a", "a/sub", "b")]
    for number, repo in enumerate(repos):
        Session(repo).ask(f"Shipping for shop {number}").write("ship.py", CODE)
    for repo in repos:
        repo.init()
    editor = await start_editor(repos[0], roots=[repos[number].root for number in order])
    for number, repo in enumerate(repos):
        editor.open(repo.root / "ship.py")
        assert f"shop {number}" in await editor.hover(repo.root / "ship.py", 1)
        assert repo.prompts() == [f"Shipping for shop {number}"]
    await until(lambda: all(documents(repo) == ["ship.py"] for repo in repos))


async def test_folders_come_and_go(repo, start_editor):
    repo.init()
    editor = await start_editor(repo, roots=[])
    folders = [lsp.WorkspaceFolder(repo.root.as_uri(), "shop")]
    for added, removed in ((folders, []), ([], folders)):
        event = lsp.WorkspaceFoldersChangeEvent(added, removed)
        editor.client.workspace_did_change_workspace_folders(lsp.DidChangeWorkspaceFoldersParams(event))
        await until(lambda added=added: len(repo.report("live.json")["editors"]) == len(added))


async def test_a_root_behind_a_link_and_a_file_by_its_real_path(repo, scratch, start_editor):
    repo.write("a b.py", "")
    repo.init()
    link = scratch / "link"
    link.symlink_to(repo.root)
    editor = await start_editor(repo, roots=[link])
    editor.open(link / "a b.py")
    editor.change("a b.py", "import os\n")
    editor.versions[link / "a b.py"] = 2
    assert "F401" in await editor.codes(link / "a b.py")
    (action, *_) = await editor.actions("a b.py", span(0, 8), ["quickfix"])
    assert action.edit.document_changes[0].text_document.uri == editor.uri("a b.py")
    await until(lambda: documents(repo) == ["a b.py"])
    assert editor.published("a b.py") == []


async def test_two_spellings_of_a_drive_are_one_document(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("file:///c%3A/x/a.py", "")
    editor.change("file:///C:/x/a.py", "oops\n")
    editor.versions["file:///c%3A/x/a.py"] = 2
    assert await editor.codes("file:///c%3A/x/a.py") == ["B018", "F821"]
    assert {sent.uri for sent in editor.publications} == {"file:///c%3A/x/a.py"}


async def test_other_schemes_and_no_root_store_nothing(repo, home, start_editor):
    repo.write("a.py", "import os\n")
    before = everything_in(repo.root, home)
    editor = await start_editor(repo, roots=[])
    for uri in ("untitled:Untitled-1", "git:/a.py?ref=HEAD", "file://"):
        editor.open(uri, "oops\n")
        editor.change(uri, "x", span(0, 0))
        assert await editor.hover(uri, 1) == ""
        assert await editor.actions(uri, span(0, 0)) == []
        editor.close(uri)
    editor.open("a.py")
    assert "F401" in await editor.codes("a.py")
    await editor.client.shutdown_session()
    assert everything_in(repo.root, home) == before
    assert editor.messages == []


async def test_without_a_store_it_serves_offers_and_writes_nothing(repo, start_editor):
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    repo.write(".context/decisions/0001-cents.md", "# Count in cents\n\nThis binds `ship.py`.\n")
    before = everything_in(repo.root)
    editor = await start_editor(repo)
    editor.open("ship.py", CODE + "print(oops)\n")
    assert await editor.codes("ship.py") == ["F821"]
    assert (await editor.hover("ship.py", 1)).startswith("*Decision:* [ADR-0001 Count in cents]")
    (offer,) = await until(lambda: editor.questions)
    assert offer.message.startswith("ctx-ls: 1 conversation found for this repository") and not editor.messages
    assert everything_in(repo.root) == before

    repo.init()
    await until(lambda: documents(repo) == ["ship.py"])
    assert "above 50 euros" in await editor.hover("ship.py", 1)


async def said_once(editor, words):
    """The message comes, the server still serves, and more work does not repeat it."""
    await editor.told(words)
    for number in range(3):
        editor.open(f"more{number}.py", "print(oops)\n")
        assert await editor.codes(f"more{number}.py") == ["F821"]
    assert sum(words in message for message in editor.messages) == 1


async def test_broken_settings_pause_capture_and_lose_nothing(repo, start_editor):
    repo.init()
    good = repo.read(".context/project.yaml")
    repo.write(".context/project.yaml", "privacy:\n  mode: [minimal\n")
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    editor = await start_editor(repo, options={"mode": "loud"})
    await said_once(editor, ".context/project.yaml, line 3")
    await said_once(editor, "mode: should be 'flow', 'balanced' or 'quality'")
    await said_once(editor, "Capture is paused")
    assert b"50 euros" not in repo.stored_bytes()
    repo.write(".context/project.yaml", good)
    editor.open("ship.py")
    assert "50 euros" in await until(lambda: editor.hover("ship.py", 1))


async def test_a_broken_ruff_configuration_still_leaves_the_essentials(repo, start_editor):
    repo.write("ruff.toml", 'required-version = "==0.1.0"\n')
    editor = await start_editor(repo)
    editor.open("a.py", "import os\n")
    await said_once(editor, "Required version")


async def test_damaged_and_unknown_log_lines(repo, start_editor):
    repo.init()
    session = Session(repo).ask("Ship for free above 50 euros").record("hologram")
    session.append('{"type":"assistant","mess\n')
    session.write("ship.py", CODE)
    editor = await start_editor(repo)
    editor.open("ship.py")
    assert "50 euros" in await until(lambda: editor.hover("ship.py", 1))
    session.record("hologram").append("[\n")
    await until(lambda: session.reply("Added it.") and b"Added it." in repo.stored_bytes())
    await said_once(editor, "damaged line")
    await said_once(editor, "unknown kind (hologram)")


@pytest.mark.parametrize(
    ("text", "words"), [("\0\1\2", "is a binary file"), ("x = 1\n" * 400_000, "limit of 2 MB")], ids=["binary", "huge"]
)
async def test_a_binary_or_huge_file(repo, start_editor, text, words):
    repo.write("odd.py", text)
    repo.init()
    editor = await start_editor(repo)
    editor.open("odd.py")
    assert await editor.hover("odd.py", 1) == ""
    editor.change("odd.py", "y", span(0, 0))
    assert await editor.diagnostics("odd.py") == []
    await said_once(editor, words)


async def test_a_read_only_folder(repo, start_editor):
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    repo.init()
    repo.run("chmod", "-R", "a-w", ".")
    try:
        before = everything_in(repo.root)
        editor = await start_editor(repo, prefix=without_root_powers())
        editor.open("ship.py")
        assert "50 euros" in await editor.hover("ship.py", 1)
        await said_once(editor, "Cannot write")
        assert len(editor.messages) == 1
        assert everything_in(repo.root) == before
    finally:
        repo.run("chmod", "-R", "u+w", ".")


async def test_a_folder_without_git(scratch, home, start_editor):
    plain = Repo(scratch / "plain", home, git=False)
    Session(plain).ask("Ship for free above 50 euros").write("ship.py", CODE)
    plain.init()
    editor = await start_editor(plain)
    editor.open("ship.py")
    assert "50 euros" in await editor.hover("ship.py", 1)
    await said_once(editor, "is not a git repository")
    plain.write("lib/other.py", "print(oops)\n")
    await until(lambda: plain.report("index.json")["check_now"]["files"] == ["lib/other.py"])
    assert sorted(os.listdir(plain.root)) == [".context", "lib", "ship.py"]
