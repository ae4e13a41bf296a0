"""`ctx check` and the hooks read a notebook's cells as one program."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctx_ls.syntax.notebooks import Notebook
from tests.hooks import Agent, Denied
from tests.notebooks import RULES, TOKEN, code, line_of, markdown, notebook, printed

IN_CELL = ("cell", "cell_line", "code")
CELLS = (
    markdown("# Sales\nWe print(x) no card_number, and import requests."),
    code("import os\nrate = 19", printed("card_number print(1)\n")),
    "%matplotlib inline\n!ls -l\nimport requests\nlabel = '価格\t😀' + str(missing) + os.sep",
    "print(rate, requests)\ncard_number = 1",
)
SPELLINGS = {
    "jupyter": notebook(*CELLS),
    "escaped": notebook(*CELLS, ensure_ascii=True, sort_keys=True),
    "one string": notebook(*CELLS, whole=True),
    "one line": notebook(*CELLS, indent=None, ensure_ascii=True),
    "windows": "\ufeff" + notebook(*CELLS).replace("\n", "\r\n").replace("\\n", "\\r\\n"),
    "version 3": json.dumps({"worksheets": [json.loads(notebook(*CELLS))], "nbformat": 3}, indent=1).replace(
        '],\n     "source"', '],\n     "input"'
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_findings_have_their_place_in_the_file_and_in_the_cell(repo, spelling):
    repo.write(".context/constraints.yaml", RULES)
    repo.write("a.ipynb", SPELLINGS[spelling])
    lines = SPELLINGS[spelling].removeprefix("\ufeff").split("\n")
    found = {each["code"]: each for each in repo.json("check", status=1)["findings"] if each["blocking"]}
    assert {
        code: (each["cell"], each["cell_line"], each["cell_column"], spelt)
        for code, each in found.items()
        for spelt in [lines[each["line"] - 1][each["column"] - 1 : each["end_column"]]]
    } == {
        "NO-REQUESTS": (3, 3, 8, "requests"),
        "F821": (3, 4, 22, "missing"),
        "NO-PRINT": (4, 1, 1, "print(rate, requests)"),
        "NO-CARDS": (4, 2, 1, "card_number"),
    }
    place = f"a.ipynb:{found['F821']['line']}:{found['F821']['column']} (cell 3, line 4) error Undefined name"
    assert place in repo.ctx("check", status=1).stdout


@given(st.lists(st.text(), max_size=4), st.booleans(), st.sampled_from([None, 1]))
def test_every_place_in_a_cell_leads_to_the_file_and_back(pieces, ensure_ascii, indent):
    read = Notebook(json.dumps({"cells": [code(pieces)]}, ensure_ascii=ensure_ascii, indent=indent))
    (cell,) = read.cells
    assert cell.text == "".join(pieces)
    points = [(line, column) for line, text in enumerate(cell.lines) for column in range(len(text) + 1)]
    for is_end in (False, True):
        assert [read.in_cell(cell, read.in_file(cell, each, is_end=is_end)) for each in points] == points


@pytest.mark.parametrize(
    "cells",
    [
        ["%time total = 1", "total"],
        ["%%time\ntotal = 1", "total"],
        ["%%capture out\npass", "out"],
        ["%%bash\nif [ -f x ]; then echo; fi"],
        ["%%bigquery rows\nSELECT 1", "rows"],
        ["%store -r rows", "rows"],
        ["%run helpers.ipynb", "helper()"],
        ["%pylab inline", "plot()"],
        ["ls -la", "cat data.csv", "pip install pandas"],
        ["files = !ls\nif files:\n    !echo {files} \\\n  more\nlen?"],
        ["display(In, Out, _, _3, get_ipython())", "await display()"],
        ["import math", "%timeit math.sqrt(2)"],
        ["import os", "!echo {os.sep}"],
        ["", markdown(""), "x = 1\n"],
        [code("SELECT 1 FROM t") | {"metadata": {"vscode": {"languageId": "sql"}}}],
        [],
    ],
)
def test_what_ipython_runs_is_no_mistake(repo, cells):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.write("a.ipynb", notebook(*cells))
    assert repo.found("check", status=0) == []


def test_magics_hide_no_mistake(repo):
    repo.write(".context/constraints.yaml", RULES)
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    cells = ["!pip install pandas\n!echo print(1) card_number", "pandas", "%time print(1)", "print('%d'\n%len(''))"]
    repo.write("a.ipynb", notebook(*cells, "%%writefile b.py\nimport requests", "later", "%run other.py"))
    assert sorted(repo.found("check", fields=IN_CELL)) == [
        *((1, 2, "NO-CARDS"), (2, 1, "F821"), (3, 1, "NO-PRINT"), (4, 1, "NO-PRINT"), (6, 1, "F821"))
    ]
    repo.write("a.ipynb", notebook("x = 1", "y = (x,\n", "z = 2"))
    assert repo.found("check", fields=IN_CELL, status=1) == [(2, 1, "invalid-syntax")]


def test_another_kernel_is_not_python(repo):
    repo.write(".context/constraints.yaml", RULES)
    repo.write("a.ipynb", notebook("x <- c(1, 2)\nprint(x)", "card_number <- x$y", language="R"))
    assert repo.found("check", fields=IN_CELL) == [(2, 1, "NO-CARDS")]


def test_a_secret_counts_anywhere_but_in_an_image(repo):
    image = {"output_type": "display_data", "metadata": {}, "data": {"image/png": f"AAAA/{TOKEN}"}}
    cells = [markdown(f"Use\n{TOKEN}"), code("x = 1", printed(f"a\n\t{TOKEN}\n"), image), 'password = "x9Tr4mQ2vLp8"']
    saved = json.loads(notebook(*cells, "%env API_KEY=x9Tr4mQ2vLp8", f"key = '{TOKEN}'  # ctx-allow secret: revoked"))
    saved["metadata"]["parameters"] = {"password": "x9Tr4mQ2vLp8"}
    repo.write("a.ipynb", text := json.dumps(saved, indent=1))
    found = repo.found("check", fields=("line", "cell", "cell_line"), status=1)
    assert [each[1:] for each in found] == [(1, 2), (2, None), (3, 1), (4, 1), (None, None)]
    assert found[1][0] == line_of(text, f"\\t{TOKEN}")
    assert "(cell 2, output)" in (said := repo.ctx("check", "--level", "4", status=1).stdout) and TOKEN not in said


@pytest.mark.parametrize("options", [("--staged",), ("--base", "HEAD")])
def test_only_what_a_change_adds_to_the_cells_is_new(repo, options):
    repo.write(".context/constraints.yaml", RULES)
    repo.write("a.ipynb", notebook("print(old)", f"key = '{TOKEN}'"))
    repo.commit()
    cells = [markdown("# Title"), f"key = '{TOKEN}'", code("x = 1\nprint(old)", printed("1\n"))]
    repo.write("a.ipynb", notebook(*cells, whole=True, indent=None))
    repo.git("add", "-A")
    assert repo.found("check", *options, status=0) == []
    repo.write("a.ipynb", text := notebook(*cells, "x + young"))
    repo.git("add", "-A")
    assert repo.found("check", *options, fields=IN_CELL, status=1) == [(4, 1, "F821")]
    annotation = repo.ctx("check", *options, "--format", "github", status=1).stdout
    assert f"line={line_of(text, 'young')}," in annotation and "(cell 4, line 1)" in annotation


def test_huge_outputs_do_not_hide_the_code(repo):
    repo.commit()
    image = {"output_type": "display_data", "metadata": {}, "data": {"image/png": "iVBORw0K" * 500_000}}
    repo.write("a.ipynb", text := notebook(code("x = 1", image, printed("epoch done\n" * 50_000)), "x + missing"))
    assert repo.found("check", status=1) == [("a.ipynb", line_of(text, "missing"), "F821")]
    assert repo.found("check", "--base", "HEAD", status=1) == [("a.ipynb", line_of(text, "missing"), "F821")]
    assert repo.json("pack", "epoch done")["chunks"] == []
    repo.commit("Add the missing part, which the report needs")
    assert "which the report needs" in repo.ctx("why", f"a.ipynb:{line_of(text, 'missing')}").stdout


def test_a_review_tells_why_a_removed_cell_was_there(repo):
    kept, gone = "\n".join(f"a{n} = {n}" for n in range(9)), "\n".join(f"levy_{n} = tax({n})" for n in range(12))
    repo.write("a.ipynb", notebook(code(kept, printed("1\n" * 300)), whole=True))
    repo.commit("Start the report")
    repo.write("a.ipynb", notebook(code(kept, printed("1\n" * 300)), gone))
    repo.commit("Add the levy that the tax office asks for")
    repo.write("a.ipynb", notebook(code(kept, printed("1\n" * 300))))
    assert "the tax office asks for" in repo.ctx("review").stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (notebook("x = 1")[:-30], "not valid JSON"),
        (notebook("x = 1").replace(' "cells"', '<<<<<<< HEAD\n "cells"'), "merge conflict"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("[]", "no list of cells"),
        ('{"cells": [{"cell_type": "code", "source": [1]}]}', "cell 1 needs"),
        ("[" * 100_000, "nested too deeply"),
        (notebook("x = 1\n" * 400_000, whole=True), "limit of 2 MB"),
        ("\0\0", "binary"),
    ],
    ids=range(8),
)
def test_the_gate_never_passes_a_notebook_that_it_cannot_read(repo, text, cause):
    repo.write("a.ipynb", text)
    repo.commit()
    repo.write("a.ipynb", text + " ")
    repo.git("add", "-A")
    for options in ((), ("a.ipynb",), ("--staged",), ("--base", "HEAD")):
        said = repo.ctx("check", *options, status=2).stderr
        assert "a.ipynb" in said and cause in said
    repo.git("rm", "-qf", "a.ipynb")
    assert repo.found("check", "--staged", status=0) == []


def test_the_projects_ruff_settings_apply(repo):
    repo.write("ruff.toml", 'extend-exclude = ["old"]\n[format]\n')
    for path in ("a.ipynb", "old/b.ipynb"):
        repo.write(path, notebook(markdown("x=1"), "%ls  -l\nx = 1", "y = 2\nz=x"))
    assert repo.found("check", fields=("file", *IN_CELL), status=0) == [("a.ipynb", 3, 2, "format")]


def test_a_freeze_covers_outputs_too(repo):
    repo.write(".context/constraints.yaml", "constraints:\n  business:\n    - {id: KEEP, rule: Filed., freeze: true}\n")
    repo.write("a.ipynb", notebook("x = 1", "y = 2"))
    repo.commit()
    assert repo.found("check", status=0) == []
    for cells, place in [
        (["x = 1", "y = 3"], (2, 1, "KEEP")),
        ([code("x = 1", printed("1")), "y = 2"], (1, 1, "KEEP")),
    ]:
        repo.write("a.ipynb", notebook(*cells))
        assert repo.found("check", fields=IN_CELL, status=1) == [place]


def test_an_agent_hears_what_its_edit_of_a_cell_breaks(repo):
    repo.init()
    repo.write(".context/constraints.yaml", RULES)
    path = repo.write("a.ipynb", notebook(markdown("# Sales"), "print(old)", whole=True))
    repo.commit()
    agent = Agent(repo)

    def insert(source, cell_type="code"):
        def act():
            repo.write("a.ipynb", notebook(markdown("# Sales"), "print(old)", code(source) | {"cell_type": cell_type}))
            return "PostToolUse", {"tool_response": {}}

        call = {"cell_id": "cell-1", "new_source": source, "cell_type": cell_type, "edit_mode": "insert"}
        return agent.call("NotebookEdit", {"notebook_path": str(path), **call}, act)

    with pytest.raises(Denied, match=r"a.ipynb:\d+ \(cell 3, line 2\) \[NO-PRINT\]"):
        insert("x = 1\nprint(x)")
    assert insert("print(x)", "markdown") == ""
    said = insert("x = 1\nx + young")
    assert f"a.ipynb:{line_of(repo.read('a.ipynb'), 'young')} (cell 3, line 2) blocking [F821]" in said
    assert "old" not in said
    assert "not valid JSON" in agent.edit("a.ipynb", '"cells": [', '"cells": ')


def test_a_line_keeps_its_commit_however_the_json_is_spelt(repo):
    first, second = 'label = "Größe"\nrate = 19', 'label = "Größe"\nrate = 19\nlevy = compute_levy(rate)'
    repo.write("a.ipynb", notebook(first, whole=True, ensure_ascii=True))
    origin = repo.commit("Use the reduced rate, as the tax office asks")
    repo.write("a.ipynb", notebook(first, indent=None))
    repo.commit("Minify")
    repo.write("a.ipynb", text := notebook(markdown("# Tax"), code(second, printed("4\n"))))
    later = repo.commit("Add the levy")
    for words, commit in [("label", origin), ("rate = 19", origin), ("levy", later), ("stdout", later)]:
        (span,) = repo.json("why", f"a.ipynb:{line_of(text, words)}")["files"][0]["ranges"]
        assert (span["origin"], span["changes"]) == (commit, [])
    assert '│ label = "Größe"\n' in repo.ctx("why", f"a.ipynb:{line_of(text, 'label')}").stdout
