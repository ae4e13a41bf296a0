"""Modes, silent fixes, the off switch, and the moments for a summary."""

import pytest
import pytest_lsp
from lsprotocol import types as lsp

from tests.editor import until

UNTIDY = "import sys\nimport os\nimport re\n\nprint( os, sys )\n\nprint( 1 )\n"


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("ruff.toml", 'lint.select = ["F", "I"]\n[format]\n')
    repo.write("a.py", "")
    repo.init()
    repo.commit()


@pytest.mark.parametrize(("mode", "tier"), [("flow", "background"), ("balanced", "relevant"), ("quality", "immediate")])
async def test_a_new_warning_by_mode(repo, start_editor, mode, tier):
    repo.write("a.py", "import os\n")
    editor = await start_editor(repo, options={"mode": mode})
    editor.open("a.py")
    await until(lambda: [each["scope_type"] for each in repo.report(f"{tier}.json")["findings"]] == ["current_file"])


@pytest.mark.parametrize(
    ("options", "fixed"),
    [
        ({}, []),
        ({"mode": "flow"}, ["I001", "format", "format"]),
        ({"mode": "flow", "autoFix": {"enabled": False}}, []),
        ({"autoFix": {"enabled": True, "categories": ["formatting"], "maxPerFile": 1}}, ["format"]),
    ],
)
async def test_silent_fixes_go_through_the_editor_and_are_logged(repo, start_editor, options, fixed):
    editor = await start_editor(repo, options=options)
    editor.open("a.py", UNTIDY)
    edits = await editor.will_save("a.py")
    assert (len(edits), repo.read("a.py"), repo.report("auto_fixed.json")["count"]) == (len(fixed), "", 0)
    if fixed:
        editor.edit("a.py", edits)
        editor.saved("a.py")
        logged = await until(lambda: repo.report("auto_fixed.json")["findings"])
        assert sorted(each["code"] for each in logged) == fixed


@pytest.mark.parametrize(
    ("text", "new_texts"),
    [
        ("import sys\nimport os\ndef f():\n    return os, sys\n", ["import os\nimport sys\n\n\n"]),
        ("x = 1\ny=2", ["y = 2"]),
    ],
)
async def test_silent_fixes_add_no_stray_lines(repo, start_editor, text, new_texts):
    editor = await start_editor(repo, options={"mode": "flow"})
    editor.open("a.py", text)
    assert [edit.new_text for edit in await editor.will_save("a.py")] == new_texts


async def test_a_fix_that_the_editor_dropped_is_not_logged(repo, start_editor):
    editor = await start_editor(repo, options={"mode": "flow"})
    editor.open("a.py", UNTIDY)
    assert await editor.will_save("a.py")
    editor.save("a.py", UNTIDY)
    await until(lambda: repo.report("metadata.json")["total"])
    assert repo.report("auto_fixed.json")["count"] == 0


@pytest.mark.parametrize("answer", ["Apply", "Not now"])
async def test_a_fix_that_needs_confirmation(repo, start_editor, answer):
    capabilities, asked, applied = pytest_lsp.client_capabilities("neovim"), [], []
    options = {"mode": "flow", "auto_fix": {"require_confirmation": True}}
    editor = await start_editor(repo, options=options, capabilities=capabilities)
    editor.answer(lsp.WINDOW_SHOW_MESSAGE_REQUEST, asked, lsp.MessageActionItem(answer))
    editor.answer(lsp.WORKSPACE_APPLY_EDIT, applied, lsp.ApplyWorkspaceEditResult(True))
    editor.open("a.py", UNTIDY)
    assert await editor.will_save("a.py") == []
    editor.save("a.py", UNTIDY)
    await until(lambda: asked)
    if answer == "Apply":
        await until(lambda: repo.report("auto_fixed.json")["count"])
    await editor.hover("a.py", 1)
    assert (len(applied), repo.read("a.py")) == (answer == "Apply", UNTIDY)


async def test_a_files_name_makes_no_link_in_the_question_about_its_fixes(repo, start_editor):
    options, asked = {"mode": "flow", "auto_fix": {"require_confirmation": True}}, []
    editor = await start_editor(repo, options=options, capabilities=pytest_lsp.client_capabilities("neovim"))
    editor.answer(lsp.WINDOW_SHOW_MESSAGE_REQUEST, asked, lsp.MessageActionItem("Not now"))
    editor.open("[a](b).py", UNTIDY)
    editor.save("[a](b).py", UNTIDY)
    await until(lambda: asked)
    assert asked[0].message.endswith(" to [a] (b).py?")


async def test_the_switch_turns_the_store_off_and_on(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("a.py", "print(oops)\n")
    assert await editor.codes("a.py") == ["F821"]
    repo.write(".context/project.yaml", "findings: {enabled: false}\n")
    await until(lambda: not editor.shown("a.py") and not repo.report("live.json") and not repo.report("index.json"))
    assert "turned off" in repo.ctx("findings").stderr
    repo.write(".context/project.yaml", "")
    await until(lambda: editor.shown("a.py") and repo.report("index.json"))


async def test_what_was_deferred_is_summed_up_at_a_breakpoint(repo, start_editor):
    def told(occasion):
        return [message for message in editor.messages if occasion in message]

    repo.write("lib/old.py", "import os\n")
    repo.commit()
    editor = await start_editor(repo, options={"modes": {"balanced": {"batch_interval": "never"}}})
    editor.open("lib/old.py")
    editor.open("a.py")
    editor.save("a.py", "import os\n")
    await until(lambda: repo.report("index.json")["before_commit"]["count"] == 1)
    repo.git("checkout", "-qb", "other")
    assert "1 warning (1 fixable) in a.py." in (await until(lambda: told("Left on main")))[0]
    repo.git("add", "a.py")
    await until(lambda: told("Before you commit"))
    assert len(told("warning")) == 2


async def test_leaving_a_folder_brings_up_what_was_left_in_it(repo, start_editor):
    repo.write("lib/b.py", "import os\n")
    editor = await start_editor(repo)
    editor.open("lib/b.py")
    await until(lambda: [each["seen_by_user"] for each in repo.report("relevant.json")["findings"]] == [True])
    editor.open("a.py")
    await editor.told("Left behind: 1 warning")


async def test_one_new_error_among_five_thousand_old_findings_comes_first(repo, start_editor):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.write("a.py", old := "".join(f"print(old_{number})\n" for number in range(5000)))
    repo.commit()
    editor = await start_editor(repo)
    editor.open("a.py")
    editor.save("a.py", old + "print(fresh)\n")
    first, second, *rest = await editor.diagnostics("a.py")
    assert (first.range.start.line, first.severity, second.severity, len(rest)) == (5000, 1, 2, 498)
    await until(lambda: repo.report("index.json")["check_now"]["preview"] == "a.py:5001: Undefined name `fresh`")
