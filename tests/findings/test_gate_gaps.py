"""`ctx check` exits with 2 when a file, a rule, a setting or a checker was left out, and only then."""

import json
import os
import subprocess

import pytest

from ctx_ls.base.yaml_documents import line_of
from ctx_ls.knowledge.constraints import read_rulebook
from tests.code import NO_PRINT
from tests.findings.test_own_tools import REGEX
from tests.sandbox import BIN, without_root_powers

RULES, SETTINGS = ".context/constraints.yaml", ".context/project.yaml"
MODES = ["", "--staged", "--base HEAD"]
LONG = b"# filler\n" * 250_000


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("src/a.py", "a = 1\n")
    repo.commit()


def said(repo, status, modes=MODES):
    """What every way of checking has in common on stderr."""
    repo.git("add", "-A")
    first, *rest = (repo.ctx("check", *options.split(), status=status).stderr.splitlines() for options in modes)
    return "\n".join(line for line in first if all(line in each for each in rest))


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("b.py", LONG, "over the limit"),
        ("b.py", "oops\n".encode("utf-16-le"), "binary"),
        ("secret/b.sql", LONG, "over the limit"),
        (os.fsdecode(b"caf\xe9.py"), b"oops\n", "not valid UTF-8"),
    ],
    ids=["long code", "binary code", "long text under a rule", "a name in Latin-1"],
)
def test_a_file_that_cannot_be_checked_fails_until_it_is_excluded(repo, path, data, cause):
    repo.write(RULES, "- {id: CARD, scope: [secret/, src/], forbid: [{regex: card_number}]}\n")
    repo.write(path, data)
    assert cause in said(repo, 2)
    repo.write(SETTINGS, "findings: {exclude: ['b.*', 'caf*']}\n")
    assert said(repo, 0) == ""


def test_images_and_large_data_do_not_fail(repo):
    repo.write(RULES, "- {id: CARD, scope: [src/], forbid: [{regex: card_number}]}\n")
    repo.write("src/small.png", b"\0\1")
    repo.write("src/large.png", b"\0" + LONG)
    repo.write("prices.csv", LONG)
    assert said(repo, 0) == "ctx: Skipped prices.csv: it is over the limit of 2 MB."


@pytest.mark.parametrize("closed", ["src/a.py", "src", "new", ".context", RULES])
def test_what_may_not_be_read_fails(repo, closed):
    for path, text in {"src/a.py": "a = 2\n", "new/b.py": "b = 1\n", RULES: NO_PRINT}.items():
        repo.write(path, text)
    (repo.root / closed).chmod(0)
    for options in ([], ["--base", "HEAD"]):
        told = repo.run(*without_root_powers(), BIN / "ctx", "check", *options, status=2).stderr
        assert closed in told and "permission" in told
    (repo.root / closed).chmod(0o700)


FORBID = "forbid: [{regex: x}]"
BROKEN_RULES = {
    "- {id: A, deny: [{regex: x}]}": "deny: is not a field",
    "- {id: A, banned: print}": "banned: is not a field",
    "- {id: A, frozen: true}": "frozen: is not a field",
    "- {id: A, freeze:true}": "needs a space",
    "- {id: A, freeze: ture}": "valid boolean",
    "- id: A\n  forbid:": "is empty",
    f"- {{id: A, {FORBID}, also: [{{import: os}}]}}": "also: is not a field",
    f"- {{id: A, {FORBID}, imports: [os]}}": "imports: is not a field",
    "- {id: A, forbid: [{regex: x, module: os}]}": "module: is not a field",
    "- {id: A, forbid: [{regex: x, language: pyton}]}": "not a language",
    "- {id: A, forbid: [{import: x, language: kotlin}]}": "cannot be read",
    "- {id: A, forbid: [{import: 'os, sys'}]}": "one module",
    '- {id: A, forbid: [{regex: "\\bx"}]}': "single quotes",
    f"constraints: [{{id: A}}]\nsecurity: [{{id: B, {FORBID}}}]": "security: is not read",
    f"constraint:\n  technical: [{{id: B, {FORBID}}}]": "should be a list",
    "version: 2\nconstraints: [{id: A}]": "upgrade",
    "- id: A\n  rule: Note: use the logger.": 'quote it, as in rule: "Note: ..."',
    "- id: A\n  rule: Use one of these:\n  freeze: true": "quote it",
    "- {id: A, rule: Use it, always: really: yes}": "quote it",
    "- {id: A, rule: Note: use the logger.}": "quote it",
    "- id: A\n  rule: Use the logger, since\n    of note: stdout is taken.": "quote it",
    "- id: A\n  rule:\n    Note: use the logger.": "quote it",
    "- id: A\n  violation_examples:\n    - Logging: card numbers": "quote it",
    "- id: A\n  rule: `print` is out.": "needs quotes",
    '- id: A\n  rule: "print" is out.': "needs quotes",
}


@pytest.mark.parametrize(("text", "message"), BROKEN_RULES.items())
def test_a_slip_that_switches_a_rule_off_is_an_error(text, message):
    (fault,) = read_rulebook(f"{text}\n").faults
    assert (message in fault.named, fault.is_warning) == (True, False), fault
    assert line_of(text, fault) <= text.count("\n") + 1


def test_notes_and_shared_parts_are_no_slips():
    text = f"""shared: &base {{{FORBID}}}
first: &first {{id: A, <<: *base}}
constraints:
  technical: [*first, {{id: B, rule: Be kind., owner: web, x-jira: SHOP-1}}]
  business:
"""
    book = read_rulebook(text)
    assert (book.faults, [each.is_enforced for _, each in book.entries]) == ([], [True, False])


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (RULES, "- {id: A, deny: [{regex: x}]}", "line 1: deny"),
        (".context/constraints.yml", NO_PRINT, "constraints.yml is not read"),
        (".context/constraint.yaml", NO_PRINT, "constraint.yaml is not read"),
        (".context/project.yml", "version: 1", "project.yml is not read"),
        (SETTINGS, "findings: [", "project.yaml, line"),
        (SETTINGS, "version: 2", "upgrade"),
        (SETTINGS, "finding: {enabled_checkers: mypy}", "did you mean findings"),
        (SETTINGS, "checks: {enabled_checkers: mypy}", "checks is not a setting"),
        (SETTINGS, "enabled_checkers: mypy", "belongs under findings"),
        (SETTINGS, "findings: {linters: [mypy]}", "findings.linters is not a setting"),
        (SETTINGS, "findings: {enabled_checkers: [mpyy]}", "no checker named mpyy"),
        (SETTINGS, "findings: {tools: [{name: a, cmd: a}]}", "command: is missing"),
        (SETTINGS, "findings: {tools: [{name: a, command: a, level: error}]}", "tools.level is not a setting"),
        (SETTINGS, "findings: {tools: [{name: a, command: a}, {name: a, command: b}]}", "two tools"),
    ],
)
def test_a_fault_in_the_teams_files_fails_even_an_empty_change(repo, path, text, message):
    repo.write(path, f"{text}\n")
    repo.commit()
    assert message in said(repo, 2, ["src", "--staged", "--base HEAD"])


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (RULES, f"- {{id: A, {FORBID}, scope: [src/], level: warning}}", "level: is not a field"),
        (RULES, f"- {{id: A, {FORBID}, scope: [scr/]}}", "No file is in the scope of A"),
        (SETTINGS, "retention: {keep: 1y}", "retention.keep is not a setting"),
        (SETTINGS, "retention: {hot_storage: soon}", "hot_storage"),
    ],
)
def test_a_slip_that_switches_nothing_off_is_only_told(repo, path, text, message):
    repo.write(path, f"{text}\n")
    assert message in said(repo, 0)


def test_rules_behind_a_broken_link_are_not_no_rules(repo):
    (repo.root / ".context").mkdir()
    (repo.root / RULES).symlink_to("../moved.yaml")
    assert "Cannot read .context/constraints.yaml" in said(repo, 2)


def test_staged_means_the_staged_settings(repo):
    repo.write(SETTINGS, "version: 1\n")
    repo.write("b.py", "b = oops\n")
    repo.git("add", "-A")
    repo.write(SETTINGS, "findings: {exclude: b.py}\n")
    assert repo.found("check", "--staged", status=1) == [("b.py", 1, "F821")]


def use(repo, *command):
    tool = {"name": "house", "command": command, "files": ["*.py"], "regex": REGEX}
    repo.write(SETTINGS, json.dumps({"findings": {"tools": [tool]}}))
    repo.ctx("trust")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo b.py:1:odd; kill -9 $$", "killed (signal 9)"),
        ("echo b.py:1:odd; exit 139", "killed (signal 11)"),
        ("echo b.py:1:odd; python -c '1/0'", "ZeroDivisionError"),
        ("echo a.py:1:odd; exit 1", "names a.py, which is no file"),
    ],
)
def test_a_tool_that_stops_halfway_fails_whatever_else_was_found(repo, script, message):
    use(repo, "sh", "-c", script)
    repo.write("b.py", "oops\n")
    assert message in said(repo, 2)


def test_a_tool_that_cannot_see_the_staged_text_fails(repo):
    use(repo, "grep", "-Hn", "TODO", "{files}")
    repo.write("b.py", "# TODO\n")
    repo.git("add", "-A")
    repo.write("b.py", "# done\n")
    assert "git stash --keep-index" in repo.ctx("check", "--staged", status=2).stderr


@pytest.mark.parametrize(("text", "status"), [(b"oops\n", 1), (LONG, 2)], ids=["a blocker", "a gap"])
def test_a_reader_that_has_left_does_not_change_the_status(repo, text, status):
    repo.write("b.py", text)
    repo.write("prices.csv", LONG)
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run([BIN / "ctx", "check"], cwd=repo.root, env=repo.env, stdout=write, stderr=write)
    os.close(write)
    assert done.returncode == status
