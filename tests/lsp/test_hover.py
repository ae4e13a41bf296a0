import re
import sqlite3
from contextlib import closing

import pytest
from lsprotocol import types as lsp
from markdown_it import MarkdownIt

from tests.claude import Session
from tests.editor import span, until

CODE = "def shipping(cents):\n    if cents >= FREE_FROM:\n        return 0\n    return STANDARD_RATE\n"
DECISION = "---\nstatus: accepted\nfiles: [ship.py]\n---\n# Money is counted in cents\n"


async def test_hover_tells_the_request_the_reason_the_commit_and_the_decision(repo, start_editor):
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE).reply(
        "Done. Orders over the limit cost nothing."
    )
    decision = repo.write(".context/decisions/ADR-001.md", DECISION)
    sha = repo.commit("Add shipping (#7)")
    repo.init()
    editor = await start_editor(repo)
    editor.open("ship.py")
    words, facts, governing = (await editor.hover("ship.py", 2)).split("\n\n")
    assert words == "**Why: Ship for free above 50 euros**  \n*Agent:* Orders over the limit cost nothing."
    by, commit = facts.split("  \n")
    assert re.fullmatch(r"\*By:\* dev with Claude Code, just now \(\d{4}-\d\d-\d\d\)", by)
    assert commit == f"*Committed:* {sha[:7]} Add shipping · #7"
    assert governing == f"*Decision:* [ADR-001 Money is counted in cents]({decision.as_uri()})"


async def test_hover_stays_right_while_the_buffer_is_edited(repo, start_editor):
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    repo.commit()
    repo.init()
    editor = await start_editor(repo)
    editor.open("ship.py")
    editor.change("ship.py", "import math\n\n", span(0, 0))
    editor.change("ship.py", "    cents = math.ceil(cents)\n", span(3, 0))
    editor.change("ship.py", " * 2", span(6, 99))
    explained = [line for line in range(1, 10) if await editor.hover("ship.py", line)]
    assert explained == [3, 5, 6]


async def test_logs_are_followed_live_and_published(repo, start_editor):
    repo.init()
    editor = await start_editor(repo)
    session = Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    editor.open("ship.py")
    assert "above 50 euros" in await until(lambda: editor.hover("ship.py", 2))
    session.reply("Added shipping().").ask("Charge half for members").edit(
        "ship.py", "STANDARD_RATE", "STANDARD_RATE // 2"
    )
    editor.change("ship.py", repo.read("ship.py"))
    lines = (await until(lambda: editor.hover("ship.py", 4))).split("  \n")
    assert lines[0] == "**Why: Charge half for members**"
    assert lines[-2:] == ["*Committed:* not yet", "*Earlier:* Ship for free above 50 euros · just now"]
    await until(lambda: len(repo.shared_files()) == 1 and b"half for members" in repo.shared_files()[0].read_bytes())


async def test_a_long_import_shows_progress_and_never_runs_the_repositorys_modules(repo, start_editor):
    repo.init()
    repo.write("json.py", "open('ran', 'w')\n")
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE).reply("word " * 400_000)
    editor = await start_editor(repo)
    editor.open("ship.py")
    await until(lambda: editor.hover("ship.py", 2))
    (reports,) = editor.client.progress_reports.values()
    await until(lambda: reports[-1].kind == "end")
    assert reports[0].title == "Reading agents' logs"
    assert not (repo.root / "ran").exists()


async def test_a_hover_does_not_wait_while_many_records_are_indexed(repo, start_editor):
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    repo.init()
    repo.commit()
    colleague = repo.clone(repo.root.parent / "colleague")
    session = Session(colleague)
    for number in range(200):
        session.ask(f"Add rate {number}. " + "More words. " * 300).write(
            f"rate{number}.py", f"RATE = {number} * CENTS\n"
        )
    colleague.init()
    colleague.commit()
    editor = await start_editor(repo)
    editor.open("ship.py")
    assert "above 50 euros" in await editor.hover("ship.py", 2)
    with closing(sqlite3.connect(next(repo.root.glob(".context/.ctxd/index-*.db")), timeout=60)) as busy:
        busy.execute("BEGIN IMMEDIATE")
        for file in colleague.shared_files():
            repo.write(file.relative_to(colleague.root), file.read_bytes())
        assert "above 50 euros" in await editor.hover("ship.py", 2)
    repo.write("rate7.py", colleague.read("rate7.py"))
    editor.open("rate7.py")
    assert "Add rate 7." in await until(lambda: editor.hover("rate7.py", 1))


async def test_a_long_history_is_indexed_in_the_background_with_a_progress_bar(repo, start_editor):
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    repo.init()
    repo.commit()
    clone = repo.clone(repo.root.parent / "clone")
    (file,) = clone.shared_files()
    records = file.read_bytes()
    file.unlink()
    clone.ctx("log")
    file.write_bytes(records + (b" " * 1_000_000 + b"\n") * 13)
    with closing(sqlite3.connect(next(clone.root.glob(".context/.ctxd/index-*.db")))) as busy:
        busy.execute("BEGIN IMMEDIATE")
        editor = await start_editor(clone)
        editor.open("ship.py")
        assert await editor.hover("ship.py", 2) == ""
        assert "F821" in await editor.codes("ship.py")
        (reports,) = await until(editor.client.progress_reports.values)
        await until(lambda: reports)
        assert reports[0].title == "Indexing the history"
    assert "above 50 euros" in await until(lambda: editor.hover("ship.py", 2))


async def test_records_that_git_cleans_away_are_published_again(repo, start_editor):
    repo.init()
    repo.commit()
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    repo.git("add", "ship.py")
    editor = await start_editor(repo)
    await until(repo.shared_files)
    repo.git("clean", "-xfd", status=None)
    await until(lambda: repo.shared_files() and repo.report("live.json") and repo.report("index.json"))
    editor.open("ship.py")
    assert "above 50 euros" in await editor.hover("ship.py", 2)


@pytest.mark.parametrize(
    "prompt",
    [
        "Close the <div and the <!-- comment",
        "Use this:\n```python\nprint(1)",
        "See ![x](http://example.invalid/a.png) and [run](command:ctx.init) <script>",
        "a **bold _claim with `one backtick &amp; more \\",
    ],
)
async def test_a_prompt_stays_text(repo, start_editor, prompt):
    Session(repo).ask(prompt).write("ship.py", CODE).reply("Wrote `shipping`.")
    repo.write(".context/decisions/ADR-001.md", DECISION)
    repo.init()
    editor = await start_editor(repo)
    editor.open("ship.py")
    parser = MarkdownIt()
    parser.validateLink = lambda url: True  # editors allow file: and command: links
    blocks = parser.parse(await editor.hover("ship.py", 1))
    assert {block.type for block in blocks} == {"paragraph_open", "inline", "paragraph_close"}
    tokens = [token for block in blocks for token in block.children or []]
    kinds = [token.type for token in tokens]
    assert [kinds.count(kind) for kind in ("strong_open", "em_open", "link_open", "code_inline")] == [1, 4, 1, 1]
    assert not {"html_inline", "image"} & set(kinds)
    assert {f"{lead} {' '.join(prompt.split())}" for lead in ("Why:", "")} & {token.content for token in tokens}


async def test_neovim_gets_no_escapes_and_no_bare_brackets(repo, start_editor):
    prompt = "Mend <b>it</b> in a.__init__ (a[0] * 2), see `x y`, `a`*b and [run](command:x) \\"
    Session(repo).ask(prompt).write("ship.py", CODE)
    repo.init()
    editor = await start_editor(repo, name="Neovim")
    editor.open("ship.py")
    why = (await editor.hover("ship.py", 1)).split("  \n")[0].removeprefix("**Why: ").removesuffix("**")
    parts = MarkdownIt().parseInline(why)[0].children
    assert "".join(each.content for each in parts) == prompt.replace("`x y`", "x y")
    assert {each.type for each in parts} == {"text", "code_inline"}
    assert why.count("\\") == 1 and not any("[" in each.content for each in parts if each.type == "text")


async def test_a_note_does_not_hide_the_prompt_that_wrote_its_lines(repo, start_editor):
    Session(repo).ask("Ship for free above 50 euros").write("ship.py", CODE)
    repo.init()
    repo.ctx("log", "Agreed with marketing", "--file", "ship.py:2")
    editor = await start_editor(repo)
    editor.open("ship.py")
    hover = await editor.hover("ship.py", 2)
    assert "**Why: Agreed with marketing**" in hover and "*Earlier:* Ship for free above 50 euros" in hover


async def test_plain_text_for_a_client_without_markdown(repo, start_editor):
    Session(repo).ask("Ship *everything* for free").write("ship.py", CODE)
    repo.init()
    editor = await start_editor(repo, capabilities=lsp.ClientCapabilities())
    editor.open("ship.py")
    assert (await editor.hover("ship.py", 1)).startswith("Why: Ship *everything* for free\nBy: dev")
