"""Findings, fixes and stories in the cells of LSP's notebook documents."""

import pytest_lsp
from lsprotocol import types as lsp

from tests.claude import Session
from tests.code import SHIP
from tests.editor import span, until
from tests.history.test_notebooks import edit_cell
from tests.notebooks import RULES, TOKEN, OpenNotebook, code, line_of, markdown, notebook, printed


async def opened(repo, start_editor, *cells, **options):
    if cells:
        repo.write("a.ipynb", notebook(*cells, **options))
    capabilities = pytest_lsp.client_capabilities("neovim")
    capabilities.notebook_document = lsp.NotebookDocumentClientCapabilities(
        lsp.NotebookDocumentSyncClientCapabilities()
    )
    editor = await start_editor(repo, capabilities=capabilities)
    return editor, OpenNotebook(editor, "a.ipynb")


def edits_of(actions, title):
    (action,) = (each for each in actions if each.title.startswith(title))
    (change,) = action.edit.document_changes
    return change.text_document.uri, [(each.range, each.new_text) for each in change.edits]


async def test_cells_are_checked_as_one_program_while_they_change(repo, start_editor):
    editor, book = await opened(repo, start_editor, "%pwd\nrate = 19", "'😀', rate, levy")
    assert editor.started.capabilities.notebook_document_sync.save
    await until(lambda: book.codes() == [[], ["F821"]])
    first, second = book.cells
    assert editor.shown(second)[0].range == span(0, 12, 0, 16)
    book.type(first, span(1, 9), "\nlevy = 2\n")
    await until(lambda: book.codes() == [[], []])
    assert editor.published(first)[-1].version == 2
    book.reverse()
    await until(lambda: book.codes() == [["F821", "F821"], []])
    book.splice(0, 0, "rate = 1")
    await until(lambda: book.codes() == [[], ["F821"], []])
    book.set_kind(second, lsp.NotebookCellKind.Markup)
    await until(lambda: book.codes() == [[], [], []])
    book.set_kind(second, lsp.NotebookCellKind.Code)
    await until(lambda: book.codes() == [[], ["F821"], []])
    book.splice(1, 1, "(")
    await until(lambda: editor.shown(second) == [] and book.codes() == [[], ["invalid-syntax"], []])
    book.close()
    await until(lambda: book.codes() == [[], [], []])
    assert editor.published("a.ipynb") == []


async def test_another_kernel_is_not_python(repo, start_editor):
    repo.write(".context/constraints.yaml", RULES)
    _, book = await opened(repo, start_editor, "x <- c(1)\nprint(x)", "card_number <- 1", language="r")
    await until(lambda: book.codes() == [[], ["NO-CARDS"]])


async def test_fixes_and_dismissals_in_a_cell(repo, start_editor):
    repo.init()
    repo.write(".context/constraints.yaml", RULES)
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    editor, book = await opened(repo, start_editor, "import sys", 'import os\nprint("é\\t",\n  1)\nimport re')
    await until(lambda: book.codes() == [["F401"], ["F401", "F401", "NO-PRINT"]])
    cell = book.cells[1]
    actions = await editor.actions(cell, span(1, 1))
    assert edits_of(actions, "Replace with") == (cell, [(span(1, 0, 2, 4), 'log("é\\t",\n  1)')])
    assert edits_of(actions, "Fix all") == (cell, [(span(0, 0, 1, 0), ""), (span(3, 0, 3, 9), "")])
    actions = await editor.actions(book.cells[0], span(0, 8))
    await editor.execute(next(each for each in actions if each.title == "Dismiss this F401"))
    await until(lambda: book.codes()[0] == [])
    assert {cell for (cell,) in repo.found("check", fields=("cell",))} == {2}


async def test_a_fix_that_reaches_into_another_cell_is_not_offered(repo, start_editor):
    repo.write("ruff.toml", 'lint.select = ["PLR1722", "F"]\n')
    editor, book = await opened(repo, start_editor, "import os\nos.sep", "exit(1)")
    await until(lambda: book.codes() == [[], ["PLR1722"]])
    assert await editor.actions(book.cells[1], span(0, 1), only=[lsp.CodeActionKind.QuickFix]) == []


async def test_a_notebook_opened_as_text_gets_fixes_in_its_json(repo, start_editor):
    repo.write(".context/constraints.yaml", RULES)
    repo.write("a.ipynb", text := notebook('x = 1\nprint("é",\n  x)'))
    editor = await start_editor(repo)
    editor.open("a.ipynb")
    (found,) = await editor.diagnostics("a.ipynb")
    _, [(where, new)] = edits_of(await editor.actions("a.ipynb", found.range), "Replace with")
    lines = text.splitlines(True)
    start, end = (len("".join(lines[: each.line])) + each.character for each in (where.start, where.end))
    assert text[:start] + new + text[end:] == notebook('x = 1\nlog("é",\n  x)')


async def test_hover_tells_a_cells_story_also_before_a_save(repo, start_editor):
    old, new = "rate = reduced_rate(19)\nnet = 100", "def shipping(total):\n    return 0 if total > 5000 else 490"
    repo.write("a.ipynb", before := notebook(code(old, printed("1\n")), whole=True))
    repo.commit("Use the reduced rate, as the tax office asks", at=1_700_000_000)
    repo.init()
    repo.write(".context/constraints.yaml", RULES)
    repo.write(".context/decisions/ADR-001-cents.md", "# ADR-001: Count in cents\n\nStatus: accepted\n")
    after = notebook(code(old, printed("1\n")), new, whole=True)
    edit_cell(Session(repo).ask(SHIP), before, after, new, "insert")
    repo.ctx("import")
    editor, book = await opened(repo, start_editor)
    first, second = book.cells
    book.splice(0, 0, "typed = 1  # See ADR-001")
    book.type(first, span(0, 0), "above = 2\n")

    async def tells(cell, line, words, character=0):
        return words in await editor.hover(cell, line, character)

    await until(lambda: tells(first, 3, "the tax office asks"))
    await until(lambda: tells(second, 2, SHIP[:20]))
    unsaved = await editor.hover(first, 1)
    assert "NO-PRINT" in unsaved and "Why" not in unsaved
    assert await tells(book.cells[0], 1, "Count in cents", 19)
    (lens,) = await editor.lenses(second)
    assert lens.range.start.line == 0
    await editor.command(lens.command.command, *lens.command.arguments)
    assert SHIP[:20] in editor.page.read_text()
    assert [(each["start"], each["end"]) for each in (await editor.ask("ctx/why", uri=second))["ranges"]] == [(1, 2)]


async def test_a_note_on_a_cell_is_found_in_the_file(repo, start_editor):
    repo.init()
    editor, book = await opened(repo, start_editor, code("x = 1", printed("1\n")), "y = 2\nlimit = retry_budget(30)")
    await editor.command("ctx.recordWhy", book.cells[1], 1, 1, "The supplier drops calls")
    await editor.told("a.ipynb, cell 2, line 2 is there")
    assert "The supplier drops calls" in await editor.hover(book.cells[1], 2)
    assert "The supplier drops calls" in repo.ctx("why", f"a.ipynb:{line_of(repo.read('a.ipynb'), 'limit')}").stdout


async def test_agents_see_the_notebook_with_the_lines_of_its_file(repo, start_editor):
    repo.init()
    cells = [markdown("# Tax"), code("x = 1", printed(f"1\n2\n{TOKEN}\n")), "y = 2\nz = missing"]
    editor, book = await opened(repo, start_editor, *cells)
    text = repo.read("a.ipynb")

    def state():
        return repo.report("live.json")["editors"][0]

    await until(lambda: book.codes() == [[], ["secret"], ["F821"]])
    assert "saved output" in editor.shown(book.cells[1])[0].message
    await editor.hover(book.cells[2], 2)
    await until(lambda: state()["selection"]["line"] == line_of(text, "missing"))
    assert (state()["active"], state()["selection"]["cell"]) == ("a.ipynb", 3)
    assert state()["documents"] == [{"path": "a.ipynb", "dirty": False}]
    book.splice(0, 0, "w = 0")
    await until(lambda: state()["documents"][0]["dirty"] and book.codes() == [[], [], ["secret"], ["F821"]])
    found = {each["code"]: (each["line"], each["uri"]) for each in (await editor.ask("ctx/findings"))["findings"]}
    assert found == {"F821": (line_of(text, "missing"), book.uri), "secret": (line_of(text, TOKEN), book.uri)}
    repo.write("a.ipynb", notebook("w = 0", *cells))
    book.saved()
    await until(lambda: not state()["documents"][0]["dirty"])
    book.close()
    await until(lambda: state()["documents"] == [])


async def test_what_another_server_shows_in_a_cell_is_not_shown_twice(repo, start_editor):
    editor, book = await opened(repo, start_editor, "one", "two")
    await until(lambda: book.codes() == [["F821"], ["F821"]])
    where = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 3}}
    editor.forward(book.cells[1], {"range": where, "message": "Undefined name `two`", "source": "Ruff", "code": "F821"})
    await until(lambda: book.codes() == [["F821"], []])
