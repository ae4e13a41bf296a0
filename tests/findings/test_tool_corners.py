"""Where a real tool's answer is not in its usual shape."""

import json

import pytest

from tests.findings.test_tools import CARGO, ESLINT

NO_PARSER = 'export default [{languageOptions: {parser: {parse() { throw new Error("not in any project") }}}}];\n'
# The programs, the files, and the file, line and code of what is found.
CASES = {
    "a configuration that prints": (
        ["node", "eslint"],
        {"eslint.config.mjs": f'process.stdout.write("WARNING [old]\\n");\n{ESLINT}', "a.js": "oops;\n"},
        [("a.js", 1, "no-undef")],
    ),
    "a finding about a whole file": (
        ["node", "pyright"],
        {
            "pyrightconfig.json": '{"reportImportCycles": true}',
            "a.py": "import b\n\nb.x = 1\n",
            "b.py": "import a as a\n\nx = 0\n",
        },
        [("a.py", 1, "reportImportCycles")],
    ),
    "a fault in another crate's macro": (
        ["cargo-clippy", "cargo"],
        {"Cargo.toml": CARGO, "src/lib.rs": "pub struct A;\npub fn f() {\n    assert_eq!(A, A);\n}\n"},
        [("src/lib.rs", 3, "E0277"), ("src/lib.rs", 3, "E0369")],
    ),
    "a script known only by its name": (["shellcheck"], {"a.bash": "cd a\n"}, [("a.bash", 1, "SC2164")]),
    "ruff's preview": (
        [],
        {"ruff.toml": 'preview = true\nlint.select = ["F"]\n', "a.py": "oops\n", "b.py": "def (\n"},
        [("a.py", 1, "F821"), ("b.py", 1, "invalid-syntax")],
    ),
}


@pytest.mark.parametrize(("programs", "files", "expected"), CASES.values(), ids=CASES)
def test_it_is_still_understood(repo, install, programs, files, expected):
    install(*programs)
    for name, text in files.items():
        repo.write(name, text)
    repo.ctx("trust")
    assert {*expected} <= {*repo.found("check", *(name for name, _, _ in expected))}


def test_a_parser_that_cannot_start_is_not_a_clean_file(repo, install):
    install("node", "eslint")
    repo.write("eslint.config.mjs", NO_PARSER)
    repo.write("a.js", "oops;\n")
    repo.ctx("trust")
    assert "not in any project" in repo.ctx("check", "a.js", status=2).stderr


def test_fixing_a_file_that_ruff_excludes_leaves_it_whole(repo, open_project):
    repo.write("ruff.toml", 'exclude = ["made.py"]\n[format]\n')
    service = open_project(repo).findings
    assert (
        service.fixer.fixed("made.py", text := "import os\na =  1\n", [], []),
        service.inspector.inspect("made.py", text).findings,
    ) == (text, [])


def test_sarifs_suppressions_and_placeholders(repo):
    def result(text, **fields):
        place = {"physicalLocation": {"artifactLocation": {"uri": "a.py"}}}
        return {"ruleIndex": -1, "message": {"text": text, "arguments": ["x"]}, "locations": [place], **fields}

    results = [
        result("Hidden", suppressions=[{"kind": "inSource"}]),
        result("Shown: {{{0}}}", suppressions=[{"kind": "external", "status": "rejected"}]),
    ]
    repo.write("a.py", "a = 1\n")
    repo.ctx("init")
    run = {"tool": {"driver": {"name": "house", "rules": [{"id": "other"}]}}, "results": results}
    repo.ctx("findings", "add", stdin=json.dumps({"runs": [run]}))
    assert repo.found("findings", fields=("code", "message")) == [("house", "Shown: {x}")]


def test_eslints_unused_bulk_suppressions_are_no_crash(repo, install):
    install("node", "eslint")
    repo.write("eslint.config.mjs", ESLINT)
    repo.write("eslint-suppressions.json", json.dumps({name: {"no-undef": {"count": 1}} for name in ("a.js", "b.js")}))
    for name, text in {"a.js": "1;\n", "b.js": "old;\n", "c.js": "oops;\n"}.items():
        repo.write(name, text)
    repo.ctx("trust")
    assert repo.found("check", "a.js", "b.js", status=0) == []
    assert repo.found("check", status=1) == [("c.js", 1, "no-undef")]


@pytest.mark.parametrize(
    ("name", "text"), [("prettier.config.js", "export default {;\n"), (".prettierrc.json", "{,\n")]
)
@pytest.mark.parametrize("paths", [["a.js"], ["a.js", "b.js"]])
def test_a_syntax_error_in_prettiers_configuration_is_not_a_clean_file(repo, install, name, text, paths):
    install("node", "prettier")
    for path, content in {name: text, "a.js": "a  = 1\n", "b.js": "b  = 1\n"}.items():
        repo.write(path, content)
    repo.ctx("trust")
    assert "prettier failed" in repo.ctx("check", *paths, status=2).stderr


def sarif(uri, base=None, **fields):
    place = {"physicalLocation": {"artifactLocation": {"uri": uri} | ({"uriBaseId": base} if base else {})}}
    results = [{"message": {"text": "Odd"}, "locations": [place]}]
    return json.dumps({"runs": [{"tool": {"driver": {"name": "house"}}, "results": results, **fields}]})


def test_sarifs_paths_start_where_its_tool_ran(repo):
    for path in ("src/a.py", "web/src/a.py", "top.py"):
        repo.write(path, "a = 1\n")
    repo.ctx("init")
    bases = {"TOP": {"uri": "file:///build/"}, "WEB": {"uri": "web/", "uriBaseId": "TOP"}}
    ran_in = [{"executionSuccessful": True, "workingDirectory": {"uri": (repo.root / "web").as_uri()}}]
    for cwd, name, report, expected in [
        (".", "web/out.sarif", sarif("src/a.py"), "web/src/a.py"),
        (".", "web/build/out.sarif", sarif("src/a.py", "%SRCROOT%"), "web/src/a.py"),
        ("web", "-", sarif("src/a.py"), "web/src/a.py"),
        ("web", "out.sarif", sarif("../top.py"), "top.py"),
        ("web", "out.sarif", sarif("top.py"), "top.py"),
        (".", "reports/out.sarif", sarif("src/a.py"), "src/a.py"),
        (".", "-", sarif("src/a.py", "WEB", originalUriBaseIds=bases), "web/src/a.py"),
        (".", "-", sarif("src/a.py", invocations=ran_in), "web/src/a.py"),
    ]:
        if name != "-":
            repo.write(f"{cwd}/{name}", report)
        repo.ctx("findings", "add", name, cwd=cwd, stdin=report)
        assert repo.found("findings", "--source", "house", fields=("file",)) == [(expected,)], (cwd, name, report)


def test_a_tool_that_changes_to_a_subfolder(repo):
    repo.write("web/a.py", "a = 1\n")
    repo.write("web/made.txt", sarif("a.py"))
    tool = {"name": "house", "command": "cp web/made.txt web/out.sarif", "output": "web/out.sarif"}
    repo.write(".context/project.yaml", json.dumps({"findings": {"tools": [tool]}}))
    repo.ctx("trust")
    assert repo.found("check", status=0) == [("web/a.py", 1, "house")]


def test_our_own_sarif_names_files_from_the_top_of_the_checkout(repo):
    repo.write("web/.context/project.yaml", "version: 1\n")
    repo.write("web/a.py", "a = oops\n")
    written = repo.ctx("check", "--format", "sarif", cwd="web", status=1).stdout
    assert '"uri": "web/a.py"' in written
    repo.ctx("findings", "add", cwd="web", stdin=written)
    assert repo.found("findings", "--source", "ctx-ls", cwd="web") == [("a.py", 1, "F821")]
