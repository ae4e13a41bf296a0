"""`ctx check` and `ctx findings`, with the real ruff and parsers."""

import shutil

import pytest

from ctx_ls.syntax.errors import syntax_faults
from ctx_ls.syntax.languages import language_of, parse

PROMISED = """id agent timestamp file line column end_line end_column severity blocking category code message detail
suggestion auto_fixable fix_command scope_type caused_by_recent_change is_new relevance_score tier disclosure_level
seen_by_user workflow_hints context"""


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.write("src/a.py", "import os\n")
    repo.commit()
    repo.init()


def found(repo, *args, **options):
    return [
        (f["file"], f["line"], f["code"], f["is_new"]) for f in repo.json(*args, status=None, **options)["findings"]
    ]


def test_the_promised_json_and_exit_status(repo):
    (old,) = repo.json("check")["findings"]
    assert set(PROMISED.split()) <= old.keys()
    assert (old["severity"], old["column"], old["end_column"], old["auto_fixable"]) == ("warning", 8, 9, True)
    repo.write("src/a.py", "print(oops)\nimport os\n")
    new, moved = repo.json("check", "a.py", cwd="src", status=1)["findings"]
    assert (new["file"], new["tier"], new["blocking"], new["is_new"]) == ("src/a.py", "immediate", True, True)
    assert (moved["id"], moved["line"], moved["is_new"]) == (old["id"], 2, False)
    assert "src/a.py:1:7 error Undefined name `oops`" in repo.ctx("findings").stdout


def test_new_means_not_at_head(repo):
    repo.git("mv", "src/a.py", "src/b.py")
    repo.write("src/b.py", "import os\nimport re\n")
    repo.write("src/c.py", "import os\n")
    assert sorted(found(repo, "check")) == [
        ("src/b.py", 1, "F401", False),
        ("src/b.py", 2, "F401", True),
        ("src/c.py", 1, "F401", True),
    ]
    repo.commit()
    assert {is_new for *_, is_new in found(repo, "findings")} == {False}


def test_a_stored_finding_is_never_served_at_its_old_place(repo):
    repo.ctx("check")
    repo.write("src/a.py", "\n\nimport os\n")
    assert found(repo, "findings") == [("src/a.py", 3, "F401", False)]
    (repo.root / "src/a.py").unlink()
    assert found(repo, "findings") == []


@pytest.mark.parametrize(
    "data", [b"\xef\xbb\xbf# a\r\nprint(oops)\r\n", b"# caf\xe9\nprint(oops)", "# a\nprint(oops)".encode("utf-16")]
)
def test_a_file_as_people_save_it(repo, data):
    repo.write("my file.py", data)
    assert found(repo, "check")[0] == ("my file.py", 2, "F821", True)


def test_a_project_that_tells_ruff_to_fix_is_not_changed(repo):
    repo.write("ruff.toml", 'fix = true\nlint.select = ["F"]\n')
    repo.write("src/b.py", "import sys\n")
    assert len(found(repo, "check")) == 2
    assert repo.read("src/a.py") == "import os\n"
    assert not (repo.root / ".ruff_cache").exists()


def test_a_broken_checker_is_never_no_findings(repo):
    repo.write("ruff.toml", "lint.select = [\n")
    assert "incomplete" in repo.ctx("check", status=2).stderr


def test_settings_choose_the_files_and_the_folder(repo):
    settings = (
        "Findings:\r\n\tlocation: .claude/context\r\n\texclude: src/\r\nprivacy: {sensitive_paths: [keys.py]}\r\n"
    )
    repo.write(".context/project.yaml", f"\ufeff{settings}")
    repo.write("keys.py", "print(oops)\n")
    assert found(repo, "check") == []
    assert len(list(repo.root.glob(".claude/context/*.json"))) == 6
    assert ".claude" not in repo.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("name", "text", "line", "message"),
    [
        ("a.js", "function f() {\n  if (x) {\n    y();\n}\n", 2, "`{` is never closed"),
        ("a.ts", 'const a = "open;\n', 1, "This string is never closed"),
        ("a.go", "package a\nfunc f() {\n\tx := \n}\n", 3, "Expected an expression after `:=`"),
        ("A.java", "class A {\n  int a = 1\n}\n", 2, "Expected `;`"),
        ("a.rs", "fn f() {\n    g(1;\n}\n", 2, "`(` is never closed"),
        ("a.sh", "if true; then\n  echo\n", 1, "`if` has no `fi`"),
    ],
)
def test_a_syntax_error(name, text, line, message):
    assert [(fault.line, fault.message) for fault in syntax_faults(language_of(name), text)] == [(line, message)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ts", 'export type * from "./b";\ninterface A<in out T> { a: T }\n'),
        ("a.c", "#ifdef A\nif (a) {\n#else\nif (b) {\n#endif\n}\n"),
        ("a.c", "API_EXPORT int WINAPI f(void) NO_THROW;\nFOR_EACH(x, y) { g(struct a); }\n"),
        ("a.js", "// @flow\nconst a: ?number = 1;\n"),
        ("a.tsx", "const a = <p>Tom & Jerry's</p>;\n"),
    ],
)
def test_valid_code_that_the_grammar_rejects_is_not_flagged(name, text):
    assert parse(language_of(name), text).has_error
    assert syntax_faults(language_of(name), text) == []


@pytest.mark.parametrize("nth", [1, 2, 3])
def test_an_edit_just_after_git_was_asked_is_not_taken_for_committed(repo, nth):
    shim = f"""#!/bin/sh
"{shutil.which("git")}" "$@"; result=$?
case " $* " in *" status "*)
  echo >> "$HOME/asked"
  [ "$(wc -l < "$HOME/asked")" -eq {nth} ] && echo oops > src/a.py;;
esac
exit $result
"""
    repo.write(repo.home / "bin/git", shim).chmod(0o755)
    listed = found(repo, "check", "src/a.py", env={"PATH": f"{repo.home}/bin:{repo.env['PATH']}"})
    assert ("src/a.py", 1, "F821", False) not in listed
