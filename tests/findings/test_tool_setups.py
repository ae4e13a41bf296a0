"""Ways in which projects set their tools up. Each checker runs in this process, which is quicker."""

import json
import sys

import pytest

from ctx_ls.base.errors import Notices
from ctx_ls.findings.checkers import CHECKERS, SLOW_CHECKERS
from ctx_ls.findings.checkers.base import CheckerFailed, SlowChecker
from ctx_ls.project import Project
from ctx_ls.syntax.languages import language_of
from tests.findings.test_tools import CARGO

PROGRAMS = {
    **{name: ["node", name] for name in ("eslint", "tsc", "prettier", "pyright")},
    "go-vet": ["go"],
    "clippy": ["cargo-clippy", "cargo"],
    "shellcheck": ["shellcheck"],
}


@pytest.fixture
def check(repo, install, monkeypatch):
    def run(name, files, real=True):
        """Of the last file, as the file, line, column, code and severity of each finding."""
        install(*PROGRAMS.get(name, []) if real else [])
        for variable, value in repo.env.items():
            monkeypatch.setenv(variable, value)
        for path, text in {".context/project.yaml": f"findings: {{enabled_checkers: [{name}]}}", **files}.items():
            repo.write(path, text)
            (repo.root / path).chmod(0o755)
        kind = next(each for each in (*CHECKERS, *SLOW_CHECKERS) if each.name == name)
        checker = kind(Project(repo.root, Notices(print), trusted=True).findings.context)
        if isinstance(checker, SlowChecker):
            reports = checker.run(checker.unit(path, language_of(path)), [path]).reports
        else:
            reports = {path: checker.check(path, text)}
        return sorted(
            (path, each.line, each.column, each.code, each.severity) for path in reports for each, _ in reports[path]
        )

    return run


def tsconfig(**fields):
    return json.dumps(
        {"compilerOptions": {"composite": True, "checkJs": True, "allowJs": True, "lib": ["es5"]}, **fields}
    )


def crate(name, code):
    return {f"{name}/Cargo.toml": CARGO.replace("shop", name), f"{name}/src/lib.rs": code}


CASES = {
    "mypy: a line beyond ASCII": (
        {"mypy.ini": "[mypy]\n", "a.py": 'if True:\n    s = "名名"; a: int = s\nb: int = s\n'},
        [("a.py", 2, 5, "assignment", "error"), ("a.py", 3, 10, "assignment", "error")],
    ),
    "mypy: an excluded folder": ({"pyproject.toml": '[tool.mypy]\nexclude = ["^made/$"]\n', "made/a.py": "oops\n"}, []),
    "mypy: a fault that stops it": ({"mypy.ini": "[mypy]\n", "a.py": "break\n"}, [("a.py", 1, 1, "error", "error")]),
    "pyright: a byte order mark": (
        {"pyrightconfig.json": "{}", "a.py": '\ufeffa: int = ""\n'},
        [("a.py", 1, 10, "reportAssignmentType", "error")],
    ),
    "pytest: its own names for tests": (
        {
            "pyproject.toml": '[tool.pytest.ini_options]\npython_files = ["tests.py"]\n# addopts = "--cov"\n',
            "conftest.py": "def pytest_configure(config):\n    assert not config.option.cov_report\n",
            "my app/tests.py": "def test_a():\n    assert 0\n",
        },
        [("my app/tests.py", 2, 5, "test-failure", "error")],
    ),
    "ruff-format: no last line end": ({"a.py": "a = 1\nb = 2"}, [("a.py", 2, 1, "format", "style")]),
    "shellcheck: a file sourced from the root": (
        {
            ".shellcheckrc": "external-sources=true\n",
            "bin/b.sh": "x=1\n",
            "bin/a.sh": '#!/bin/sh\n. bin/b.sh\necho "$x"\n',
        },
        [],
    ),
    "shellcheck: a sourced file that it may not read": (
        {"b.sh": "#!/bin/sh\ntrue\n", "a.sh": "#!/bin/sh\n. ./b.sh\n"},
        [],
    ),
    "shellcheck: a sourced file that is missing": (
        {".shellcheckrc": "external-sources=true\n", "a.sh": "#!/bin/sh\n. ./gone.sh\n"},
        [("a.sh", 2, 3, "SC1091", "info")],
    ),
    "eslint: U+2028, and a plugin's last words": (
        {
            "eslint.config.mjs": 'process.on("exit", () => console.log("Bye"));\n'
            'export default [{files: ["*.vue"], rules: {"no-undef": "error"}}];\n',
            "a.vue": '"😀\u2028"; oops;\n\n',
        },
        [("a.vue", 1, 7, "no-undef", "error")],
    ),
    "prettier: ignored from above": (
        {".prettierignore": "web/a.js\n", "web/.prettierrc": "{}", "web/a.js": "f( 1 )\n"},
        [],
    ),
    "tsc: an index of projects, one not built": (
        {
            "tsconfig.json": '{"include": [], "references": [{"path": "app"}]} // {"path": "gone"}',
            "lib/tsconfig.json": tsconfig(),
            "lib/x.ts": "export const x = 1;\n",
            "app/tsconfig.json": '{"files": [], "include": [], "references": [{"path": "./tsconfig.app.json"}]}',
            "app/tsconfig.app.json": tsconfig(references=[{"path": "../lib"}]),
            "app/a.ts": 'import {x} from "../lib/x";\n/*\u2028*/ oops;\n\n',
            "b.ts": "",
        },
        [("app/a.ts", 1, 17, "TS6305", "info"), ("app/a.ts", 2, 7, "TS2304", "error")],
    ),
    "tsc: JavaScript": ({"tsconfig.json": tsconfig(), "a.js": "oops;\n"}, [("a.js", 1, 1, "TS2304", "error")]),
    "go-vet: the compiler's words and the analysers'": (
        {
            "go.mod": "module shop\n\ngo 1.21\n",
            "b/b.go": "package b\n\nfunc F() {}\nfunc F() {}\n",
            "c/c.go": 'package c\n\nimport _ "shop/b"\n',
            "a.go": "package shop\n\nfunc G(mismatch int) { mismatch = mismatch }\n",
        },
        [("a.go", 3, 24, "vet", "warning"), ("b/b.go", 4, 6, "compile", "error")],
    ),
    "go-vet: a byte order mark": (
        {"go.mod": "module shop\n\ngo 1.21\n", "a.go": "\ufeffpackage shop; var a = oops + 1\n"},
        [("a.go", 1, 23, "compile", "error")],
    ),
    "clippy: every member of a workspace": (
        {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n', ".cargo/config.toml": "build.jobs = 1\n"}
        | crate("a", "const A: u8 = B;\n")
        | crate("b", "const A: u8 = B;\n"),
        [("a/src/lib.rs", 1, 15, "E0425", "error"), ("b/src/lib.rs", 1, 15, "E0425", "error")],
    ),
    "clippy: a crate that the workspace excludes": (
        {"Cargo.toml": '[workspace]\nexclude = ["b"]\n'} | crate("b", "const A: u8 = B;\n"),
        [("b/src/lib.rs", 1, 15, "E0425", "error")],
    ),
}


@pytest.mark.parametrize("title", CASES)
def test_what_is_found(check, title):
    files, expected = CASES[title]
    assert check(title.partition(":")[0], files) == expected


def test_a_stop_elsewhere_is_not_a_clean_file(check):
    with pytest.raises(CheckerFailed, match=r"c\.py"):
        check("mypy", {"c.py": "def (\n", "b.py": "import c\n", "a.py": "import b\n"})
    with pytest.raises(CheckerFailed, match="custom build command"):
        check("clippy", {"Cargo.toml": CARGO, "build.rs": "fn main() { let x = 1; panic!() }\n", "src/lib.rs": ""})


@pytest.mark.parametrize(
    ("name", "file", "text", "path", "is_handled"),
    [
        ("ruff-format", "pyproject.toml", '[tool.ruff]\nsrc = [\n]\nformat.quote-style = "single"\n', "a.py", True),
        ("ruff-format", "pyproject.toml", '[tool.ruff]\n[tool.pdm.scripts]\nformat = {cmd = "black"}\n', "a.py", False),
        ("ruff-format", "ruff.toml", 'format = {quote-style = "single"}\n', "a.py", True),
        ("prettier", "package.yaml", "prettier:\n  semi: false\n", "a.mdx", True),
        ("tsc", "tsconfig.json", '{"compilerOptions": {\n// "allowJs": true\n}}', "a.js", False),
    ],
)
def test_what_asks_for_a_tool(repo, open_project, name, file, text, path, is_handled):
    repo.write(file, text)
    kind = next(each for each in (*CHECKERS, *SLOW_CHECKERS) if each.name == name)
    assert kind(open_project(repo).findings.context).handles(path, language_of(path)) == is_handled


# Stand-ins that answer as older releases do, which are too large to install for a test.
OLD_MYPY = """
if "--show-error-end" in sys.argv:
    sys.exit("mypy: error: unrecognized arguments: --show-error-end")
print("a.py:1:5: error: Wrong  [misc]")
sys.exit(1)
"""
OLD_GO = """
item = {"posn": os.path.abspath("a.go:1:5"), "message": "self-assignment"}
print("# shop", json.dumps({"shop": {"assign": [item]}}, indent="\\t"), "# shop/b", "{}", sep="\\n", file=sys.stderr)
"""
OLD_ESLINT = """
assert os.environ["ESLINT_USE_FLAT_CONFIG"] == "false" and os.path.exists(".eslintignore")
fatal = {"filePath": sys.argv[-1], "messages": [{"fatal": True, "line": 1, "column": 5, "message": "Parsing error"}]}
print(json.dumps({"parser": None} if "--print-config" in sys.argv else [fatal]))
"""
ESLINTRC = {".eslintignore": "", "web/.eslintrc.json": "{}"}


@pytest.mark.parametrize(
    ("name", "program", "script", "files", "expected"),
    [
        ("mypy", "mypy", OLD_MYPY, {"a.py": "a = b\n"}, [("a.py", 1, 5, "misc", "error")]),
        ("go-vet", "go", OLD_GO, {"a.go": "a = a\n"}, [("a.go", 1, 5, "vet", "warning")]),
        (
            "eslint",
            "eslint",
            OLD_ESLINT,
            ESLINTRC | {"web/a.js": "let ;"},
            [("web/a.js", 1, 5, "syntax-error", "error")],
        ),
        ("eslint", "eslint", OLD_ESLINT, ESLINTRC | {"web/a.ts": "let a: 1"}, []),
    ],
    ids=["mypy 0.971", "go 1.21", "eslintrc", "eslintrc without a parser for TypeScript"],
)
def test_older_releases(check, name, program, script, files, expected):
    stand_in = {f".venv/bin/{program}": f"#!{sys.executable}\nimport json, os, sys\n{script}"}
    assert check(name, stand_in | files, real=False) == expected
