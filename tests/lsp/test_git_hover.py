"""Hovers on lines that only git explains."""

import os
import shutil

import pytest

from tests.editor import span
from tests.history.test_origins import MESSAGE, RETRY, change


@pytest.fixture
def origin(repo):
    repo.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    repo.write("sync.py", f"{RETRY}\n")
    sha = repo.commit(MESSAGE)
    change(repo, "Try five times", "sync.py", "attempts=3", "attempts=5")
    return sha


async def test_an_unsaved_buffer_in_a_repository_without_a_store(repo, origin, start_editor):
    editor = await start_editor(repo)
    editor.open("sync.py")
    editor.change("sync.py", "import time\n", span(0, 0))
    why, body, by, changed = (await editor.hover_with("Retry pushes", "sync.py", 2)).split("  \n")
    assert (why, body) == ("**Why: Retry pushes that the mirror refuses**", "*Commit:* It drops one in ten.")
    assert (
        by.startswith("*By:* dev, just now (") and f"[{origin[:7]}](https://github.com/acme/shop/commit/{origin})" in by
    )
    assert "(https://github.com/acme/shop/pull/12)" in by and changed.startswith("*Changed:* Try five times")
    assert [await editor.hover("sync.py", line) for line in (1, 8)] == ["", ""]
    await editor.command("ctx.why", editor.uri("sync.py"), 1)
    assert "It drops one in ten." in editor.page.read_text() and "Try five times" in editor.page.read_text()
    assert not repo.git("status", "--porcelain", "--ignored")


async def test_a_new_commit_is_followed_and_one_that_says_nothing_gets_no_hover(repo, origin, start_editor):
    editor = await start_editor(repo)
    editor.open("sync.py")
    await editor.hover_with("Retry pushes", "sync.py", 1)
    editor.save("sync.py", repo.read("sync.py") + "PUSH_TIMEOUT = 30\n")
    repo.commit("wip")
    await editor.hover_with("Retry pushes", "sync.py", 1)
    assert await editor.hover("sync.py", 8) == ""
    repo.git("commit", "--amend", "-m", "Give up on a silent mirror <b>after</b> half a minute")
    assert "\\<b" in await editor.hover_with("Give up on a silent mirror", "sync.py", 8)


async def test_a_setting_turns_them_off(repo, origin, start_editor):
    editor = await start_editor(repo, options={"git_hover": False})
    editor.open("sync.py")
    assert await editor.hover("sync.py", 2) == ""
    editor.configure(git_hover=True)
    await editor.hover_with("Retry pushes", "sync.py", 2)


async def test_blame_answers_while_the_walk_is_held_up(repo, origin, start_editor, scratch):
    gate, slow_git = scratch / "gate", scratch / "bin/git"
    wait = f'case "$*" in *--full-diff*) until [ -e {gate} ]; do sleep 0.05; done;; esac'
    repo.write(slow_git, f'#!/bin/sh\n{wait}\nexec {shutil.which("git")} "$@"\n').chmod(0o755)
    repo.env["PATH"] = f"{slow_git.parent}{os.pathsep}{repo.env['PATH']}"
    editor = await start_editor(repo)
    editor.open("sync.py")
    assert "still being read" in await editor.hover_with("Try five times", "sync.py", 1)
    gate.touch()
    assert "still being read" not in await editor.hover_with("Retry pushes", "sync.py", 1)
