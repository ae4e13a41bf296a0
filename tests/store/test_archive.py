import gzip
import shutil
import time

import pytest

from ctx_ls.base.clock import to_iso
from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX, lines_of

DAY = 86_400
ALL = [SHIP, LEVY, "Add refunds"]


@pytest.fixture(autouse=True)
def history(repo):
    for days, prompt, path, code in zip(
        (800, 200, 1), ALL, ("ship.py", "tax.py", "r.py"), (SHIPPING, TAX, BY_HAND), strict=True
    ):
        Session(repo, clock=time.time() - days * DAY).ask(prompt).write(path, code)
    repo.init()
    repo.commit()


def periods(folder):
    return sorted(path.name.partition("_")[0] for path in folder.glob("*.jsonl.gz"))


def ago(days, precision):
    return to_iso(time.time() - days * DAY)[:precision]


def test_archived_intents_still_answer_in_a_plain_clone(repo, scratch):
    done = repo.json("archive", "--older-than", "90d")
    assert (done["records"], len(repo.shared_files())) == (4, 1)
    assert periods(repo.root / ".context/archive") == [ago(800, 4), ago(200, 7)]
    assert done["files"][0].rpartition("/")[2] in repo.read(".context/.archive-pointer")
    repo.commit()
    repo.ctx("import")
    assert repo.json("archive")["files"] == []
    assert repo.git("status", "--porcelain") == ""
    clone = repo.clone(scratch / "clone", scratch / "other")
    assert clone.json("rebuild-index") == {"intents": 3, "sources": 3}
    assert lines_of(clone, "ship.py", SHIPPING) == {SHIP}
    assert [intent["prompt"] for intent in clone.json("search", "country")["intents"]] == [LEVY]


def test_the_schedule_comes_from_the_settings(repo):
    repo.write(".context/project.yaml", "retention:\n  hot_storage: 1y\n  warm_storage: forever\n")
    repo.ctx("archive")
    assert periods(repo.root / ".context/archive") == [ago(800, 7)]
    repo.write(".context/project.yaml", "retention:\n  hot_storage: 1y\n  warm_storage: 2y\n")
    repo.ctx("archive")
    assert periods(repo.root / ".context/archive") == [ago(800, 4)]
    assert "neither an age nor a date" in repo.ctx("archive", "--older-than", "soon", status=2).stderr


def test_cold_archives_may_lie_elsewhere(repo, scratch):
    repo.ctx("archive", "--cold-folder", scratch / "cold")
    assert (periods(scratch / "cold"), periods(repo.root / ".context/archive")) == ([ago(800, 4)], [ago(200, 7)])
    repo.commit()
    clone = repo.clone(scratch / "clone", scratch / "other")
    assert "cold storage elsewhere" in clone.ctx("log").stderr
    assert clone.prompts() == ALL[1:]
    clone.ctx("archive", "--cold-folder", scratch / "cold")
    assert lines_of(clone, "ship.py", SHIPPING) == {SHIP}
    clone.ctx("redact", clone.why("ship.py", "id")[1])
    assert [gzip.decompress(each.read_bytes()) for each in (scratch / "cold").iterdir()] == [b""]
    assert clone.ctx("log").stderr == ""


def test_two_people_archive_and_merge(repo, scratch):
    other = repo.clone(scratch / "clone", scratch / "other")
    for each in (repo, other):
        each.ctx("archive")
        each.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", other.root)
    shutil.rmtree(repo.root / ".git/ctx")
    assert repo.prompts() == ALL
    assert repo.ctx("log").stderr == ""
