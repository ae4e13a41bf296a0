"""A store of release 0.1.0 gains from importing again. `misread.jsonl` is the journal that it made of `write_logs`."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX
from tests.history.test_summary import LIMIT, SAID, lead
from tests.history.test_whose_words import BROWSER, GOAL, TALK, Codex, published
from tests.store.test_release import RELEASE

MISREAD = (RELEASE / "misread.jsonl").read_text()


def write_logs(repo):
    log = Codex(repo)
    log.clock = 1_700_000_000
    log.ask(TALK).reply("It signs them.")
    log.start().message("user", GOAL).write("ship.py", SHIPPING).reply("Shipping is free now.")
    log.ask(f"{BROWSER}## My request:\n{LEVY}").write("tax.py", TAX).reply("Shall I add refunds?")
    return log.ask("yes, do it").write("refund.py", BY_HAND)


@pytest.fixture
def old(repo):
    """The logs count as read, and nothing is published yet."""
    repo.log = write_logs(repo).path
    repo.init()
    for file in repo.shared_files():
        file.unlink()
    repo.write(".git/ctx/journal.jsonl", MISREAD)
    for file in (repo.root / ".context/.ctxd").glob("index-*"):
        file.unlink()
    with closing(sqlite3.connect(repo.root / ".git/ctx/capture-1.db")) as db, db:
        db.execute("DELETE FROM told")
    return repo


def requests(repo):
    return [repo.why(path, "request")[1] for path in ("ship.py", "tax.py", "refund.py")]


def test_only_an_import_reads_the_logs_again_and_only_once(old):
    assert requests(old)[0] == TALK
    assert old.json("import")["edits"] == 1
    assert (requests(old), old.prompts()) == ([SHIP, LEVY, LEVY], [TALK, SHIP, LEVY, "yes, do it"])
    assert old.json("search", "cookies")["intents"][0]["reason"] == "It signs them."
    assert [word for word in ("payroll", "cookies") if word in published(old)] == []
    journal = old.read(".git/ctx/journal.jsonl")
    assert (old.json("import")["published"], old.read(".git/ctx/journal.jsonl")) == ([], journal)


def test_teammates_get_the_corrections_of_what_was_published(old, tmp_path):
    old.write(".context/intents/2023-11-14_dev_1_1.jsonl", MISREAD)
    old.commit()
    old.ctx("import")
    old.commit()
    assert requests(old.clone(tmp_path / "teammate", tmp_path / "their-home")) == [SHIP, LEVY, LEVY]


def test_wrappers_go_even_if_the_logs_are_gone(old):
    old.log.unlink()
    old.ctx("import")
    assert (requests(old)[1:], "payroll" in published(old)) == ([LEVY, LEVY], False)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_redaction_holds_for_corrections(old, is_first):
    wrapped = next(each for each in map(json.loads, MISREAD.splitlines()) if "payroll" in each.get("prompt", ""))
    steps = [("redact", wrapped["id"], "--yes"), ("import",)]
    for step in steps if is_first else steps[::-1]:
        old.ctx(*step)
    assert requests(old) == [SHIP, None, "yes, do it"]
    assert LEVY.encode() not in old.stored_bytes()


def test_text_that_was_withheld_stays_so(old):
    records = [{**each, "privacy": "minimal"} for each in map(json.loads, MISREAD.splitlines())]
    lines = [json.dumps({key: each[key] for key in each.keys() - {"prompt", "request"}}) for each in records]
    old.write(".git/ctx/journal.jsonl", "\n".join(lines) + "\n")
    old.ctx("import")
    assert LEVY.encode() not in old.stored_bytes()


def test_what_the_agent_said_before_an_edit_is_gained(repo):
    Session(repo).ask("resume please").reply(SAID).write("login.py", LIMIT).reply("Done.")
    repo.init()
    for file in [*repo.shared_files(), repo.root / ".git/ctx/journal.jsonl"]:
        file.write_text("".join(line for line in file.read_text().splitlines(True) if '"remark"' not in line))
    for file in (repo.root / ".context/.ctxd").glob("index-*"):
        file.unlink()
    with closing(sqlite3.connect(repo.root / ".git/ctx/capture-1.db")) as db, db:
        db.execute("DELETE FROM told")
    repo.commit()
    assert lead(repo, "login.py:2") == ("request", "resume please")
    repo.ctx("import")
    assert lead(repo, "login.py:2") == ("reason", SAID) and SAID in published(repo)
