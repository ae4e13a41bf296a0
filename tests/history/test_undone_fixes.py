"""The guard, on git's history alone: what it asks about, and when it stays quiet."""

import time

import pytest
from lsprotocol import types as lsp

from tests.claude import Session
from tests.editor import span, until
from tests.hooks import Agent

FAULTY = """def anchor(title, used):
    slug = slugify(title.strip())
    while slug in used:
        slug = bump_suffix(slug)
    used.add(slug)
    return slug


def heading(level, title, used):
    depth = min(level, 5)
    log_heading(title, verbose=True)
    return render_heading(depth, anchor(title, used), title)
"""
CHECK = "    if not slug:\n        slug = FALLBACK_ANCHOR\n"
FIXED = FAULTY.replace("    while", f"{CHECK}    while")
FIX = "Keep the anchor when the title is empty (#812)\n\nLinks to such a heading crashed the build."
TOC = "toc.py"


@pytest.fixture
def fix(repo):
    repo.write(TOC, FAULTY)
    repo.commit("Add a table of contents", at=time.time() - 9000)
    repo.write(TOC, FIXED)
    return repo.commit(FIX, at=time.time() - 8000)


def undone(repo, *options):
    return [each["commit"] for each in repo.json("review", *options)["undone"]]


def commit_change(repo, message, old, new, path=TOC):
    assert old in repo.read(path)
    repo.write(path, repo.read(path).replace(old, new))
    return repo.commit(message)


@pytest.mark.parametrize(
    ("new", "is_undone"),
    [
        ("", True),
        ("    # if not slug:\n    #     slug = FALLBACK_ANCHOR\n", True),
        ("    audit_titles(title)\n", True),
        ("    if not slug: slug = FALLBACK_ANCHOR  # Empty titles.\n", False),
        ("    if not slug:\n        slug = DEFAULT_ANCHOR\n", False),
        (f"{CHECK}    slug = slug.lower()\n", False),
    ],
)
def test_a_removal_is_told_from_a_revision(repo, fix, new, is_undone):
    repo.write(TOC, FIXED.replace(CHECK, new))
    assert undone(repo) == [fix] * is_undone


@pytest.mark.parametrize(
    ("faulty", "fixed"),
    [
        ("min(level, 5)", "min(level, 6)"),
        ("    log_heading(title, verbose=True)\n", ""),
        ("    used.add(slug)\n", "        used.add(slug)\n"),
        ("title.strip()", "title.strip"),
    ],
)
def test_a_fix_that_changed_a_token_or_only_deleted_needs_no_word_fix(repo, fix, faulty, fixed):
    sha = commit_change(repo, "Match what browsers do", faulty, fixed)
    text = repo.read(TOC)
    assert sha[:7] in Agent(repo).edit(TOC, text, FIXED)
    assert undone(repo) == [sha]


def test_a_third_value_is_no_return_to_the_first(repo, fix):
    commit_change(repo, "Fix the deepest heading", "level, 5", "level, 6")
    repo.write(TOC, FIXED.replace("level, 5", "level, 7"))
    assert undone(repo) == []


def test_a_fix_is_known_after_a_rename_a_formatter_and_other_line_ends(repo, fix):
    repo.git("mv", TOC, "contents page.py")
    repo.commit("Rename the module")
    commit_change(repo, "Reformat", "    ", "\t", "contents page.py")
    repo.write("contents page.py", "\ufeff" + FAULTY.replace("    ", "\t").replace("\n", "\r\n"))
    assert undone(repo) == [fix]


def test_moved_lines_tidying_and_the_branchs_own_commits_are_left_alone(repo, fix):
    repo.write(TOC, FAULTY)
    repo.write("slugs.py", f"def safe(slug):\n{CHECK}    return slug\n")
    assert undone(repo) == []
    repo.git("reset", "--hard")
    repo.git("clean", "-f")
    commit_change(repo, "Satisfy the linter", "verbose=True", "verbose=1")
    repo.write(TOC, FIXED)
    assert undone(repo) == []
    repo.git("checkout", "-qb", "work")
    repo.commit("Refactor")
    commit_change(repo, "Fix the deepest heading", "level, 5", "level, 6")
    commit_change(repo, "Go back", "level, 6", "level, 5")
    assert undone(repo, "--base", "main") == []


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_an_agent_is_asked_once_with_no_store_and_no_logs(repo, fix, name):
    agent, before = Agent(repo, name), sorted(repo.root.rglob("*"))
    assert (agent.start(), agent.prompt("Simplify the anchors")) == ("", "")
    told = agent.edit(TOC, CHECK, "")
    assert f'toc.py:3. It takes back {fix[:7]} (#812): "Keep the anchor when the title is empty"' in told
    assert "crashed the build" in told and sorted(repo.root.rglob("*")) == before
    repo.git("checkout", TOC)
    assert agent.edit(TOC, CHECK, "") == ""
    repo.git("checkout", TOC)
    assert fix[:7] in Agent(repo, name).shell(f"sed -i 3,4d {TOC}")


def test_an_agent_is_not_asked_about_its_own_commit_or_a_move_in_two_edits(repo, fix):
    agent = Agent(repo)
    agent.edit(TOC, "level, 5", "level, 6")
    agent.shell("git commit -qam 'Fix the deepest heading'")
    assert agent.edit(TOC, "level, 6", "level, 5") == ""
    repo.write("slugs.py", f"def safe(slug):\n{CHECK}    return slug\n")
    assert agent.edit(TOC, CHECK, "") == ""


def test_a_worker_follows_new_commits_and_rewritten_history(repo, fix):
    repo.init()
    repo.commit()
    repo.run("ctxd", "start")
    try:
        assert fix[:7] in Agent(repo).edit(TOC, CHECK, "")
        repo.git("checkout", TOC)
        commit_change(repo, "Allow six levels", "level, 5", "level, 6")
        assert "Allow six levels" in Agent(repo).edit(TOC, "level, 6", "level, 5")
        repo.git("checkout", TOC)
        repo.git("commit", "--amend", "-m", "HTML has six levels")
        assert "HTML has six" in Agent(repo).edit(TOC, "level, 6", "level, 5")
        assert fix[:7] in Agent(repo).edit(TOC, CHECK, "")
        repo.git("checkout", TOC)
        repo.write("slugs.py", f"def safe(slug):\n{CHECK}    return slug\n")
        assert Agent(repo).edit(TOC, CHECK, "") == ""
    finally:
        repo.run("ctxd", "stop")


def test_a_prompt_and_its_commit_are_one_question(repo):
    repo.write(TOC, FAULTY)
    repo.commit("Add a table of contents", at=time.time() - 9000)
    Session(repo, clock=time.time() - 900).ask("Fix the crash on empty titles").edit(
        TOC, "    while", f"{CHECK}    while"
    )
    repo.init()
    sha = repo.commit(FIX)
    told = Agent(repo).edit(TOC, CHECK, "")
    assert told.count("- At ") == 1 and "crash on empty titles" in told and sha[:7] in told
    (entry,) = repo.json("review")["undone"]
    assert (entry["commit"], entry["intent"]) == (sha, repo.json("log")["intents"][0]["id"])


async def question(editor):
    (found,) = await until(lambda: [each for each in editor.shown(TOC) if each.code == "undone-fix"])
    await editor.diagnostics(TOC)
    return found, {each.title: each for each in await editor.actions(TOC, found.range)}


async def test_a_person_can_see_the_commit_restore_the_lines_or_say_it_is_meant(repo, fix, start_editor):
    editor = await start_editor(repo)
    editor.open(TOC)
    editor.change(TOC, "", span(2, 0, 4, 0))
    found, actions = await question(editor)
    assert (found.range.start.line, found.severity) == (2, lsp.DiagnosticSeverity.Information)
    assert (
        found.message == f"This takes back {fix[:7]} (#812): “Keep the anchor when the title is empty”. Is that meant?"
    )
    await editor.execute(actions[f"Show the commit {fix[:7]}"])
    assert "crashed the build" in editor.page.read_text() and "+    if not slug:" in editor.page.read_text()
    (edit,) = actions["Restore the lines (undone-fix)"].edit.document_changes[0].edits
    assert (edit.range, edit.new_text) == (span(2, 0), CHECK)
    editor.edit(TOC, [edit])
    assert "undone-fix" not in await editor.codes(TOC)

    editor.change(TOC, FAULTY)
    await editor.diagnostics(TOC)
    await editor.execute((await question(editor))[1]["This is meant"])
    editor.change(TOC, f"import re\n{FAULTY}".replace("while slug in", "while  slug in"))
    assert "undone-fix" not in await editor.codes(TOC)
    assert not repo.git("status", "--porcelain", "--ignored")


async def test_saying_that_it_is_meant_can_record_why(repo, fix, start_editor):
    repo.init()
    editor = await start_editor(repo)
    repo.write(TOC, FAULTY)
    editor.open(TOC)
    await editor.execute((await question(editor))[1]["This is meant: record why…"])
    editor.page.write_text("slugify never returns an empty text now\n")
    await until(lambda: "undone-fix" not in [each.code for each in editor.shown(TOC)])
    assert repo.why(TOC)[3] == "slugify never returns an empty text now"
    assert "never returns an empty text" in repo.ctx("review").stdout
