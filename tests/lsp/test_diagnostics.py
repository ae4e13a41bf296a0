import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from lsprotocol import types as lsp

from tests.editor import span, until

Severity = lsp.DiagnosticSeverity
CLEAN = "def total(prices):\n    return sum(prices)\n"


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("ruff.toml", 'lint.select = ["F", "E711"]\n')
    repo.write("a.py", CLEAN)
    repo.commit()
    repo.init()


async def test_a_mistake_shows_before_saving_and_clears_when_removed(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("a.py")
    assert await editor.diagnostics("a.py") == []
    editor.change("a.py", "prises", span(1, 15, 1, 21))
    (found,) = await editor.diagnostics("a.py")
    assert (found.code, found.severity, found.range) == ("F821", Severity.Error, span(1, 15, 1, 21))
    assert repo.read("a.py") == CLEAN
    editor.change("a.py", "c", span(1, 18, 1, 19))
    assert await editor.diagnostics("a.py") == []


async def test_findings_are_pushed_to_a_client_with_no_capabilities(repo, start_editor):
    editor = await start_editor(repo, capabilities=lsp.ClientCapabilities())
    editor.open("a.py", "import os\n")
    (found,) = await editor.diagnostics("a.py")
    assert (found.code, found.data, found.tags) == ("F401", None, None)
    (action,) = await editor.actions("a.py", span(0, 0), ["quickfix"])
    assert list(action.edit.changes) == [editor.uri("a.py")]


@pytest.mark.parametrize(
    ("offered", "chosen", "column"),
    [
        (["utf-8"], "utf-8", 14),
        (["utf-32"], "utf-32", 10),
        (["utf-16"], "utf-16", 11),
        (["utf-8", "utf-16"], "utf-16", 11),
    ],
)
async def test_positions_follow_the_agreed_encoding(repo, start_editor, offered, chosen, column):
    editor = await start_editor(repo, encodings=offered)
    assert editor.started.capabilities.position_encoding == chosen
    editor.open("a.py", 'x = "😀é", 1\n')
    editor.change("a.py", "oops", span(0, column, 0, column + 1))
    (found,) = await editor.diagnostics("a.py")
    assert (found.message, found.range) == ("Undefined name `oops`", span(0, column, 0, column + 4))


@pytest.mark.parametrize("first_line", ["# a\fb\u2028c\x85d\n", "\ufeff# marked\r\n", "# old mac\r"])
async def test_only_the_protocols_line_ends_count(repo, start_editor, first_line):
    editor = await start_editor(repo)
    editor.open("a.py", f"{first_line}x = 1\n")
    editor.change("a.py", " + y", span(1, 99))
    (found,) = await editor.diagnostics("a.py")
    assert found.range == span(1, 8, 1, 9)


async def test_an_old_error_is_a_warning_and_a_new_one_an_error(repo, start_editor):
    repo.write("a.py", "print(old)\n")
    repo.commit()
    editor = await start_editor(repo)
    editor.open("a.py", "print(new)\nprint(old)\n")
    found = await editor.diagnostics("a.py")
    assert [(each.message, each.severity) for each in found] == [
        ("Undefined name `new`", Severity.Error),
        ("Undefined name `old`", Severity.Warning),
    ]


async def test_tiers_follow_the_focus_but_not_the_typing(repo, start_editor):
    repo.write("ruff.toml", 'lint.select = ["E703"]\n')
    repo.write("a.py", "x = 1;\n")
    repo.commit()
    editor = await start_editor(repo)
    editor.open("a.py")
    await editor.diagnostics("a.py")
    editor.change("a.py", "\n", span(1, 0))
    await until(lambda: repo.report("live.json")["phase"] == "typing")
    await until(lambda: repo.report("live.json")["phase"] == "paused")
    assert {each.severity for sent in editor.published("a.py") for each in sent.diagnostics} == {Severity.Information}

    editor.close("a.py")
    editor.open("a.py")
    editor.open("b.py", "")
    await until(lambda: [each.severity for each in editor.shown("a.py")] == [Severity.Hint])
    editor.configure(showBackground=False)
    await until(lambda: editor.shown("a.py") == [])


async def test_settings_reload_from_the_editor_and_from_files(repo, start_editor):
    editor = await start_editor(repo, options={"hide_sources": ["ruff"]})
    editor.open("a.py", "import os\n")
    assert await editor.codes("a.py") == []
    editor.configure(hide_sources=[])
    await until(lambda: editor.shown("a.py"))
    repo.write("ruff.toml", 'lint.select = ["D100"]\n')
    await until(lambda: [each.code for each in editor.shown("a.py")] == ["D100"])
    repo.write(".context/project.yaml", "findings:\n  exclude: [a.py]\n")
    await until(lambda: editor.shown("a.py") == [])


async def test_a_syntax_error_in_another_language(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("a.ts", "export const total = ;\n")
    (found,) = await editor.diagnostics("a.ts")
    assert (found.code, found.severity, found.range) == ("syntax-error", Severity.Error, span(0, 19, 0, 20))


async def test_the_new_error_leads_thousands_of_old_findings(repo, start_editor):
    old = "".join(f"import module{number}\n" for number in range(3000))
    repo.write("a.py", old)
    repo.commit()
    editor = await start_editor(repo)
    editor.open("a.py", old + "oops\n")
    found = await editor.diagnostics("a.py")
    assert (len(found), found[0].code) == (500, "F821")


async def test_two_fixes_on_one_line_are_recomputed(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("a.py", 'x = f"a", f"b"\n')
    first, _ = await editor.actions("a.py", span(0, 5), ["quickfix"])
    editor.apply("a.py", first)
    (second,) = await editor.actions("a.py", span(0, 5), ["quickfix"])
    (edit,) = second.edit.document_changes[0].edits
    assert (edit.range, edit.new_text) == (span(0, 9, 0, 13), '"b"')
    editor.apply("a.py", second)
    assert await editor.codes("a.py") == []


@pytest.mark.parametrize("kind", ["source.fixAll", "source"])
async def test_fix_all_applies_only_safe_fixes_and_leaves_the_disk_alone(repo, start_editor, kind):
    repo.write("ruff.toml", 'fix = true\nunsafe-fixes = false\nlint.select = ["F", "E711"]\n')
    editor = await start_editor(repo)
    editor.open("a.py", 'import os\r\nkept = 1\r\nprint(f"a", kept == None)\r\n')
    (action,) = await editor.actions("a.py", span(1, 0), [kind])
    assert action.kind == "source.fixAll"
    assert [edit.new_text for edit in action.edit.document_changes[0].edits] == ["", 'print("a", kept == None)\r\n']
    editor.apply("a.py", action)
    assert await editor.codes("a.py") == ["E711"]
    (unsafe,) = await editor.actions("a.py", span(1, 0), ["quickfix"])
    assert "may change behaviour" in unsafe.title
    assert not unsafe.is_preferred
    assert repo.read("a.py") == CLEAN


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_a_ruff_that_was_started_ahead_is_not_used_under_other_settings(repo, start_editor):
    repo.write("ruff.toml", 'lint.select = ["F401"]\n')
    editor = await start_editor(repo)
    editor.open("a.py", "")

    def waiting():
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"--stdin-filename={repo.root}/a.py".encode() in (process / "cmdline").read_bytes():
                    return int(process.name)

    async def codes_after(text):
        editor.change("a.py", text)
        codes = await editor.codes("a.py")
        await until(waiting)
        return codes

    assert await codes_after("import os\noops\n") == ["F401"]
    assert await codes_after("import os, sys\noops\n") == ["F401", "F401"]
    os.kill(await until(waiting), signal.SIGKILL)
    assert await codes_after("import sys\noops\n") == ["F401"]
    repo.write("ruff.toml", 'lint.select = ["F821"]\n')
    assert await codes_after("import os\noops\n") == ["F821"]
