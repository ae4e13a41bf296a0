"""Findings that other programs hand over."""

import asyncio
import json
import subprocess
import sys

import pytest

from ctx_ls import ContextStore, CtxError
from tests.editor import until
from tests.sandbox import BIN

ADDER = """
import sys
from ctx_ls import ContextStore
store = ContextStore()
for number in range(63):
    store.add_finding({
        "id": f"{sys.argv[1]}_{number}", "agent": "reviewer", "file": "src/a.py", "line": number + 1,
        "message": "Missing type annotation for parameter 'user'", "suggestion": "Add type annotation: user: User",
    })
"""


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("src/a.py", "".join(f"a{number} = 1\n" for number in range(70)))
    repo.init()
    repo.commit()


def test_sixteen_processes_lose_nothing_and_a_thousand_findings_are_small(repo):
    adders = [subprocess.Popen([sys.executable, "-c", ADDER, f"p{n}"], cwd=repo.root, env=repo.env) for n in range(16)]
    assert [adder.wait() for adder in adders] == [0] * 16
    on_file = [each["id"] for tier in ("relevant", "background") for each in repo.report(f"{tier}.json")["findings"]]
    assert len(on_file) == len(set(on_file)) == len(repo.found("findings")) == 16 * 63
    assert sum(path.stat().st_size for path in repo.root.glob(".context/findings/*")) < 1_000_000


def test_the_python_interface(repo):
    store = ContextStore(repo.root / "src")
    finding = {"id": "x", "file": "src/a.py", "line": 2, "severity": "error", "blocking": True, "is_new": True}

    async def add():
        return await store.add_finding(finding | {"message": "First"})

    assert asyncio.run(add()) == store.add_finding(finding | {"message": "The password is hunter2!"}) == "x"
    with pytest.raises(CtxError, match="outside the repository"):
        store.add_findings([{"file": "b.py", "message": "Fine"}, {"file": "../b.py", "message": "Not here"}])
    assert store.add_finding({"file": ".env", "message": "Sensitive"}) == ""
    repo.write("src/a.py", "\n" + repo.read("src/a.py"))
    (kept,) = store.findings()
    assert (kept["line"], kept["tier"], kept["message"]) == (3, "immediate", "The password is [REDACTED:PASSWORD]")
    store.flush()
    assert repo.report("index.json")["check_now"]["count"] == 1


def test_sarif_replaces_its_tools_earlier_findings(repo):
    def add_from_ruff():
        command = (BIN / "ruff", "check", "--no-cache", "--select=F", "--output-format=sarif")
        repo.ctx("findings", "add", stdin="\ufeff" + repo.run(*command, status=None).stdout)

    repo.write(".context/project.yaml", "findings: {disabled_checkers: [ruff]}\n")
    repo.write("my b.py", "import os\n")
    add_from_ruff()
    assert repo.found("findings", fields=("file", "column", "severity", "is_new")) == [("my b.py", 8, "warning", True)]
    repo.write("my b.py", "import os\n\nos.sync()\n")
    add_from_ruff()
    assert repo.found("findings") == []


def test_junit_from_a_real_run_shows_the_failing_line_and_clears(repo):
    def add_from_pytest():
        repo.run(BIN / "pytest", "-p", "no:cacheprovider", f"--junitxml={repo.home}/junit.xml", status=None)
        repo.ctx("findings", "add", repo.home / "junit.xml")

    repo.write("tests/test_a.py", "import pathlib\n\n\ndef test_a():\n    assert pathlib.Path('ready').exists()\n")
    add_from_pytest()
    assert repo.found("findings") == [("tests/test_a.py", 5, "test-failure")]
    repo.write("ready", "")
    add_from_pytest()
    assert repo.found("findings") == []


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ('{"file": "src/a.py", "line": 3, "message": "m", "code": "R1"}', ("src/a.py", 3, "R1")),
        ("SF:/ci/checkout/src/a.py\r\nDA:1,1\r\nDA:4,0\r\nend_of_record\r\n", ("src/a.py", 4, "coverage")),
        (
            '<testsuite><testcase name="adds" classname="cart"><failure message="no">Error: no\n'
            "    at /ci/checkout/src/a.py:7:3</failure></testcase></testsuite>",
            ("src/a.py", 7, "test-failure"),
        ),
    ],
)
def test_other_reports(repo, report, expected):
    repo.ctx("findings", "add", stdin=report)
    (finding,) = repo.found("findings", fields=("file", "line", "code", "agent"))
    assert finding[:3] == expected
    repo.ctx("findings", "clear", finding[3])
    assert repo.found("findings") == []


@pytest.mark.parametrize(
    ("report", "cause"),
    [("", "not SARIF"), ("<testsuite>", "well-formed"), (json.dumps([{"file": "a"}]), "message is missing")],
)
def test_a_bad_report_adds_nothing(repo, report, cause):
    assert cause in repo.ctx("findings", "add", stdin=report, status=2).stderr


def test_a_secret_that_only_its_line_gives_away_is_hidden_in_a_message(repo):
    repo.write("a.py", 'password = "Xy7#kq92Lm"\n')
    repo.init()
    store = ContextStore(repo.root)
    store.add_finding({"file": "a.py", "line": 1, "message": "Weak value Xy7#kq92Lm", "detail": "Slow"})
    (added,) = (each for each in store.findings() if each["agent"] == "external")
    assert (added["message"], added["detail"]) == ("Weak value [REDACTED]", "Slow")


async def test_writers_take_turns_and_the_files_end_with_everything(repo):
    repo.write("a.py", "a = 1\n")
    repo.init()
    stores = [ContextStore(repo.root) for _ in range(3)]
    for turn in range(12):
        stores[turn % 3].add_finding({"id": turn, "file": "a.py", "message": f"Number {turn}"})
        await asyncio.sleep(0.07)
    await until(lambda: repo.report("metadata.json")["by_checker"].get("external") == 12)


async def test_a_writer_ignores_a_damaged_marker_and_follows_the_settings_at_once(repo):
    repo.write(".context/.ctxd/flushing", '{"began": "now", "next_at": 1e99}')
    store, finding = ContextStore(repo.root), {"id": "x", "file": "src/a.py", "message": "Slow"}
    assert store.add_finding(finding) == "x"
    await until(lambda: repo.report("metadata.json")["by_checker"].get("external") == 1)
    assert store.add_finding(finding) == "x"
    repo.write(".context/project.yaml", "findings: {enabled: false}\n")
    assert store.add_finding(finding) == ""
    store.flush()


def test_one_more_finding_shows_at_once_and_earlier_ones_move_with_their_lines(repo):
    def add(id, line):
        store.add_finding({"id": id, "file": "src/a.py", "line": line, "message": "Slow"})
        store.flush()
        listed = [each for tier in ("relevant", "background") for each in repo.report(f"{tier}.json")["findings"]]
        return {each["id"]: each["line"] for each in listed}

    store = ContextStore(repo.root)
    assert (add("a", 1), add("b", 2)) == ({"a": 1}, {"a": 1, "b": 2})
    repo.write("src/a.py", "\n" + repo.read("src/a.py"))
    assert add("c", 9) == {"a": 2, "b": 3, "c": 9}
