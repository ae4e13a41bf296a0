"""`ctx check` in a commit hook and in CI."""

import json
import shlex
from pathlib import Path

import pytest

from ctx_ls.base.yaml_documents import parse_yaml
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


@pytest.mark.parametrize("change", ["def tax(cents: int, land: str) -> int:\n    return cents\n", None])
def test_a_change_that_breaks_another_file_is_to_blame_for_that_alone(repo, change):
    repo.write("mypy.ini", "[mypy]\n")
    repo.write("tax.py", "def tax(cents: int) -> int:\n    return cents\n")
    repo.write("cart.py", 'from tax import tax\n\ntax(1)\nold: int = "a"\n')
    repo.commit()
    repo.ctx("trust")
    repo.write("tax.py", change) if change else repo.git("rm", "-q", "tax.py")
    repo.write(".env", "A=1\n")
    repo.git("add", "-A")
    assert ".env is a sensitive path" in repo.ctx("check", "--staged").stderr
    repo.commit()
    assert repo.found("check", "--base", "HEAD~", fields=("file", "line")) == [("cart.py", 3 if change else 1)]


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
        ("app.py", 'password: str = "Xk9$mQ2vL8nQ5rT1"', True),
        ("deploy.yaml", "password: hT7rPz4Wq9Lc2Vx8", True),
        ("Dockerfile", "ENV DB_PASSWORD=hT7rPz4Wq9Lc2Vx8", True),
        ("app.py", "connect(password=argon2Hash9)", False),
        ("app.py", 'KEY = "AKIAIOSFODNN7EXAMPLE"', False),
        ("app.py", 'PASSWORD = "changeme123"', False),
        ("app.py", 'password = input("Password: ")', False),
        ("app.js", f'const cacheKey = "{made_up(24)}";', False),
    ],
)
def test_only_a_likely_credential_interrupts(repo, path, line, is_flagged):
    repo.write(path, line + "\n")
    found = repo.found("check", path, fields=("category", "tier"))
    assert (("security", "immediate") in found) == is_flagged
