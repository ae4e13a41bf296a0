"""A long history is indexed once, in steps, and nothing is decided from a part of it."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing, suppress
from itertools import count

import pytest
from filelock import FileLock

from ctx_ls.base.clock import to_iso
from ctx_ls.store import index_upkeep, ingest
from ctx_ls.store.files import limited_waits
from ctx_ls.store.index_upkeep import IndexUnfinished
from ctx_ls.store.rows import Filters
from ctx_ls.worker.daemons import is_held
from tests.claude import Session
from tests.code import LEVY, SHIP, SHIPPING, TAX
from tests.editor import until
from tests.hooks import Agent

TURNS, REDACTED = 24, "turn05"
# Blank space weighs as much as records do, and takes no time to read.
BALLAST = (b" " * 1_000_000 + b"\n") * 2


class Killed(Exception):
    pass


def line(type, id, time=0, **fields):
    return json.dumps({"v": 1, "type": type, "id": id, "timestamp": to_iso(1.6e9 + time), **fields}) + "\n"


def turn(number):
    """Their times are in no order."""
    id, time = f"turn{number:02}", number * 7 % TURNS
    asked = line("intent", id, time, prompt=f"Request {time}", agent="codex", session="s", author="dev")
    return asked + line("edit", f"edit{number}", time, intent=id, path=f"{number}.py")


@pytest.fixture
def history(repo, monkeypatch):
    """An archive, a file for each later turn, and last of all a tombstone and a reason for two early ones."""
    monkeypatch.setattr(index_upkeep, "_STEP_BYTES", 400)
    monkeypatch.setattr(index_upkeep, "_HOOK_BYTES", 100)
    monkeypatch.setattr(ingest, "_INTENTS_A_STEP", 7)
    repo.write(".context/project.yaml", "version: 1\n")
    repo.write(".context/archive/2020_00.jsonl.gz", gzip.compress("".join(map(turn, range(12, TURNS))).encode()))
    for number in range(12):
        repo.write(f".context/intents/{number:02}.jsonl", turn(number))
    last = line("tombstone", "gone", intent=REDACTED) + line("fact", "why", intent="turn01", reason="It was slow.")
    repo.write(".context/archive/2021_00.jsonl", last)
    return repo


def one_step(project):
    """Kills a refresh in the middle of its second step. Returns True if it needed only one."""
    steps, step = count(), ingest.Ingest.step

    def dying(self, sources):
        is_whole = step(self, sources)
        if next(steps):
            raise Killed
        return is_whole

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(ingest.Ingest, "step", dying)
        project.index.refresh()
        return True
    return False


def tables(repo):
    queries = ["SELECT * FROM intents ORDER BY rowid", "SELECT * FROM words ORDER BY rowid"]
    queries += [f"SELECT * FROM {table} ORDER BY 1, 2" for table in ("records", "places", "sources", "waiting")]
    with closing(sqlite3.connect(repo.root / ".context/.ctxd/index-1.db")) as db:
        return [db.execute(query).fetchall() for query in queries]


def test_a_build_that_is_killed_after_every_step_shows_only_what_is_true(history, open_project):
    shown = []
    while not one_step(project := open_project(history)):
        shown.append(project.index.log(Filters(), 100))
        assert len(shown) < 40
    whole, in_steps = project.index.log(Filters(), 100), tables(history)
    assert len(whole) == TURNS - 1
    assert REDACTED not in {each.id for each in whole}
    # Each part is the latest intents, with all that is known of them.
    assert [part == whole[: len(part)] for part in shown] == [True] * len(shown)
    assert len({*map(len, shown)}) == 4
    project.index.rebuild()
    assert tables(history) == in_steps


@pytest.mark.parametrize("steps", [2, 9, 14])
def test_files_may_change_between_steps(history, open_project, steps):
    for _ in range(steps):
        assert not one_step(open_project(history))
    (history.root / ".context/intents/00.jsonl").unlink()
    history.write(".context/intents/01.jsonl", turn(30))
    history.write(".context/archive/2020_00.jsonl.gz", gzip.compress("".join(map(turn, range(16, TURNS))).encode()))
    (index := open_project(history).index).refresh()
    found = {each.id: each.files for each in index.log(Filters(), 100)}
    assert found == {f"turn{n:02}": [f"{n}.py"] for n in (2, 3, 4, *range(6, 12), *range(16, TURNS), 30)}
    assert len(index.search("request", Filters(), 100)) == len(found)


def test_a_redaction_shows_in_the_step_that_reads_it(history, open_project):
    open_project(history).index.refresh()
    more = "".join(map(turn, range(40, 60)))
    history.write(".context/intents/new.jsonl", line("tombstone", "gone2", intent="turn02") + more)
    project = open_project(history)
    assert not one_step(project)
    assert project.index.intents(["turn02", "turn03"]).keys() == {"turn03"}


def test_nothing_is_stored_published_or_deleted_from_a_part(history, open_project):
    """This person's own turns are published already, in the file that is read last."""
    history.write(".git/ctx/journal.jsonl", turn(TURNS - 1) + turn(5))
    files = history.shared_files()
    project = open_project(history)
    assert not one_step(project)
    index = project.index
    decisions = [
        *(index.unshared, index.redacted, index.keep_tombstones, index.own_intents, lambda: index.resolve("turn")),
        *(lambda: index.older_than(2e9, shared=True), lambda: project.publisher.publish(thorough=True)),
    ]
    for decide in decisions:
        with limited_waits(1), pytest.raises(IndexUnfinished):
            decide()
    # Whoever may wait finishes the index first.
    assert index.unshared() == []
    assert project.publisher.publish(thorough=True) == []
    assert history.shared_files() == files


@pytest.fixture
def clone(repo, scratch):
    """It has more records than a hook will read, and its owner has not consented to capture."""
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.init()
    (file,) = repo.shared_files()
    file.write_bytes(file.read_bytes() + BALLAST)
    repo.commit()
    return repo.clone(scratch / "clone", scratch / "other")


async def test_a_hook_leaves_a_cold_index_to_a_builder(clone, open_project):
    project = open_project(clone)
    lock = project.layout.lock_file("index")
    lock.parent.mkdir(parents=True)
    with FileLock(lock):
        assert SHIP not in Agent(clone).start()
        assert not list(project.layout.private.glob("*.log"))  # No second builder was started.
    with closing(sqlite3.connect(clone.root / ".context/.ctxd/index-1.db")) as busy:
        busy.execute("BEGIN IMMEDIATE")
        # The hook's pipes close while the builder still waits.
        assert "ctx-ls keeps the context" in Agent(clone).start()
    await until(lambda: project.index.totals()["intents"] and not is_held(lock))
    assert SHIP in Agent(clone).start()
    assert not project.layout.consent_file.exists()
    assert clone.git("status", "--porcelain") == ""


async def test_a_conversation_that_ends_during_the_build_is_published_once(clone, open_project):
    clone.init()
    clone.commit()
    shutil.rmtree(clone.root / ".context/.ctxd")
    session = Session(clone).ask(LEVY).write("tax.py", TAX)
    session.reply("Done.")
    assert Agent(clone, session=session).hook("Stop") == ""
    await until(lambda: len(clone.shared_files()) == 2)
    assert clone.prompts() == [SHIP, LEVY]
    ids = [
        json.loads(each)["id"] for file in clone.shared_files() for each in file.read_text().split("\n") if each.strip()
    ]
    assert len(ids) == len({*ids})
