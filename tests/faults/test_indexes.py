"""Whatever happens to the SQLite files, the next command gives the right answer."""

import random
import sqlite3

import pytest

from ctx_ls.store.schema import PAGE_BYTES
from tests.claude import Session
from tests.code import LEVY, SHIP, SHIPPING, TAX
from tests.hooks import Agent


def spoiled(data, page, filling):
    return data[: page * PAGE_BYTES] + filling + data[page * PAGE_BYTES + len(filling) :]


@pytest.fixture
def used(repo):
    Session(repo).ask(SHIP).write("ship.py", SHIPPING).ask(LEVY).write("tax.py", TAX)
    repo.init()
    repo.ctx("check", status=1)
    Agent(repo).start()
    return repo


def databases(repo):
    found = sorted([*repo.root.glob(".context/.ctxd/*.db"), *repo.root.glob(".git/ctx/*.db")])
    for path in found:
        with sqlite3.connect(path) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        db.close()
    return found


DAMAGES = {
    "deleted": lambda data: None,
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2 + 100],
    "overwritten": lambda data: random.Random(0).randbytes(len(data)),
    "zeroed after its first page": lambda data: data[:4096] + bytes(len(data) - 4096),
    "with a garbled schema": lambda data: data.replace(b"CREATE TABLE", b"CREATE\xff\xfeABLE"),
    "of an unknown file format": lambda data: data[:18] + b"\x09\x09" + data[20:44] + b"\0\0\0\x09" + data[48:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_every_database_at_once(used, damage):
    def answers():
        return used.why("tax.py"), used.found("check"), "ship.py" in Agent(used).prompt(f"Like before: {SHIP}")

    before = answers()
    for path in databases(used):
        data = DAMAGES[damage](path.read_bytes())
        path.unlink() if data is None else path.write_bytes(data)
    assert answers() == before
    assert used.prompts() == [SHIP, LEVY]


def test_any_one_page_of_the_index(used, open_project):
    def answers():
        project = open_project(used)
        project.catch_up.run()
        recalled = project.revival.retrieve("free euros")
        return [each.intent for each in project.blame.origins("tax.py", TAX)], [each.intent for each in recalled]

    before, noise = answers(), random.Random(1)
    (index,) = (path for path in databases(used) if path.name.startswith("index"))
    data = index.read_bytes()
    for page in range(len(data) // PAGE_BYTES):
        for each in index.parent.glob("index-*"):
            each.unlink()
        index.write_bytes(spoiled(data, page, noise.randbytes(PAGE_BYTES) if page % 2 else bytes(PAGE_BYTES)))
        assert (page, answers()) == (page, before)


def test_rebuilding_mends_damage_that_sqlite_cannot_see(used):
    (index,) = (path for path in databases(used) if path.name.startswith("index"))
    index.write_bytes(index.read_bytes().replace(b'"prompt": "Ship', b'"prompt"; "Ship'))
    used.ctx("rebuild-index")
    assert used.prompts() == [SHIP, LEVY]
