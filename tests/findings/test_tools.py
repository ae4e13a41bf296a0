"""Each checker against its real tool: found from the configuration, placed rightly, and with a fix that works."""

import pytest

from ctx_ls.findings.silent_fixes import applied
from tests.editor import span, until

FIELDS = ("agent", "line", "column", "code", "severity", "is_new")
CARGO = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
ESLINT = 'export default [{rules: {"no-undef": "error", "prefer-const": "error"}}];\n'
# The programs, the configuration, the file, its committed text, what is then appended, and what is found.
CASES = {
    "mypy": (
        [],
        {"pyproject.toml": "[tool.mypy]\npretty = true\n"},
        "a.py",
        'old: int = "a"\n',
        'e: str = "e" * 1.5\n',
        [("mypy", 2, 16, "operator", "error", True), ("mypy", 1, 12, "assignment", "error", False)],
    ),
    "pyright": (
        ["node", "pyright"],
        {"pyrightconfig.json": "{}"},
        "a.py",
        'old: int = "a"\n',
        'new: tuple[str, int] = "😀", 1; last: str = 1\n',
        [
            ("pyright", 2, 44, "reportAssignmentType", "error", True),
            ("pyright", 1, 12, "reportAssignmentType", "error", False),
        ],
    ),
    "eslint": (
        ["node", "eslint"],
        {"eslint.config.mjs": ESLINT},
        "a.js",
        "export const old = 1;\nlet kept = 2;\n",
        '["😀", oops];\n',
        [("eslint", 3, 7, "no-undef", "error", True), ("eslint", 2, 5, "prefer-const", "warning", False)],
    ),
    "tsc": (
        ["node", "tsc"],
        {"tsconfig.json": '{"compilerOptions": {"strict": true, "lib": ["es5"]}}'},
        "a.ts",
        'export const old: number = "a";\n',
        "export const total = oops;\n",
        [("tsc", 2, 22, "TS2304", "error", True), ("tsc", 1, 14, "TS2322", "error", False)],
    ),
    "go-vet": (
        ["go", "gofmt"],
        {"go.mod": "module shop\n\ngo 1.21\n"},
        "a.go",
        "package shop\n\nfunc Old(a int) { a = a }\n",
        "\nfunc New(b int) { b = b }\n",
        [("go-vet", 5, 19, "vet", "warning", True), ("go-vet", 3, 19, "vet", "warning", False)],
    ),
    "clippy": (
        ["cargo-clippy", "cargo"],
        {"Cargo.toml": CARGO},
        "src/lib.rs",
        "pub fn old(a: &str) -> bool { a.len() == 0 }\n",
        "pub fn new() -> i32 { return 1; }\n",
        [
            ("clippy", 2, 23, "clippy::needless_return", "warning", True),
            ("clippy", 1, 31, "clippy::len_zero", "warning", False),
        ],
    ),
    "shellcheck": (
        ["shellcheck"],
        {},
        "a.sh",
        "#!/bin/sh\ncd build\n",
        "\trm $1\n",
        [("shellcheck", 3, 5, "SC2086", "info", True), ("shellcheck", 2, 1, "SC2164", "warning", False)],
    ),
}


@pytest.mark.parametrize(("programs", "setup", "path", "old", "added", "expected"), CASES.values(), ids=CASES)
def test_a_new_fault_comes_before_an_old_one(repo, install, programs, setup, path, old, added, expected):
    install(*programs)
    for name, text in {**setup, path: old}.items():
        repo.write(name, text)
    repo.init()
    repo.commit()
    repo.ctx("trust")
    repo.write(path, old + added)
    assert repo.found("check", fields=FIELDS) == expected
    assert repo.git("status", "--porcelain", "--", ":!Cargo.lock") == f"M {path}"


FIXES = {
    "ruff-format": ([], {"ruff.toml": "[format]\n"}, "a.py", "a = {  1:2 }\n", "a = {1: 2}\n"),
    "gofmt": (
        ["go", "gofmt"],
        CASES["go-vet"][1],
        "a.go",
        "package shop\n\nvar A   =  1\n",
        "package shop\n\nvar A = 1\n",
    ),
    "prettier": (["node", "prettier"], {".prettierrc": "semi: false\n"}, "a.js", "f( 1 );\r\n", "f(1)\r\n"),
    "eslint": (*CASES["eslint"][:3], '"😀"; let a = 1;\n', '"😀"; const a = 1;\n'),
    "shellcheck": (*CASES["shellcheck"][:3], "#!/bin/sh\n\trm $1\n", '#!/bin/sh\n\trm "$1"\n'),
    "clippy": (
        *CASES["clippy"][:3],
        "pub fn é(a: &str) -> bool { a.len() == 0 }\n",
        "pub fn é(a: &str) -> bool { a.is_empty() }\n",
    ),
}


@pytest.mark.parametrize(("programs", "setup", "path", "before", "after"), FIXES.values(), ids=FIXES)
async def test_a_tools_fix_is_a_code_action(repo, install, start_editor, programs, setup, path, before, after):
    install(*programs)
    for name, text in {**setup, path: before}.items():
        repo.write(name, text)
    repo.init()
    editor = await start_editor(repo, options={"trusted": True}, encodings=["utf-32"])
    editor.open(path)
    (action,) = await until(lambda: editor.actions(path, span(0, 0, 9, 0), ["quickfix"]), 90)
    edits = action.edit.document_changes[0].edits
    ends = [[(at.line, at.character) for at in (edit.range.start, edit.range.end)] for edit in edits]
    assert applied(before, [(*end, edit.new_text) for end, edit in zip(ends, edits, strict=True)]) == after
    assert repo.read(path) == before


def test_a_formatter_that_the_project_does_not_use_says_nothing(repo):
    repo.write("a.py", "a = {  1:2 }\n")
    assert repo.found("check") == []


def test_a_change_breaks_a_file_that_imports_it(repo):
    repo.write("mypy.ini", "[mypy]\n")
    repo.write("tax.py", "def tax(cents: int) -> int:\n    return cents\n")
    repo.write("cart.py", "from tax import tax\n\ntax(1)\n")
    repo.init()
    repo.commit()
    repo.ctx("trust")
    assert repo.found("check") == []
    repo.write("tax.py", "def tax(cents: int, land: str) -> int:\n    return cents\n")
    repo.ctx("check", "tax.py")
    assert repo.found("findings", fields=("file", "line", "is_new")) == [("cart.py", 3, True)]


TEST = "from tax import tax\n\n\ndef test_tax():\n    total = tax(100)\n    assert total == 20\n"


async def test_a_failing_test_shows_on_its_line_until_it_passes(repo, start_editor):
    repo.write("pytest.ini", "[pytest]\npythonpath = .\naddopts = --cov=tax\n")
    repo.write("tax.py", "def tax(cents):\n    return cents // 5\n")
    repo.write("tests/test_tax.py", TEST)
    repo.write("tests/test_other.py", "def test_other():\n    assert False\n")
    repo.commit()
    repo.init()
    repo.ctx("trust")
    assert repo.found("check", "tax.py") == []
    repo.write(".context/project.yaml", "findings: {enabled_checkers: [pytest]}\n")
    repo.commit()
    editor = await start_editor(repo)
    editor.open("tests/test_tax.py")
    editor.open("tax.py")
    await editor.diagnostics("tests/test_tax.py")
    editor.save("tax.py", "def tax(cents):\n    return cents // 4\n")
    (failure,) = await until(lambda: editor.shown("tests/test_tax.py"), 60)
    assert (failure.range.start.line, failure.message) == (5, "test_tax failed: assert 25 == 20")
    editor.save("tax.py", "def tax(cents):\n    if cents < 0:\n        return 0\n    return cents // 5\n")
    await until(lambda: not editor.shown("tests/test_tax.py"), 60)
    assert await until(lambda: repo.found("findings"), 60) == [("tax.py", 3, "coverage")]
    assert repo.git("status", "--porcelain", "--ignored", "--", ":!.context") == "M tax.py"
