"""Dismissing in an editor: what stays hidden, what "Fix all" spares, and how it is undone."""

from lsprotocol import types as lsp

from tests.editor import span, until
from tests.history.test_privacy import made_up
from tests.lsp.test_forwarded import listed, told

ESLINT = """export default [{rules: {
  "no-var": "error", "prefer-const": "error", quotes: "error", semi: "error", "no-extra-boolean-cast": "error",
}}];
"""


async def choose(editor, path, where, title):
    (action,) = [each for each in await editor.actions(path, where) if each.title.startswith(title)]
    await editor.execute(action)


async def shows(editor, path, *expected):
    await until(lambda: sorted((each.range.start.line, each.code) for each in editor.shown(path)) == [*expected])


def after(text, edits):
    lines = text.splitlines(keepends=True)
    for edit in reversed(edits):
        lines[edit.range.start.line : edit.range.end.line] = [edit.new_text]
    return "".join(lines)


async def fixed(editor, path, text):
    (action,) = await editor.actions(path, span(0, 0), ["source.fixAll"])
    return after(text, action.edit.document_changes[0].edits)


async def test_fix_all_makes_every_safe_fix_and_none_that_was_dismissed(repo, start_editor):
    repo.write("ruff.toml", 'lint.select = ["F", "I"]\n')
    editor = await start_editor(repo)
    text = 'import sys\nimport readline\nfrom a import b, c, d\n\nprint(f"", b)\nif b:\n    import e\n    import f\n'
    editor.open("a.py", text)
    await editor.diagnostics("a.py")
    for id in [each.data["id"] for each in editor.shown("a.py") if each.message.startswith(("`readline`", "`a.c`"))]:
        await editor.command("ctx.dismiss", editor.uri("a.py"), id)
    await until(lambda: not any("readline" in each.message or "a.c" in each.message for each in editor.shown("a.py")))
    result = await fixed(editor, "a.py", text)
    assert result == 'import readline\n\nfrom a import b, c\n\nprint("", b)\nif b:\n    pass\n'
    editor.change("a.py", result)
    assert await editor.codes("a.py") == []

    editor.change("a.py", text := f'{result}print(f"a")\nprint(f"b")\nimport json\n')
    await editor.diagnostics("a.py")
    await choose(editor, "a.py", span(7, 7), "Dismiss every F541")
    await shows(editor, "a.py", (9, "F401"))
    assert await fixed(editor, "a.py", text) == text.replace("import json\n", "")


async def test_fix_all_runs_as_many_of_eslints_passes_as_it_takes(repo, start_editor, install):
    install("node", "eslint")
    repo.write("eslint.config.mjs", ESLINT)
    repo.write("a.js", text := "var a = 'x', b = !!a ? 1 : 2\nconsole.log(a, b, 'y');\n")
    repo.init()
    editor, applied = await start_editor(repo, options={"trusted": True}), []
    editor.answer(lsp.WORKSPACE_APPLY_EDIT, applied, lsp.ApplyWorkspaceEditResult(True))
    editor.open("a.js")
    await until(lambda: len(editor.shown("a.js")) == 5)
    await choose(editor, "a.js", span(0, 0), "Fix all")
    whole = 'const a = "x", b = a ? 1 : 2;\nconsole.log(a, b, "y");\n'
    assert after(text, applied[0].edit.document_changes[0].edits) == whole
    await choose(editor, "a.js", span(0, 9), "Dismiss this quotes")
    await until(lambda: len(editor.shown("a.js")) == 4)
    assert await fixed(editor, "a.js", text) == whole.replace('"x"', "'x'")


async def test_fix_all_formats_with_prettier_and_spares_a_dismissed_line(repo, start_editor, install):
    install("node", "prettier")
    repo.write(".prettierrc", "{}\n")
    repo.write("a.js", text := "first( 1 );\n\nkept(2);\n\nlast( 3 );\n")
    repo.init()
    editor = await start_editor(repo, options={"trusted": True, "mode": "quality"})
    editor.open("a.js")
    await shows(editor, "a.js", (0, "format"), (4, "format"))
    assert await fixed(editor, "a.js", text) == "first(1);\n\nkept(2);\n\nlast(3);\n"
    await choose(editor, "a.js", span(0, 7), "Dismiss this format")
    await shows(editor, "a.js", (4, "format"))
    assert await fixed(editor, "a.js", text) == "first( 1 );\n\nkept(2);\n\nlast(3);\n"


async def test_a_dismissal_stays_with_its_own_line(repo, start_editor):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.write("a.py", old := "def old():\n    print(oops)\n")
    repo.init()
    editor = await start_editor(repo)
    editor.open("a.py")
    await editor.diagnostics("a.py")
    await choose(editor, "a.py", span(1, 11), "Dismiss this F821")
    await shows(editor, "a.py")
    editor.save("a.py", f"def new():\n    print(oops)\n{old}")
    await shows(editor, "a.py", (1, "F821"))
    assert repo.found("findings") == [("a.py", 2, "F821")]

    # Only the edit tells a copy that is put right above from one right below.
    editor.change("a.py", "    print(oops\n", span(3, 0))
    editor.change("a.py", ")", span(3, 14))
    await shows(editor, "a.py", (1, "F821"), (3, "F821"))
    editor.change("a.py", "\n    print(oops)", span(4, 15))
    await shows(editor, "a.py", (1, "F821"), (3, "F821"), (5, "F821"))
    editor.change("a.py", "def new():\n    print(oops)\n")
    await shows(editor, "a.py", (1, "F821"))
    editor.change("a.py", f"{old}def new():\n    print(oops)\n    return 1\n")
    await shows(editor, "a.py", (3, "F821"))


def test_a_dismissed_secret_does_not_cover_for_another(repo):
    sample, real = (f'key = "ghp_{made_up(36)}"\n' for _ in range(2))
    repo.write("a.py", sample)
    repo.init()
    ((id,),) = repo.found("findings", fields=["id"])
    repo.ctx("findings", "dismiss", id)
    repo.write("a.py", real + sample)
    assert repo.found("findings") == [("a.py", 1, "secret")]
    repo.write("a.py", real)
    assert repo.found("findings") == [("a.py", 1, "secret")]


async def test_dismissals_are_listed_and_undone_also_for_another_servers_errors(repo, start_editor):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.write("a.py", "import os\nTOTAL: int = ''\nprint(oops)\n")
    repo.init()
    editor, asked = await start_editor(repo), []
    editor.open("a.py")
    editor.forward("a.py", told(1, 13, 15), told(2, 6, 10, "Undefined name `oops`", code="F821", source="Ruff"))
    await until(lambda: len(listed(repo)) == 3)
    await choose(editor, "a.py", span(1, 14), "Dismiss this reportReturnType for agents")
    await choose(editor, "a.py", span(2, 7), "Snooze this F821 for agents")
    await choose(editor, "a.py", span(0, 8), "Dismiss every F401")
    await until(lambda: listed(repo) == [])
    assert (await editor.ask("ctx/findings"))["findings"] == []
    dismissals = (await editor.ask("ctx/dismissals"))["dismissals"]
    labels = ["every F401", "a.py: Undefined name `oops`", "a.py: Wrong type"]
    assert [(each["label"], bool(each["until"])) for each in dismissals] == [*zip(labels, (0, 1, 0), strict=True)]

    await choose(editor, "a.py", span(0, 0), "Restore every F401")
    await shows(editor, "a.py", (0, "F401"))
    await choose(editor, "a.py", span(1, 0), "Restore this reportReturnType")
    editor.answer(lsp.WINDOW_SHOW_MESSAGE_REQUEST, asked, lsp.MessageActionItem(f"1. {labels[1]}"))
    await choose(editor, "a.py", span(0, 0), "Restore a finding")
    await until(lambda: len(listed(repo)) == 3)
    assert (await editor.ask("ctx/dismissals"), repo.json("stats")["learned"]) == ({"dismissals": []}, {})
