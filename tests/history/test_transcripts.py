"""Transcripts that Entire and SpecStory keep in a repository. Their shapes follow those of public repositories."""

import json
import time

import pytest

from ctx_ls.base.clock import to_iso
from ctx_ls.history.transcripts.specstory_edits import patches_in
from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX
from tests.history.test_privacy import made_up

BRANCH, THEIR_ROOT = "entire/checkpoints/v1", "/Users/mate/work/shop"
TOKEN = "ghp_" + made_up(36)


def checkpoint(repo, ref, folder, session, *parts, agent="Claude Code"):
    """Commits a copy of a log on a ref, as a teammate's Entire does."""
    files = {"metadata.json": json.dumps({"session_id": session, "agent": agent})}
    files |= {"full.jsonl" + f".{number:03}" * bool(number): part for number, part in enumerate(parts)}
    has_parent = repo.git("for-each-ref", ref)
    stream = f"commit {ref}\ncommitter mate <mate@example.invalid> {int(time.time())} +0000\ndata 0\n"
    stream += f"from {ref}^0\n" if has_parent else ""
    stream += "".join(
        f"M 644 inline {folder}/{name}\ndata {len(text.encode())}\n{text}\n" for name, text in files.items()
    )
    repo.git("fast-import", "--quiet", stdin=stream)


def as_theirs(session, root=THEIR_ROOT):
    return session.log.read_text().replace(str(session.repo.root), root)


def everything_cached(repo):
    return b"".join(path.read_bytes() for path in (repo.home / ".cache").rglob("*") if path.is_file())


@pytest.fixture
def clone(repo, scratch):
    session = Session(repo).ask(f"{SHIP}, with {TOKEN}").write("src/ship.py", SHIPPING)
    checkpoint(repo, f"refs/heads/{BRANCH}", "a1/b2c3d4e5f6/0", session.id, as_theirs(session))
    session.ask(LEVY).write("src/tax.py", TAX).write(repo.home / "other/README.md", "Another project\n")
    checkpoint(repo, f"refs/heads/{BRANCH}", "0f/1e2d3c4b5a/0", session.id, as_theirs(session))
    repo.write("src/tax.py", TAX + BY_HAND)
    repo.write("README.md", "Another project\n")
    repo.commit("Add shipping and tax")
    return repo.clone(scratch / "clone", scratch / "reader")


async def test_a_plain_clone_is_explained_from_entires_branch(clone, start_editor):
    editor = await start_editor(clone)
    editor.open("src/tax.py")
    assert "mate" in await editor.hover_with(LEVY, "src/tax.py", 1)
    assert [*clone.why("src/tax.py").values()] == [LEVY] * 3 + [None] * 3
    assert "a request by mate to Claude Code" in clone.ctx("why", "src/ship.py:2").stdout
    listed = [(each["source"], each["files"]) for each in clone.json("log")["intents"]]
    assert listed == [("entire", ["src/tax.py"]), ("entire", ["src/ship.py"])]
    assert "conversation" in [each["kind"] for each in clone.json("ask", "tax by country")["answers"]]
    assert TOKEN.encode() not in everything_cached(clone)
    assert (clone.git("status", "--porcelain", "--ignored"), (clone.root / ".git/ctx").exists()) == ("", False)


def test_transcripts_are_never_published_and_follow_redactions_patterns_and_the_branch(clone):
    clone.json("log")
    clone.init()
    clone.ctx("import")
    assert (len(clone.prompts()), clone.shared_files()) == (2, [])
    assert LEVY not in clone.ctx("export").stdout

    redacted = clone.ctx("redact", clone.why("src/tax.py", "id")[1]).stdout
    assert "still hold" in redacted
    assert LEVY.encode() not in everything_cached(clone) + clone.stored_bytes()
    clone.write(".context/project.yaml", "privacy:\n  patterns: ['50 euros']\n")
    assert [each.partition(",")[0] for each in clone.prompts()] == ["Ship for free above [REDACTED:CUSTOM]"]
    clone.git("branch", "-rD", f"origin/{BRANCH}")
    assert clone.prompts() == []


def test_a_turn_in_both_the_log_and_a_checkpoint_is_ones_own_and_is_shared(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    checkpoint(repo, f"refs/heads/{BRANCH}", "a1/b2c3d4e5f6/0", session.id, session.log.read_text())
    repo.write(".context/project.yaml", "")
    repo.commit()
    assert repo.why("ship.py", "source")[1] == "entire"
    repo.init()
    assert [(each["source"], each["author"]) for each in repo.json("log")["intents"]] == [(None, "dev")]
    assert SHIP in repo.shared_files()[0].read_text()


def test_checkpoints_of_other_shapes_and_systems(repo):
    cut = Session(repo).ask(SHIP).write("src/ship.py", SHIPPING)
    first, _, rest = as_theirs(cut, "C:\\\\work\\\\shop").partition("\n")
    checkpoint(repo, "refs/entire/checkpoints/f6/a1b2c3d4e5f6", "0", cut.id, first, rest, agent="Agent")
    cleared = Session(repo).ask(LEVY).write("src/tax.py", TAX)
    checkpoint(repo, f"refs/remotes/up/{BRANCH}", "0f/1e2d3c4b5a/0", cut.id, as_theirs(cleared))
    call = {"id": "1", "name": "write_file", "status": "success"}
    call["args"] = {"file_path": f"{THEIR_ROOT}/src/refund.py", "content": BY_HAND}
    said = [{"type": "user", "content": "Refund an order"}, {"type": "gemini", "content": "", "toolCalls": [call]}]
    messages = [each | {"id": each["type"], "timestamp": to_iso(time.time())} for each in said]
    chat = json.dumps({"sessionId": "g", "messages": messages}, indent=2)
    checkpoint(repo, f"refs/remotes/up/{BRANCH}", "1f/1e2d3c4b5a/0", "g", chat, agent="Gemini CLI")
    checkpoint(repo, f"refs/remotes/up/{BRANCH}", "2f/1e2d3c4b5a/0", "odd", "not a log", agent="Acme")
    fee = "def fee(order):\n    return order.weight * RATE\n"
    state = {"status": "completed", "input": {"filePath": f"{THEIR_ROOT}/src/fee.py", "content": fee}}
    parts = {
        "user": {"type": "text", "text": "Add a fee"},
        "assistant": {"type": "tool", "tool": "write", "id": "1", "state": state},
    }
    times = {"time": {"created": time.time() * 1000}}
    messages = [{"info": {"role": role} | times, "parts": [part]} for role, part in parts.items()]
    export = json.dumps({"info": {"id": "o", "directory": THEIR_ROOT}, "messages": messages}, indent=2)
    checkpoint(repo, f"refs/remotes/up/{BRANCH}", "3f/1e2d3c4b5a/0", "o", export, agent="OpenCode")
    repo.write("src/refund.py", BY_HAND)
    repo.write("src/fee.py", fee)
    repo.commit()
    assert "Skipped 1 transcript" in repo.ctx("log").stderr
    assert [repo.why(f"src/{name}.py")[1] for name in ("ship", "tax", "refund")] == [SHIP, LEVY, "Refund an order"]
    assert repo.why("src/fee.py")[1] == "Add a fee"


def tool(name, body, summary=""):
    head = f'<tool-use data-tool-type="write" data-tool-name="{name}"><details>'
    return f"{head}\n<summary>Tool use: **{name}**{summary}</summary>\n\n{body}\n</details></tool-use>"


def story(session, *messages):
    """Messages are the person's and the agent's in turn."""
    stamp = time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(time.time() - 5))
    roles = [f"_**User ({stamp})**_", f"_**Agent (some-model {stamp})**_"] * len(messages)
    body = "\n\n---\n\n".join(f"{role}\n\n{text}" for role, text in zip(roles, messages, strict=False))
    header = f"<!-- Generated by SpecStory, Markdown v2.1.0 -->\n\n<!-- Claude Code Session {session} ({stamp}) -->"
    return f"{header}\n\n{body}\n"


def written(path, code):
    return tool("Write", f"```python\n{code}\n```\n\n```text\nFile created successfully at: {THEIR_ROOT}/{path}\n```")


def test_specstory_explains_lines_until_the_agents_own_log_does(repo):
    session = Session(repo).ask(SHIP).write("src/ship.py", SHIPPING)
    quoting = tool("Bash", "```text\n_**User**_\n\nA quoted prompt\n```")
    command = (
        "<command-message>tax</command-message>\n<command-name>/tax</command-name>\n<command-args>DE</command-args>"
    )
    text = story(
        session.id,
        *(
            f"{SHIP}, with {TOKEN}",
            f"{quoting}\n\n{written('src/ship.py', SHIPPING)}\n\nShipping is free from 50 euros.",
        ),
        *(f"{command}\n\n_**User**_\n\nThe command's own text", written("src/tax.py", TAX)),
    )
    repo.write(".specstory/history/ship.md", "\ufeff" + text.replace("\n", "\r\n"))
    repo.write(".specstory/history/ship-renamed.md", text)
    (repo.root / ".specstory/history/outside.md").symlink_to(repo.write(repo.home / "a.md", story("x", "Outside")))
    repo.write("src/tax.py", TAX)
    repo.commit()
    assert [each.partition(",")[0] for each in repo.prompts()] == [SHIP, "/tax DE"]
    assert (repo.why("src/ship.py", "reason")[1], repo.why("src/tax.py")[3]) == (
        "Shipping is free from 50 euros.",
        "/tax DE",
    )
    assert TOKEN.encode() not in everything_cached(repo)
    repo.init()
    assert [(each["prompt"], each["source"]) for each in repo.json("log")["intents"]] == [(SHIP, None)]


CHUNK = "**Chunk 1**\nLines added: 1, lines removed: 1\n\n```diff\n@@ -1,2 +1,2 @@\n  a\n- b\n+ &#96;c&#96; &lt; d\n```"
OLD_AND_NEW = [("a\nb\n", "a\n`c` < d\n")]
PATCH = "@@\n a\n-b\n+`c` < d\n"
REPLACED = "- filePath: `/r/a.py`\n- newString:\n\n```\na\n`c` < d\n```\n\n- oldString:\n\n```\na\nb\n```\n"
LISTED = "- replacements:\n\n```\n[map[filePath:/r/a.py newString:x\ny oldString:x] "
LISTED += "map[filePath:/r/b.py newString:z oldString:]]\n```"
CREATED = 'Parameters:\n\n```json\n{\n  "file_path": "/r/a.py"\n}\n```\n'
CREATED += 'Result:\n\n```json\n{\n  "textEditContent": "a &gt; b"\n}\n```'


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (tool("search_replace", CHUNK, " • Edit file: a.py"), [("a.py", OLD_AND_NEW)]),
        (f"<details><summary>Edit file: f:\\r\\a.py</summary>\n\n{CHUNK}\n</details>", [("f:\\r\\a.py", OLD_AND_NEW)]),
        (tool("edit_file", f"**Apply failed**\n\n{CHUNK}", " • Edit file: a.py"), []),
        (tool("apply_patch", f"**Update: `a.py`**\n\n```diff\n{PATCH}```"), [("a.py", OLD_AND_NEW)]),
        (
            tool("apply_patch", f"```diff\n*** Begin Patch\n*** Update File: a.py\n{PATCH}*** End Patch\n```"),
            [("a.py", OLD_AND_NEW)],
        ),
        (tool("replace_string_in_file", f"**Input:**\n\n{REPLACED}"), [("/r/a.py", OLD_AND_NEW)]),
        (
            tool("multi_replace_string_in_file", f"**Input:**\n\n{LISTED}"),
            [("/r/a.py", [("x", "x\ny")]), ("/r/b.py", [("", "z")])],
        ),
        (tool("copilot_createFile", CREATED), [("/r/a.py", [("", "a > b")])]),
        (tool("write_file", "Path: `a.md`\n\n```md\n```sh\nls\n```\n```"), [("a.md", [("", "```sh\nls\n```\n")])]),
        (tool("Edit", "```text\nThe file /r/a.py has been updated successfully.\n```"), [("/r/a.py", [])]),
        (tool("Write", "```py\nx\n```\n\n```text\n<tool_use_error>File has not been read yet.\n```"), []),
        (tool("Read", "Path: `a.py`\n\n```py\nx\n```"), []),
    ],
)
def test_each_rendering_of_an_edit(block, expected):
    assert [(patch.path, patch.parts) for patch in patches_in(block)] == expected
