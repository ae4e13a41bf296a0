import json
import shutil

import pytest

from ctx_ls.knowledge.decisions.record import read_record

FILES = ["src/api/deep/pay.py", "src/cart.py"]


@pytest.mark.parametrize(
    ("record", "governed"),
    [
        ("---\nfiles: ['src/api/*']\n---\n# Cents\n", FILES[:1]),
        ("\ufeff---\r\nStatus: Accepted\r\nImpact:\r\n\tFiles: src/cart.py\r\n---\r\n# Cents\r\n", FILES[1:]),
        ("---\nimpact:\n  owner:\xa0billing\n\tfiles: src/cart.py\n---\n#\xa0Cents\n", FILES[1:]),
        ("# ADR-7: Cents\n\n**Files:** `src/**/*.py`\n", FILES),
        ("# ADR-7: Cents\n\nFiles: src/**/{pay,cart}.{py,pyi}\n", FILES),
        ("---\nfiles: lib/, src/{api,web}/*\n---\n# Cents\n", FILES[:1]),
        ("---\ntitle: Money: in cents\nfiles:\n  - src/cart.py  # totals\n---\nNot in src/api/.\n", FILES[1:]),
        ("---\nfiles:\n  - *.go\n  - src/cart.py\n---\n# Cents\n", FILES[1:]),
        ("# 7. Cents\n\n## Status\n\nAccepted\n\n## Decision\n\nTotals in `src/cart.py` are integers.\n", FILES[1:]),
        ("# Cents\n\nStatus: Superseded by ADR-9\n\nFiles: src/\n", []),
        ("# Cents\n\nThis names no file, e.g. none and/or nothing.\n", []),
    ],
)
def test_a_decision_governs_the_files_that_it_names(repo, record, governed):
    for path in FILES:
        repo.write(path, "total = 1\n")
    repo.write(".context/decisions/ADR-7-cents.md", record)
    repo.write(".context/decisions/template.md", "Files: src/\n")
    answer = repo.json("blame", "src")["files"]
    assert {file["path"]: file["decisions"] for file in answer} == {
        path: ["ADR-7"] * (path in governed) for path in FILES
    }


def listed(repo, *fields):
    return {each["id"]: tuple(map(each.get, fields)) for each in repo.json("decisions")["decisions"]}


def test_public_records_of_every_format(repo, samples):
    expected = json.loads((samples / "decisions/expected.json").read_text())
    for project in {path.partition("/")[0] for path in expected}:
        shutil.copytree(samples / "decisions" / project, repo.root / project)
    found = {each["path"]: each for each in repo.json("decisions")["decisions"]}
    assert found.keys() == {path for path, truth in expected.items() if truth["is_decision"]}
    for path, record in found.items():
        assert [record[name] for name in ("title", "status", "date")] == [
            expected[path][name] for name in ("title", "status", "date")
        ]
        assert bool(record["superseded_by"]) == ("superseded_by" in expected[path])


@pytest.mark.parametrize(
    ("name", "text", "status", "date"),
    [
        ("1-a.md", "# Cents\n\n| Status | Date |\n|---|---|\n| Accepted | 3 March 2021 |\n", "accepted", "2021-03-03"),
        ("1-a.md", "# Cents\n\n| Status | Rejected |\n|--|--|\n| Date | Mar 4th, 2021 |\n", "rejected", "2021-03-04"),
        (
            "1-a.md",
            "Cents\n=====\n\nStatus\n------\n\n~~Accepted~~ Deprecated\n\nDate\n----\n2021/03/04\n",
            "deprecated",
            "2021-03-04",
        ),
        (
            "1-a.md",
            "# 1. Cents\n\n## Status\n\nAccepted 2021-03-04\n\nSuperseded by [2](2-b.md)\n",
            "superseded",
            "2021-03-04",
        ),
        ("1-a.md", "# Cents\n\n## Status\n\nAccepted\n\nSupersedes [0](0-b.md)\n", "accepted", None),
        ("1-a.md", "# Cents\n\nEstado: ✅ Aceptada\nFecha: 4 de marzo de 2021\n", "accepted", "2021-03-04"),
        ("1-a.md", "# Cents\n\n**Status**: Draft\n**Date**: 03/14/2021\n", "draft", "2021-03-14"),
        ("1-a.md", "# Cents\n\n## Status\n\n- [ ] Proposed\n- [x] Approved\n", "approved", None),
        ("1-a.md", "# Cents\n\n~~~\nStatus: Rejected\n~~~\n<!-- Date: 2020-01-01 -->\n", None, None),
        ("2021-03-04-a.md", '+++\ntitle = "Cents"\nstatus = "on hold"\n+++\n', "on hold", "2021-03-04"),
        ("1-a.rst", "=====\nCents\n=====\n\n:Status: Proposed\n:Date: 04.03.2021\n", "proposed", "2021-03-04"),
        (
            "1-a.adoc",
            "= ADR 1: Cents\n\n|===\n|Status\n|Accepted\n\n|Date\n|2021-03-04\n|===\n",
            "accepted",
            "2021-03-04",
        ),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_statuses_and_dates_as_people_write_them(name, text, status, date, line_end):
    record = read_record(f"docs/adr/{name}", text.replace("\n", line_end), {}, 1)
    assert (record.title, record.status, record.date) == ("Cents", status, date)


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("Not approved", "rejected"),
        ("Won't do", "rejected"),
        ("Not accepted yet", "proposed"),
        ("To be approved", "proposed"),
        ("Awaiting final approval", "proposed"),
        ("Not implemented", "not implemented"),
        ("Never implemented", "abandoned"),
        ("No longer in effect", "deprecated"),
        ("Cancelled", "cancelled"),
        ("Proposed -> Accepted", "accepted"),
        ("Accepted → Rolled back", "rolled back"),
        ("Approved, but later replaced by ADR-9", "superseded"),
        ("Accepted\n\nSuperseded: 2021-03-04 by ADR-9", "superseded"),
        ("Accepted\n\nSuperseded by: none", "accepted"),
        ("Accepted\n\n**Superseded by:** —", "accepted"),
        ("Accepted\n\nSuperseded by:", "accepted"),
        ("Accepted\n\nSuperseded by No. 9", "superseded"),
        ("Accepted\n\nArchived copies are in the wiki.", "accepted"),
    ],
)
def test_a_status_means_what_it_says(said, status):
    record = read_record("docs/adr/1-a.md", f"# Cents\n\n## Status\n\n{said}\n", {}, 1)
    assert (record.status, record.binds) == (status, status == "accepted")
    assert record.superseded_by == ["ADR-9"] * ("ADR-9" in said)


@pytest.mark.parametrize(
    ("older", "newer", "status"),
    [
        ("superseded_by: ADR-2", "", "superseded"),
        ("superseded_by: none", "", "accepted"),
        ("", "Supersedes ADR-1", "superseded"),
        ("", "Supersedes: none (ADR-1 still holds)", "accepted"),
        ("", "Supersedes ADR-1 in part", "accepted"),
        ("", "Supersedes parts of ADR-1", "accepted"),
    ],
)
def test_only_a_whole_replacement_retires_a_record(repo, older, newer, status):
    repo.write("docs/adr/1-a.md", f"---\nstatus: accepted\n{older}\n---\n# Floats\n")
    repo.write("docs/adr/2-b.md", f"# Track TODO and XXX comments\n\nStatus: accepted\n\n{newer}\n")
    assert listed(repo, "status") == {"ADR-1": (status,), "ADR-2": ("accepted",)}


def test_two_records_with_one_number_are_pointed_out(repo):
    for path in ("docs/adr/1-a.md", "docs/adr/1-a.fr.md", "docs/adr/2-b.md", "docs/adr/2-c.md", "web/adr/1-d.md"):
        repo.write(path, "# Cents\n\nStatus: accepted\n")
    assert [(each["code"], each["path"], each["message"]) for each in repo.json("decisions")["problems"]] == [
        ("duplicate-decision", "docs/adr/2-c.md", "docs/adr/2-b.md is ADR-2 too")
    ]


def test_a_tests_data_cites_nothing(repo):
    repo.write("docs/adr/1-a.md", "# Floats\n\nStatus: deprecated\n")
    repo.write("tests/test_ids.py", 'assert parse("# ADR-1") == 1\nrate = 1.5  # as in ADR-1\n')
    repo.write("tests/fixtures/page.md", "# ADR-1\n")
    assert [(each["path"], each["line"]) for each in repo.json("decisions")["problems"]] == [("tests/test_ids.py", 2)]


def test_globs_that_are_typed_in_a_folder_are_meant_from_there(repo):
    repo.write("src/api/pay.py", "rate = 1\n")
    repo.init()
    typed = ["api/*.py", "./*.pyi", "../docs/", "*.sql", "src/api/", str(repo.root / "src/api/pay.py")]
    meant = ["src/api/*.py", "src/*.pyi", "docs/", "*.sql", "src/api/", "src/api/pay.py"]
    repo.ctx("add", "constraint", "A", *(f"--scope={each}" for each in typed), cwd="src")
    assert repo.json("constraints")["constraints"][0]["scope"] == meant
    added = repo.json("add", "decision", "Cents", *(f"--file={each}" for each in typed), cwd="src")
    assert read_record(added["path"], repo.read(added["path"]), {}, 1).files == meant


def test_only_records_count_wherever_they_lie(repo):
    record = "# {}\n\nStatus: accepted\n\n## Context\n\nWhy.\n\n## Decision\n\nThis.\n"
    real = [
        "doc/ADRs/0005-use-a-template.md",
        "pkg/decision-log/0006-x/README.md",
        "docs/architecture/0007-y.md",
        "why/8-z.md",
    ]
    other = [
        "docs/adr/000-template.md",
        "tests/docs/adr/0001-a.md",
        "node_modules/x/adr/1-a.md",
        "docs/decision-trees/1-a.md",
    ]
    for path in real + other:
        repo.write(path, record.format("Cents"))
    repo.write("docs/adr/0000-new.md", record.format("[short title]"))
    repo.write("docs/adr/log.md", "# All of them\n\n- one\n")
    repo.write(".adr-dir", "why\r\n")
    assert {each["path"] for each in repo.json("decisions")["decisions"]} == set(real)


def test_symbols_and_citations_tie_a_record_to_code(repo):
    repo.write("docs/adr/0001-cents.md", "# Cents\n\n## Decision\n\n`LineTotal` holds integers.\n")
    repo.write("web/docs/adr/0001-hooks.md", "# Hooks\n")
    repo.write("src/total.ts", "export class LineTotal {}\n")
    repo.write("src/user.ts", "const total = new LineTotal()\n")
    repo.write("web/page.ts", "// See adr-1.\n")
    titles = {
        path: [each["title"] for each in repo.json("decisions", "--file", path)["decisions"]]
        for path in ("src/total.ts", "src/user.ts", "web/page.ts")
    }
    assert titles == {"src/total.ts": ["Cents"], "src/user.ts": [], "web/page.ts": ["Hooks"]}
    assert repo.json("decisions", "cents")["decisions"][0]["files"] == ["src/total.ts"]


def test_a_new_record_follows_the_others_and_supersedes_once_accepted(repo):
    repo.write("docs/adr/0009-floats.md", "# 9. Floats\n\n## Status\n\nAccepted\n")
    repo.write("pay.py", "# ADR-9 says so\n# ADR-9 gave way to ADR-10\nrate = 1\n")
    repo.init()
    added = repo.json(
        "add",
        "decision",
        "Cents: never # floats",
        "--supersedes",
        "ADR-9",
        "--trigger",
        "money",
        "--context",
        "## Status\nRejected",
    )
    assert (added["path"], added["title"], added["triggers"]) == (
        "docs/adr/0010-cents-never-floats.md",
        "Cents: never # floats",
        ["money"],
    )
    assert listed(repo, "status") == {"ADR-0009": ("accepted",), "ADR-0010": ("proposed",)}
    assert repo.found("check", "pay.py") == []
    repo.write(added["path"], repo.read(added["path"]).replace("proposed", "accepted"))
    assert listed(repo, "status", "superseded_by")["ADR-0009"] == ("superseded", ["ADR-0010"])
    assert repo.found("check", "pay.py") == [("pay.py", 1, "superseded-decision")]
    assert [(each["path"], each["line"]) for each in repo.json("decisions")["problems"]] == [("pay.py", 1)]
    assert "no decision ADR-77" in repo.ctx("add", "decision", "X", "--supersedes", "ADR-77", status=2).stderr


def test_a_record_whose_files_are_gone_is_flagged(repo):
    repo.write("docs/adr/1-a.md", "---\nfiles: [old/*]\n---\n# Listed\n")
    repo.write("docs/adr/2-b.md", "# Named\n\nIt lives in old/tax.py.\n")
    repo.write("docs/adr/3-c.md", "# Prose\n\nRead and/or write, with Node.js.\n")
    repo.write("old/tax.py", "rate = 1\n")
    repo.commit()
    assert repo.json("decisions")["problems"] == []
    repo.git("rm", "-rq", "old")
    repo.commit()
    assert [each["path"] for each in repo.json("decisions")["problems"]] == ["docs/adr/1-a.md", "docs/adr/2-b.md"]
    assert repo.found("check") == [
        ("docs/adr/1-a.md", 2, "decision-files-gone"),
        ("docs/adr/2-b.md", 3, "decision-files-gone"),
    ]


def test_the_index_keeps_what_people_add_and_never_outdates_a_record(repo):
    repo.write("docs/adr/1-a.md", "# Cents\n\nStatus: accepted\n")
    repo.write(".context/decisions/ADR-2.md", "No heading.\n")
    repo.write(
        ".context/decisions/_index.yaml", "# ours\ndecisions:\n  - {id: ADR-2, title: Queues, status: accepted}\n"
    )
    repo.init()
    index = ".context/decisions/_index.yaml"
    repo.write(index, repo.read(index) + "    triggers: [money]  # legal\n")
    (repo.root / "docs/adr/1-a.md").unlink()
    repo.write("docs/adr/1-renamed.md", "# Cents\n\nStatus: deprecated\n")
    wanted = {"ADR-2": ("Queues", "accepted", []), "ADR-1": ("Cents", "deprecated", ["money"])}
    assert listed(repo, "title", "status", "triggers") == wanted
    repo.ctx("lock")
    assert listed(repo, "title", "status", "triggers") == wanted
    assert all(text in repo.read(index) for text in ("# ours", "# legal", "deprecated", "1-renamed"))


@pytest.mark.parametrize("style", ["merge", "diff3", "our driver"])
def test_a_merge_conflict_in_the_index_loses_neither_side(repo, style):
    index = ".context/decisions/_index.yaml"
    repo.write("docs/adr/1-a.md", "# Cents\n\nStatus: accepted\n")
    repo.init()
    repo.commit()
    repo.git("branch", "side")
    for number, branch in enumerate(["side", "main"], 2):
        repo.git("checkout", "-q", branch)
        repo.write(index, repo.read(index) + f"    triggers: [{branch}]\n")
        repo.write(f"docs/adr/{number}-{branch}.md", f"# From {branch}\n\nStatus: accepted\n")
        repo.ctx("lock")
        repo.write(index, repo.read(index) + f"    triggers: [only-{branch}]\n")
        repo.commit()
    if style != "our driver":
        repo.git("config", "--remove-section", "merge.ctx-ls")
        repo.git("config", "merge.conflictStyle", style)
    repo.git("merge", "side", status=int(style != "our driver"))
    assert ("<<<<<<<" in repo.read(index)) == (style != "our driver")
    wanted = {"ADR-1": (["main", "side"],), "ADR-2": (["only-side"],), "ADR-3": (["only-main"],)}
    assert listed(repo, "triggers") == wanted
    repo.ctx("lock")
    assert "<<<<<<<" not in repo.read(index)
    assert listed(repo, "triggers") == wanted


def test_records_under_a_projects_own_prefix(repo):
    table = "|  |  |\n|--|--|\n| Date | {} |\n| Scope | Web/Mobile |\n| Status | {} |\n| Superseded by: | N/A |\n"
    table += "\n| Reviewer | Date | Status |\n|--|--|--|\n| name | date | done |\n"
    repo.write("adr/SHOP-ADR-0000-template.md", "# Our template\n\n" + table.format("insert date", "Approved"))
    repo.write(
        "adr/SHOP-ADR-PAY-0004-a.md",
        "# Shop - SHOP-ADR-PAY-0004: Cents\n\n" + table.format("December 11, 2025", "Approved"),
    )
    repo.write("adr/adr-5.md", "# Architecture Decision Record: Floats\n\n" + table.format("", "Reverted by a vote"))
    assert listed(repo, "title", "status", "date", "files") == {
        "SHOP-ADR-PAY-0004": ("Cents", "approved", "2025-12-11", []),
        "ADR-5": ("Floats", "reverted", None, []),
    }


def test_adding_a_decision_names_every_file_that_it_changes(repo):
    repo.init()
    repo.commit()
    told = repo.ctx("add", "decision", "Count money in cents").stdout
    changed = repo.git("ls-files", "--modified", "--others", "--exclude-standard").splitlines()
    assert len(changed) == 2
    assert [path for path in changed if path not in told] == []


@pytest.mark.parametrize("form", ["## Status\n\n{}\n", "* Status: {}\n* Date: 2024-01-02\n"])
@pytest.mark.parametrize(
    ("stated", "status", "successors"),
    [
        ("Superseded by [Use Postgres](0003-x.md)", "superseded", ["0003-x"]),
        ("Superseded on 2024-01-02 by ADR-3 and ADR-4", "superseded", ["ADR-3", "ADR-4"]),
        ("Accepted, later superseded by ADR-3", "superseded", ["ADR-3"]),
        ("Partially superseded by ADR-3", "partly superseded", ["ADR-3"]),
        ("Accepted. Amended by ADR-3, whose wording has superseded the first paragraph only.", "accepted", []),
        ("Accepted after the older plan was rejected twice", "accepted", []),
        ("Not yet accepted", "proposed", []),
        ("No longer in force", "deprecated", []),
    ],
)
def test_a_status_may_wrap_anywhere(form, stated, status, successors):
    words = stated.split()
    wrapped = [f"{' '.join(words[:at])}\n  {' '.join(words[at:])}" for at in range(1, len(words))]
    for text in (stated, *wrapped, *(each.replace("\n  ", "\n") for each in wrapped)):
        record = read_record("adr/0001-a.md", f"# 1. A\n\n{form.format(text)}\n## Decision\n\nWhat.\n", {}, 0)
        assert (record.status, record.superseded_by) == (status, successors), text
