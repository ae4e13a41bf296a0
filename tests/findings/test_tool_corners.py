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
    inspector = open_project(repo).findings.inspector
    assert (
        inspector.fix_all("made.py", text := "import os\na =  1\n", []),
        inspector.inspect("made.py", text).findings,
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
