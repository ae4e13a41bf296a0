"""Tools named in the settings, and what happens when a tool is untrusted, missing, broken or slow."""

import json

import pytest

from tests.editor import until
from tests.sandbox import BIN, is_running

REGEX = r"(?P<file>[^:]+):(?P<line>\d+):(?P<message>.+)"


def use(repo, command, **more):
    tool = {"name": "house", "command": command, "files": ["*.txt"], "regex": REGEX} | more
    repo.write(".context/project.yaml", json.dumps({"findings": {"timeout": tool.pop("timeout", 60), "tools": [tool]}}))


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("my $notes.txt", "fine\nTODO later\n")
    repo.init()


def test_a_command_with_a_regex_runs_only_while_trusted(repo):
    use(repo, "grep -Hn TODO {files}")
    refused = repo.ctx("check", "--json")
    assert "ctx trust" in refused.stderr
    assert [json.loads(refused.stdout)[key] for key in ("findings", "untrusted")] == [[], ["house"]]
    assert "house" in repo.ctx("trust").stdout
    assert repo.found("check", fields=("file", "line", "message")) == [("my $notes.txt", 2, "TODO later")]
    repo.write("clean.txt", "fine\n")
    assert repo.found("check", "clean.txt", status=0) == []
    repo.ctx("trust", "--revoke")
    assert repo.found("check") == []


def test_a_command_with_sarif(repo):
    repo.write("a.py", "import os\n")
    use(repo, [str(BIN / "ruff"), "check", "--no-cache", "--output-format=sarif", "{files}"], files="*.py", regex=None)
    repo.ctx("trust")
    assert ("house", "a.py", 8, "warning") in repo.found("check", fields=("agent", "file", "column", "severity"))


async def test_an_untrusted_repository_runs_none_of_its_programs(repo, start_editor):
    for name in ("mypy", "shellcheck", "eslint", "gofmt", "go"):
        for folder in (".venv/bin", "node_modules/.bin"):
            repo.write(f"{folder}/{name}", f"#!/bin/sh\ntouch {repo.home}/ran\n").chmod(0o755)
    for name in ("mypy.ini", "eslint.config.js", "go.mod", "a.py", "a.js", "a.sh", "a.go"):
        repo.write(name, "\n")
    repo.env["PATH"] = f"{repo.root}/.venv/bin:node_modules/.bin:{repo.env['PATH']}"
    repo.ctx("check", status=None)
    editor = await start_editor(repo)
    editor.configure(trusted=True)
    for name in ("a.py", "a.sh", "a.go"):
        editor.open(name)
        await editor.diagnostics(name)
    await editor.told("ctx trust")
    assert not (repo.home / "ran").exists()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("no-such-linter", "`no-such-linter` is not installed"),
        ("sh -c 'echo out of memory >&2; exit 3'", "house failed: out of memory"),
        ("sleep 600", "house was stopped"),
    ],
)
def test_a_tool_that_gives_no_answer_is_never_no_findings(repo, command, said):
    use(repo, command, timeout=1)
    repo.ctx("trust")
    result = repo.ctx("check", status=2)
    assert result.stderr.count(said) == 1
    assert "No findings" not in result.stdout


async def test_a_newer_save_kills_a_slow_run_and_its_children(repo, start_editor):
    script = f'if grep -q hang "$0"; then sleep 600 & echo $! > {repo.home}/pid; wait; fi; grep -Hn TODO "$0"; true'
    use(repo, ["sh", "-c", script, "{file}"])
    repo.write("a.txt", "hang\n")
    editor = await start_editor(repo, options={"trusted": True})
    editor.open("a.txt")
    child = int(await until(lambda: (repo.home / "pid").exists() and (repo.home / "pid").read_text()))
    editor.save("a.txt", "TODO one\n")
    await until(lambda: editor.published("a.txt") and editor.shown("a.txt"))
    assert not is_running(child)
    editor.change("a.txt", "above\nTODO one\n")
    assert [each.range.start.line for each in await editor.diagnostics("a.txt")] == [1]
    editor.change("a.txt", "above\ndone\n")
    assert await editor.diagnostics("a.txt") == []


async def test_a_crash_is_told_once_in_the_editor(repo, start_editor):
    use(repo, ["sh", "-c", f"echo run >> {repo.home}/runs; echo crash $$ >&2; exit 3"])
    editor = await start_editor(repo, options={"trusted": True})
    editor.open("my $notes.txt")
    runs = repo.write(repo.home / "runs", "")
    for number in range(3):
        before = runs.read_text()
        editor.save("my $notes.txt", f"{number}\n")
        await until(lambda before=before: runs.read_text() != before)
    await editor.told("crash")
    assert sum("crash" in message for message in editor.messages) == 1
