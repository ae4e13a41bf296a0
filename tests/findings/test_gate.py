"""`ctx check` in a commit hook and in CI."""

import json
import shlex
from pathlib import Path

import pytest

from ctx_ls.yaml_text import parse_yaml
from tests.history.test_privacy import made_up


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("a.py", "print(old)\n")
    repo.commit()


def test_staged_means_the_text_in_the_index_and_only_what_it_adds(repo):
    repo.write("a.py", "print(old)\nprint(1)\n")
    repo.git("add", "-A")
    repo.write("a.py", "print(old)\nprint(unstaged)\n")
    assert repo.found("check", "--staged", status=0) == []
    repo.git("add", "-A")
    repo.write("a.py", "print(old)\n")
    assert repo.found("check", "--staged", status=1) == [("a.py", 2, "F821")]


def test_a_branch_in_every_format(repo):
    repo.git("checkout", "-qb", "work")
    repo.git("mv", "a.py", "b, c.py")
    repo.commit()
    repo.write("b, c.py", "print(old)\nprint(new)\n")
    repo.commit()
    assert repo.found("check", "--base", "main", status=1) == [("b, c.py", 2, "F821")]
    annotation = repo.ctx("check", "--base", "main", "--format", "github", status=1).stdout
    assert annotation == "::error file=b%2C c.py,line=2,endLine=2,col=7,endColumn=9,title=F821::Undefined name `new`\n"
    sarif = repo.ctx("check", "--base", "main", "--format", "sarif", status=1).stdout
    (result,) = json.loads(sarif)["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["endColumn"]) == ("b%2C%20c.py", 10)
    assert "fetch" in repo.ctx("check", "--base", "nowhere", status=2).stderr


def test_the_pre_commit_hook_stops_a_secret(repo):
    (hook,) = parse_yaml((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text(), "hooks")
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {shlex.join(shlex.split(hook['entry']))}\n").chmod(0o755)
    token = "ghp_" + made_up(36)
    repo.write("a.py", f'print(old)\nTOKEN = "{token}"\n')
    refused = repo.run("git", "commit", "-am", "Leak", status=1)
    assert "a.py:2:10 error This looks like a real credential" in refused.stderr
    assert token not in refused.stderr
    repo.write("a.py", f'print(old)\nTOKEN = "{token}"  # ctx-allow secret: revoked, kept for a test\n')
    repo.git("commit", "-am", "Waived")


@pytest.mark.parametrize(
    ("path", "line", "is_flagged"),
    [
        ("app.py", 'DB_PASSWORD = "Tr0ub4dor9xQ"', True),
        ("deploy.yaml", "url: postgres://app:Tr0ub4dor9xQ@db/shop", True),
        ("tests/test_app.py", f'KEY = "sk_live_{made_up(24)}"', True),
        ("tests/test_app.py", 'login(password="Tr0ub4dor9xQ")', False),
        ("app.py", 'PASSWORD = "changeme123"', False),
        ("app.py", 'password = input("Password: ")', False),
        ("app.js", f'const cacheKey = "{made_up(24)}";', False),
    ],
)
def test_only_a_likely_credential_interrupts(repo, path, line, is_flagged):
    repo.write(path, line + "\n")
    found = repo.found("check", path, fields=("category", "tier"))
    assert (("security", "immediate") in found) == is_flagged
