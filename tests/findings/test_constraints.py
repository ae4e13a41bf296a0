import json

import pytest
from lsprotocol import types as lsp

from ctx_ls.base.yaml_documents import line_of
from ctx_ls.knowledge.constraints import read_rulebook
from ctx_ls.syntax.patterns import Searchable
from tests.code import NO_PRINT
from tests.editor import span, until

FILE = ".context/constraints.yaml"


@pytest.fixture
def project(repo):
    repo.init()
    repo.write(".context/project.yaml", "findings: {disabled_checkers: [ruff, syntax, shellcheck]}\n")
    repo.write(".context/decisions/ADR-004-logging.md", "# ADR-004: Log to stderr\n\nStatus: accepted\n")
    return repo


def rules(repo, *entries):
    repo.write(FILE, json.dumps({"constraints": {"technical": entries}}))


# What is forbidden, and a file whose last line alone breaks the rule.
CASES = [
    ({"pattern": "print($$$A)"}, "a.py", "# print(1)\ns = 'print(2)'\npprint(3)\né = print(\n4)"),
    ({"pattern": "console.log($$$A)", "language": "ts"}, "a.tsx", "console.warn(1);\n<p>{console.log(1)}</p>;"),
    ({"pattern": "fmt.Println($$$A)", "language": "go"}, "a.go", "package a\nfunc f() { fmt.Println(1) }"),
    ({"pattern": "strcpy($A, $B)", "language": "c"}, "a.c", "int a;\nvoid f() { strcpy(a, b); }"),
    ({"pattern": "$A.unwrap()", "language": "rust"}, "a.rs", "fn f() { a.expect(1); }\nfn g() { a.unwrap(); }"),
    ({"pattern": "System.exit($A)", "language": "java"}, "A.java", "class A {\nvoid f() { System.exit(1); } }"),
    ({"import": "requests"}, "b.py", "import requests_mock\n# import requests\nfrom requests.auth import a"),
    ({"import": "os.path"}, "c.py", "from os import sep\nfrom os import path"),
    ({"import": "app.db"}, "app/web/d.py", "from . import db\nfrom ..db import query"),
    ({"import": "pkg.db"}, "src/pkg/e.py", "import db\nfrom . import db"),
    ({"import": "requests"}, "src/pkg/f.py", "from .requests import a\nfrom . import requests\nimport requests"),
    ({"import": "lodash"}, "a.ts", "import './lodash';\nimport a = require('lodash');"),
    ({"import": "lodash"}, "a.js", "import 'lodash-es';\nconst a = require('lodash/get');"),
    ({"import": "net/http"}, "b.go", 'package a\nimport "net"\nimport h "net/http"'),
    ({"regex": "card_number$"}, "a.sql", "\ufeffcard_number_hash\r\ncard_number\r"),
]


def test_each_kind_of_rule_flags_its_line_and_no_other(project):
    rules(project, *({"id": path, "scope": path, "forbid": [forbid]} for forbid, path, _ in CASES))
    for _, path, text in CASES:
        project.write(path, text + "\n")
    found = project.found("check", fields=("file", "end_line", "blocking"), status=1)
    assert sorted(found) == sorted((path, text.count("\n") + 1, True) for _, path, text in CASES)


def test_status_expiry_severity_and_advice(project):
    rule = {"forbid": [{"regex": "x"}]}
    rules(
        project,
        rule | {"id": "PAST", "expires": "2001-01-01"},
        rule | {"id": "IDEA", "status": "Proposed"},
        rule | {"id": "MILD", "severity": "warning", "expires": "2999-01-01"},
        {"id": "ADVICE", "rule": "Be kind."},
    )
    project.write("a.txt", "x\n")
    assert project.found("check", status=0) == [("a.txt", 1, "MILD")]
    listed = project.json("constraints", "--all")["constraints"]
    assert [each["status"] for each in listed] == ["expired", "proposed", "active", "active"]


@pytest.mark.parametrize("day", ["2027-06-30 18:00:00", "2027/6/30", "30.06.2027", "06/30/2027", "June 30, 2027"])
def test_the_last_day_as_people_write_it(day):
    book = read_rulebook(f"{NO_PRINT}      expires: {day}\n")
    assert (list(book.faults), str(book.entries[0][1].expires)) == ([], "2027-06-30")


def test_braces_in_a_scope_are_a_choice(project):
    rules(project, {"id": "NO-X", "scope": "src/*.{c,h}", "forbid": [{"regex": "x"}]})
    for path in ("src/a.c", "src/a.h", "src/a.txt"):
        project.write(path, "x\n")
    assert project.found("check", status=1) == [("src/a.c", 1, "NO-X"), ("src/a.h", 1, "NO-X")]


def test_a_waiver_needs_a_reason(project):
    project.write(FILE, NO_PRINT)
    lines = [
        "print(1)  # ctx-allow NO-PRINT: this is the command's output",
        "# ctx-allow NO-PRINT: so is this",
        "print(2)",
        "print(3)  # ctx-allow NO-PRINT",
        "print(4)  # ctx-allow NO-PRINTER: another rule",
    ]
    project.write("src/deep/a.py", "\n".join(lines))
    found = project.found("check", fields=("line", "message"))
    assert [(line, "needs a reason" in message) for line, message in found] == [(4, True), (5, False)]


def test_a_freeze_forbids_any_change_since_head(project):
    rules(project, {"id": "SALE", "scope": "pay/", "freeze": True})
    for name in ("kept", "changed", "deleted", "moved"):
        project.write(f"pay/{name}.py", f"a = 1\n{name} = 2\n")
    project.commit()
    assert project.found("check") == []
    project.write("pay/changed.py", "a = 1\nchanged = 3\n")
    project.write("pay/logo.png", b"\0\1")
    project.git("rm", "-q", "pay/deleted.py")
    project.git("mv", "pay/moved.py", "moved.py")
    expected = [("pay/changed.py", 2), ("pay/deleted.py", 1), ("pay/logo.png", 1), ("pay/moved.py", 1)]
    assert sorted(project.found("check", fields=("file", "line"))) == expected
    project.git("add", "-A")
    assert sorted(project.found("check", "--staged", fields=("file", "line"), status=1)) == expected
    project.commit()
    assert project.found("findings") == []


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('forbid: [{pattern: "print(", language: python}]', "can never match"),
        ('forbid: [{pattern: "a($B)", language: pyton}]', "not a language"),
        ('forbid: [{pattern: "a($B)", fix: "b($C)"}]', "does not capture"),
        ('forbid: [{regex: "(a+)+$"}]', "would hang"),
        (r"forbid: [{regex: 'x=(\w+\s?)*;'}]", "would hang"),
        ('forbid: [{regex: "("}]', "not a regular expression"),
        ("forbids: [{regex: a}]", "did you mean forbid"),
        ("expires: soon", "valid date"),
        ("expires: 03/04/2027", "reads one way only"),
    ],
)
def test_a_rule_that_cannot_run_is_reported_on_its_line(line, said):
    text = f"{NO_PRINT}    - id: OTHER\n      {line}\n"
    book = read_rulebook(text)
    (fault,) = book.faults
    assert (line_of(text, fault), said in fault.message) == (10, True), fault
    assert book.entries[0][1].forbid


def test_a_freezes_waiver_covers_one_change(project):
    rules(project, {"id": "SALE", "freeze": True})
    project.commit()
    project.write("a.py", "a = 3  # ctx-allow SALE: a hotfix\n")
    assert project.found("check") == []
    project.commit()
    project.write("a.py", "a = 4  # ctx-allow SALE: a hotfix\n")
    assert project.found("check") == [("a.py", 1, "SALE")]


def test_a_move_into_the_scope_is_judged_by_the_staged_rules(project):
    project.write(FILE, NO_PRINT)
    project.write("src/kept.py", "")
    project.write("a.py", "print(1)\n")
    project.commit()
    project.git("mv", "a.py", "src/a.py")
    project.write(FILE, "constraints: {}\n")
    assert project.found("check", "--staged", status=1) == [("src/a.py", 1, "NO-PRINT")]


def test_a_fix_outlasts_a_comment_among_the_arguments():
    (match,) = Searchable("print(1,  # why\n)\n", "python").matches("print($$$A)", "log.info($$$A)")
    assert match.replacement == "log.info(1,  # why\n)"


def test_a_faulty_rule_fails_the_check_and_the_others_still_run(project):
    project.write(FILE, NO_PRINT + '        - regex: "(a+)+$"\n')
    project.write("src/a.py", "print('" + "a" * 60 + "')\n")
    assert sorted(project.found("check", status=1)) == [(FILE, 9, "constraint-fault"), ("src/a.py", 1, "NO-PRINT")]


def test_adding_a_constraint_keeps_the_file_as_it_was_written(project):
    project.ctx("add", "constraint", "FIRST", "--import", "requests")
    assert project.json("constraints")["constraints"][0]["forbid"][0]["import"] == "requests"
    project.write(FILE, before := NO_PRINT.replace("\n", "\r\n"))
    assert (
        "never match" in project.ctx("add", "constraint", "B", "--pattern", "f(", "--language", "go", status=2).stderr
    )
    assert "twice" in project.ctx("add", "constraint", "no-print", status=2).stderr
    project.ctx("add", "constraint", "PCI", "--kind", "regulatory", "--regex", "card_number", "--rule", "No: cards")
    assert project.read(FILE).startswith(before[:80])
    assert [each["id"] for each in project.json("constraints", "b.py")["constraints"]] == ["PCI"]


async def test_in_the_editor_with_its_fix_its_decision_and_its_own_file(project, start_editor):
    editor = await start_editor(project)
    editor.open("src/a.py", "print(1,  2)\n")
    assert await editor.codes("src/a.py") == []
    project.write(FILE, NO_PRINT)
    (shown,) = await until(lambda: editor.shown("src/a.py"))
    assert (shown.message, shown.severity) == ("Use the logger. (ADR-004)", lsp.DiagnosticSeverity.Error)
    assert "ADR-004-logging.md" in await editor.hover("src/a.py", 1)
    (fix,) = await editor.actions("src/a.py", span(0, 0), ["quickfix"])
    assert fix.edit.document_changes[0].edits[0].new_text == "log.info(1,  2)"

    async def offered(path, text):
        editor.open(path, text)
        *above, last = text.split("\n")
        where = lsp.CompletionParams(lsp.TextDocumentIdentifier(editor.uri(path)), lsp.Position(len(above), len(last)))
        return {item.label for item in await editor.client.text_document_completion_async(where) or []}

    assert {"freeze", "expires"} <= await offered(FILE, NO_PRINT + "      ")
    assert {"import", "regex"} <= await offered(FILE, NO_PRINT + "        - ")
    assert await offered(FILE, NO_PRINT + "    - id: B\n      decision: ") == {"ADR-004"}
    assert "local_only" in await offered(".context/project.yaml", "privacy:\n  mode: ")
    assert await offered("other.yaml", "privacy:\n  mode: ") == set()
    editor.change(".context/project.yaml", "version: 1\nprivacy:\n  mode: secret\n")
    assert [each.range.start.line for each in await editor.diagnostics(".context/project.yaml")] == [2]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- id: A\n  regex: print", "belongs under `forbid`"),
        ("- id: A\n  forbid:\n  pattern: print($A)", "belongs under `forbid`"),
        ("- id: A\n  scope: []", "binds no file"),
        ("- id: A\n  expires: 0", "valid date"),
        ("- id: A\n  expires: 2027-02-30", "valid date"),
        ("- id: A\n  scope: *.py", "needs quotes"),
        ("- id: A\n---\n- id: B", "second document"),
    ],
)
def test_a_slip_that_would_switch_a_rule_off_is_named(text, said):
    (fault,) = read_rulebook(text).faults
    assert said in fault.message
    assert line_of(text, fault) == (3 if "pattern" in text else 2)


def test_groups_given_twice_or_unindented_all_bind():
    text = "constraints:\n  technical: [{id: A}]\n  Technical: [{id: B}]\nregulatory: [{id: C}]\n"
    assert [(kind[0], each.id) for kind, each in read_rulebook(text).entries] == [("t", "A"), ("t", "B"), ("r", "C")]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1251"])
def test_adding_a_constraint_keeps_the_link_mode_and_encoding(repo, codec):
    repo.init()
    rules = repo.write("rules.yaml", "# Правила\nconstraints:\n  technical:\n    - id: A\n".encode(codec))
    rules.chmod(0o600)
    (repo.root / ".context/constraints.yaml").symlink_to("../rules.yaml")
    repo.ctx("add", "constraint", "B", "--rule", "Be kind")
    text = rules.read_bytes().decode(codec)
    assert text.startswith("# Правила") and "Be kind" in text
    assert (rules.read_bytes(), rules.stat().st_mode & 0o777) == (text.encode(codec), 0o600)


def test_rules_under_the_wrong_name_are_pointed_out(repo):
    repo.init()
    repo.write(".context/constraints.yml", "- id: A\n")
    assert "constraints.yml is not read" in repo.ctx("constraints").stderr


@pytest.mark.parametrize(
    ("pattern", "language", "code"),
    [
        ("eval($A)", "python", "eval (\n  x)\n"),
        ("größe.Straße($$$)", "python", "größe.Straße()\n"),
        ("$_.pop($A, $B_2)", "python", "items.pop(1, 2)\n"),
        ("echo $A;", "php", "<?php ECHO $name;\n"),
    ],
)
def test_skipping_files_that_lack_a_patterns_words_loses_no_match(pattern, language, code, monkeypatch):
    found = list(Searchable(code, language).matches(pattern, None))
    monkeypatch.setattr("ctx_ls.syntax.patterns._words_needed", lambda pattern: [])
    assert found == list(Searchable(code, language).matches(pattern, None)) != []
