"""A cell keeps its prompt however the notebook's JSON is spelt."""

import json

import pytest

from ctx_ls.agents.common.patches import tool_changes
from ctx_ls.history.attribution.notebooks import cells_in
from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP

CELL = 'label = "Größe\\t価格"\nfor row in rows:\n\tprint(f"{label}: {row}")\ntotal = sum(rows) / 100'


def notebook(*sources, saved=False, **spelling):
    outputs = [{"name": "stdout", "output_type": "stream", "text": ["42\n"]}] if saved else []
    cells = [
        {
            "execution_count": 7 if saved else None,
            "outputs": outputs,
            "source": text.splitlines(True) if saved else text,
        }
        for text in sources
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, **{"indent": 1} | spelling) + "\n"


def edit_cell(session, before, after, source, mode, has_details=True):
    path = session.cwd / "a.ipynb"
    call = session.call("NotebookEdit", notebook_path=str(path), new_source=source, edit_mode=mode)
    path.write_text(after)
    session.result(call, details={"original_file": before, "updated_file": after} if has_details else None)


def prompts(repo, *words):
    why, lines = repo.why("a.ipynb"), repo.read("a.ipynb").split("\n")
    return [next(why[number] for number, line in enumerate(lines, 1) if word in line) for word in words]


@pytest.mark.parametrize("has_details", [True, False])
@pytest.mark.parametrize("mode", ["insert", "replace"])
def test_jupyter_saves(repo, mode, has_details):
    before = notebook(BY_HAND, *["x = 1"] * (mode == "replace"), saved=True)
    repo.init()
    edit_cell(Session(repo).ask(SHIP), before, notebook(BY_HAND, CELL), CELL, mode, has_details)
    assert prompts(repo, "label =", "refund") == [SHIP, None]
    for spelling in ({"ensure_ascii": False}, {"indent": 4}):
        repo.write("a.ipynb", notebook(BY_HAND, f"{CELL}\nshow(total)", saved=True, **spelling))
        found = prompts(repo, "label =", "for row", "print", "total =", "show", "refund", "42")
        assert found == [SHIP] * 4 + [None] * 3
        repo.commit()


def test_a_replaced_cell_keeps_the_owners_of_its_unchanged_lines(repo):
    repo.init()
    first, second = f"{BY_HAND}rate = 19", f"{BY_HAND}rate = 19\nlevy = rate * net"
    session = Session(repo)
    edit_cell(session.ask(SHIP), notebook(BY_HAND, saved=True), notebook(first), first, "replace")
    edit_cell(session.ask(LEVY), notebook(first, saved=True), notebook(second), second, "replace")
    assert prompts(repo, "levy") == [LEVY]
    repo.write("a.ipynb", notebook(second, saved=True))
    assert prompts(repo, "refund", "19", "levy") == [None, SHIP, LEVY]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("EditNotebook", {"target_notebook": "a.ipynb", "is_new_cell": True, "old_string": "", "new_string": CELL}),
        ("edit_notebook_file", {"filePath": "a.ipynb", "editType": "insert", "newCode": CELL.splitlines(True)}),
    ],
)
def test_other_agents_cell_tools(tool, arguments):
    (change,) = tool_changes(tool, arguments, "call", 0, None)
    assert [cells_in(text).text for text in change.parts[0]] == ["", f"{CELL}\n"]
