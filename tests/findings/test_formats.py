"""Corners of the reports' formats. The samples have the shape of what the tools named in them write."""

import json

import pytest

from ctx_ls.findings.formats import read_report
from ctx_ls.findings.silent_fixes import applied
from ctx_ls.findings.spans import FileLocator
from tests.sandbox import BIN

TEXT = 's = "😀"; oops\r\nif s:\r\n    import os\r\n'


@pytest.fixture
def read(repo):
    repo.write("src/a.py", TEXT)

    def text(path):
        return (repo.root / path).read_bytes().decode() if (repo.root / path).is_file() else ""

    return lambda report: read_report(report.encode(), FileLocator(repo.root, ".", text)).entries


def sarif(region=None, uri="src/a.py", driver=(), **fields):
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region or {"startLine": 1}}}
    result = {"message": {"text": "m"}, "locations": [place], **fields}
    return json.dumps({"runs": [{"tool": {"driver": {"name": "house", **dict(driver)}}, "results": [result]}]})


def place(entry):
    return entry.problem.line, entry.problem.column, entry.problem.end_line, entry.problem.end_column


@pytest.mark.parametrize(
    ("region", "shown", "fixed"),
    [
        ({"startLine": 1, "startColumn": 11, "endColumn": 15}, (1, 10, 1, 13), TEXT.replace("oops", "X")),
        ({"startLine": 1, "startColumn": 5}, (1, 5, 1, 13), TEXT.replace('"😀"; oops', "X")),
        ({"startLine": 2, "endLine": 3}, (2, 1, 3, 13), 's = "😀"; oops\r\nX\r\n'),
        ({"startLine": 3}, (3, 5, 3, 13), TEXT.replace("    import os", "X")),
        ({"charOffset": 19, "charLength": 1}, (2, 4, 2, 4), TEXT.replace("if s", "if X")),
    ],
)
def test_sarifs_regions(read, region, shown, fixed):
    replacement = {"deletedRegion": region, "insertedContent": {"text": "X"}}
    change = {"artifactLocation": {"uri": "src/a.py"}, "replacements": [replacement]}
    (entry,) = read(sarif(region, fixes=[{"artifactChanges": [change]}]))
    assert (place(entry), applied(TEXT, entry.fix.replacements)) == (shown, fixed)


def test_tools_that_do_not_say_how_they_count(repo, read):
    report = repo.run(BIN / "ruff", "check", "--no-cache", "--select=F821", "--output-format=sarif", status=1).stdout
    assert place(*read(report)) == (1, 10, 1, 13)
    region = {"startLine": 1, "startColumn": 13, "endColumn": 17}
    assert place(*read(sarif(region, driver={"name": "Bandit"}))) == (1, 10, 1, 13)


def test_sarifs_other_ways_to_say_things(read):
    driver = {
        "rules": [{"id": "R1", "properties": {"tags": ["security"]}}],
        "globalMessageStrings": {"flow": {"text": "From [a request](1)"}},
    }
    (entry,) = read(sarif(None, "file:///ci/shop/src/a.py", driver, ruleId="R1/sql", message={"id": "flow"}))
    assert (entry.path, entry.problem.category, entry.problem.message) == ("src/a.py", "security", "From a request")
    (entry,) = read(sarif(driver=driver, rule={"index": 0}, kind="review"))
    assert (entry.problem.code, entry.problem.severity) == ("R1", "info")


def test_a_failure_is_placed_in_the_test_whatever_its_path(repo, read):
    repo.write("node_modules/jest-runner/runTest.js", "\n" * 9)
    repo.write("app/(my shop)/[id].test.js", "\n" * 9)
    repo.write("test_a.py", "def test_ab(): ...\ndef test_a(): ...\n")
    report = f"""<testsuite>
    <testcase classname="jest" name="adds"><failure>Error: no
        at Object.toBe ({repo.root}/app/(my shop)/[id].test.js:4:18)
        at run ({repo.root}/node_modules/jest-runner/runTest.js:7:3)</failure></testcase>
    <testcase classname="node" name="to do"><skipped type="todo"/><failure message="x"/></testcase>
    <testcase classname="test_a" name="test_a"><failure message="[XPASS(strict)]"/></testcase>
    </testsuite>"""
    places = [(each.path, each.problem.line) for each in read(report)]
    assert places == [("app/(my shop)/[id].test.js", 4), ("test_a.py", 2)]


@pytest.mark.parametrize(
    "report",
    [
        """<coverage clover="3.2.0"><project><file name="a.py" path="/ci/shop/src/a.py">
        <line num="1" count="1"/><line num="3" count="0"/></file></project></coverage>""",
        """<coverage><class filename="src/a.py"><line number="1" hits="1"/></class>
        <class filename="src/a.py"><line number="1" hits="0"/><line number="3" hits="0"/></class></coverage>""",
    ],
    ids=["Clover", "a line of two classes"],
)
def test_coverage(read, report):
    assert [each.problem.detail for each in read(report)] == ["Not run: 3"]
