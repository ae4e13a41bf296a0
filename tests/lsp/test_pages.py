"""A line's story, the pages that it leads to, and the way back to the code."""

import json
import re
import time
from urllib.parse import unquote

import pytest
from pygls.exceptions import JsonRpcException

from ctx_ls.queries.passages import unwrapped
from tests.claude import Session
from tests.editor import until

DAY = 86400
RETRY = "def push(mirror):\n    return retry(mirror.upload, attempts=3, pause=BACKOFF_SECONDS)\n"
REST = "\n\ndef pull(mirror):\n    return mirror.download(timeout=DOWNLOAD_SECONDS)\n"
BODY = "The mirror drops about one upload in ten while it rotates its logs, and\nnobody noticed for a week."
LONG = "Try five times, because " + "the nightly job still fails on some days and " * 4 + "wakes us"


@pytest.fixture
def commits(repo):
    """The line is added by hand, changed by an agent, and then moved to another file and reformatted."""
    now = time.time()
    repo.write("sync.py", RETRY + REST)
    repo.write("docs/adr/0001-retry.md", "---\nstatus: accepted\nfiles: ['*.py']\n---\n# Retry on the client\n")
    added = repo.commit(f"Retry pushes that the mirror refuses\n\n{BODY}", at=now - 9 * DAY)
    session = Session(repo, clock=now - 5 * DAY).ask("Is the mirror flaky?").reply("Yes, at night.")
    session.ask(LONG).edit("sync.py", "attempts=3", "attempts=5").reply("It now makes five attempts.")
    changed = repo.commit("Raise the attempts", at=now - 4 * DAY)
    repo.git("mv", "sync.py", "mirror 100%.py")
    repo.write(
        "mirror 100%.py", "import retry\n\n\n" + repo.read("mirror 100%.py").replace("F_SECONDS)", "F_SECONDS,)")
    )
    tidied = repo.commit("Tidy up", at=now - DAY)
    repo.init()
    return added, changed, tidied


async def follow(editor, words):
    """Goes to the definition of the page's line that holds these words."""
    lines = editor.page.read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if words in text)
    (location,) = await editor.definition(editor.page.as_uri(), line, 0)
    await editor.command("ctx.follow", editor.page.as_uri(), line - 1)
    assert editor.client.shown_documents[-1].uri == location.uri
    return editor.page.name, location.range.start.line + 1


async def test_a_story_leads_to_each_record_and_each_record_to_its_lines(repo, commits, start_editor):
    path, (added, changed, tidied) = "mirror 100%.py", commits
    editor = await start_editor(repo)
    editor.open(path)
    await editor.command("ctx.why", editor.uri(path), 4)
    story = editor.page.read_text()
    assert re.findall(r"(?m)^### (.{16})", story) == [
        "Added: Retry pus",
        "Asked for: Try f",
        "Changed: Raise t",
        "Moved or reforma",
    ]
    assert all(sha[:8] in story for sha in commits) and "9 days ago" in story
    assert f"\n{LONG}\n" in story and BODY.replace("\n", " ") in story
    assert await follow(editor, "Retry on the client") == ("0001-retry.md", 1)

    await editor.command("ctx.why", editor.uri(path), 4)
    await follow(editor, "Conversation")
    assert "Is the mirror flaky?" in editor.page.read_text()
    await follow(editor, changed[:8])
    assert "+    return retry(mirror.upload, attempts=5" in editor.page.read_text()
    assert await follow(editor, f"{path}:5") == (path, 5)

    await editor.command("ctx.ask", editor.uri(path))
    form = editor.page
    form.write_text("What happens when the mirror rotates its logs?" + form.read_text())
    await until(lambda: editor.page != form)
    assert added[:8] in editor.page.read_text()
    assert await follow(editor, f"{path}:4-9") == (path, 4)
    await editor.command("ctx.ask", editor.uri(path), "Did we consider zebras?")
    assert "Found nowhere: zebras" in editor.page.read_text()

    html = (await editor.ask("ctx/page", command="ctx.why", arguments=[editor.uri(path), 3, 4]))["html"]
    links = [(name, json.loads(unquote(given))) for name, given in re.findall(r'"command:(.+?)\?(.+?)"', html)]
    assert links[0] == ("ctx.showLines", [editor.uri(path), 4, 5, None])
    assert [given[1] for name, given in links if name == "ctx.openCommit"] == [added, changed, tidied]
    with pytest.raises(JsonRpcException, match="not a command that opens a page"):
        await editor.ask("ctx/page", command="ctx.init", arguments=[])

    why = await editor.ask("ctx/why", uri=editor.uri(path), commits=True)
    assert [each["commit"] for each in why["commits"] if each["start"] <= 4 <= each["end"]] == [added]


def test_only_wrapped_prose_is_joined():
    item = "- The mirror drops about one upload in ten while it rotates its"
    kept = "Short line\nAnother\n\n    indented code that is long enough to look like a wrapped line\n    more"
    assert unwrapped(f"{item}\n  logs.\n{item}\n{item}\n\n{kept}") == f"{item} logs.\n{item}\n{item}\n\n{kept}"
