"""A real command is killed, or finds the disk full, at each of its steps in turn."""

import gzip
import json
import shutil
import time
from collections import Counter
from itertools import count

import pytest

from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX
from tests.faults import inject

pytestmark = pytest.mark.parametrize("fault", ["kill", "full disk"])
NOTE = "Refunds reverse the ledger, by order of accounting"
YEAR = 365 * 86_400


def after_each_step(repo, fault, *command):
    """Yields whenever the command has been struck, starting each time from the files as they are now."""
    scratch = repo.root.parent
    saved = shutil.copytree(scratch, scratch.with_name(f"{scratch.name}-saved"))
    for step in count(1):
        prelude = f"import runpy; runpy.run_path({inject.__file__!r})['arm']({fault!r}, {step})"
        done = repo.ctx(*command, prelude=prelude, status=None)
        if inject.STRUCK not in done.stderr:
            assert (done.returncode, step > 3) == (0, True)
            return
        print("Step", step, done.stderr)
        assert done.returncode in ([-9] if fault == "kill" else [0, 2])
        if done.returncode == 2:
            assert "free some space" in done.stderr.splitlines()[-1].lower()
        yield done
        shutil.rmtree(scratch)
        shutil.copytree(saved, scratch)


def told(repo):
    """The prompts, which must come without a complaint."""
    done = repo.ctx("log", "--json")
    assert done.stderr == ""
    return sorted(intent["prompt"] for intent in json.loads(done.stdout)["intents"])


def contents(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return b"\n".join(
        gzip.decompress(data) if (data := path.read_bytes())[:2] == b"\x1f\x8b" else data for path in files
    )


def ids_in(*folders):
    return Counter(json.loads(line)["id"] for line in contents(*folders).splitlines() if line.strip())


def assert_is_tidy(repo):
    journal = Counter(json.loads(line)["id"] for line in repo.read(".git/ctx/journal.jsonl").splitlines())
    assert set(journal.values()) == {1}
    assert ".tmp" not in repo.git("status", "--porcelain", "--untracked-files=all")
    return journal


def test_importing_and_publishing(repo, fault):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.init()
    session.ask(LEVY).write("tax.py", TAX).reply("Taxed.")
    for _ in after_each_step(repo, fault, "import"):
        assert told(repo) == [LEVY, SHIP]
        repo.ctx("import")
        assert ids_in(repo.root / ".context/intents").keys() == assert_is_tidy(repo).keys()


def test_a_note_that_was_acknowledged_is_there_once(repo, fault):
    repo.write("refund.py", BY_HAND)
    repo.init()
    repo.ctx("log", "An earlier note")
    for done in after_each_step(repo, fault, "log", NOTE, "--file", "refund.py"):
        assert told(repo) in [["An earlier note", NOTE], *[["An earlier note"]] * bool(done.returncode)]


@pytest.fixture
def aged(repo):
    """With a conversation of three years ago, whose archive is to lie outside the repository."""
    Session(repo, clock=time.time() - 3 * YEAR).ask(SHIP).write("ship.py", SHIPPING).ask(LEVY).write("tax.py", TAX)
    repo.init()
    repo.commit()
    return repo


def test_archiving(aged, scratch, fault):
    records, folders = ids_in(aged.root / ".context/intents").keys(), [aged.root / ".context/intents", scratch / "cold"]
    # A teammate's clone has no journal to fall back on.
    shutil.rmtree(aged.root / ".git/ctx")
    for _ in after_each_step(aged, fault, "archive", "--cold-folder", scratch / "cold"):
        assert told(aged) == [LEVY, SHIP]
        aged.ctx("archive", "--cold-folder", scratch / "cold")
        assert (told(aged), aged.shared_files(), ids_in(*folders).keys()) == ([LEVY, SHIP], [], records)
        assert ".tmp" not in aged.git("status", "--porcelain", "--untracked-files=all")


def test_redacting(aged, scratch, fault):
    aged.ctx("archive", "--cold-folder", scratch / "cold")
    ids = {each["prompt"]: each["id"] for each in aged.json("log")["intents"]}
    aged.write(".context/.ctxd/index-0.db", f"An earlier release's index: {SHIP}")
    for _ in after_each_step(aged, fault, "redact", ids[SHIP]):
        assert told(aged) in ([LEVY], [LEVY, SHIP])
        aged.ctx("redact", *ids.values())
        # What the struck command left lying about must not keep the other's text either.
        left = contents(aged.root / ".context", aged.root / ".git/ctx", scratch / "cold")
        assert (SHIP.encode() in left, LEVY.encode() in left) == (False, False)
        assert_is_tidy(aged)


@pytest.mark.parametrize("is_upgrade", [False, True])
def test_rebuilding_the_index(aged, fault, is_upgrade):
    for index in (aged.root / ".context/.ctxd").glob("index-*.db") if is_upgrade else []:
        index.rename(index.with_name("index-0.db"))
    for _ in after_each_step(aged, fault, "rebuild-index"):
        assert [each["prompt"] for each in aged.json("search", "euros")["intents"]] == [SHIP]
        assert set(aged.why("tax.py").values()) == {LEVY}
