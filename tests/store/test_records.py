"""The files are the record: whatever happens to them or the index, what can be read is read."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctx_ls.history.attribution.fingerprint import fingerprint
from ctx_ls.store.hunks import pack, unpack
from tests.claude import Session
from tests.code import LEVY, SHIP, SHIPPING, TAX

# As version 1 wrote it. Every later release must read these lines, and find this code with them.
VERSION_1 = """\
{"v":1,"type":"intent","id":"aeb506269729c575","timestamp":"2020-01-02T12:00:01.000Z",\
"prompt":"Charge tax by the customer's country","agent":"claude-code","session":"32b83663-abef-4d02-b7d4-c48074dca824",\
"author":"dev","branch":"main","category":"other"}
{"v":1,"type":"edit","id":"e7f7473f3b9a6810","timestamp":"2020-01-02T12:00:02.000Z",\
"intent":"aeb506269729c575","path":"tax.py",\
"hunks":["AAk0SHl6BQBhCdPnRqYHADkJVh17+gcADw=="]}
{"v":1,"type":"fact","id":"f8e5573ceb991486","timestamp":"2020-01-02T12:00:04.000Z",\
"intent":"aeb506269729c575",\
"reason":"Rates come from one table."}
"""


@pytest.fixture
def reader(repo, scratch):
    """A clone, which has the shared file and no journal."""
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.init()
    repo.commit()
    return repo.clone(scratch / "clone", scratch / "other")


def test_records_of_version_1(repo):
    repo.write(".context/intents/2020-01-02_dev_00000000_00000000.jsonl", VERSION_1)
    repo.write("tax.py", TAX)
    assert set(repo.why("tax.py").values()) == {LEVY}
    assert repo.why("tax.py", "reason")[1] == "Rates come from one table."


@given(*[st.text(st.sampled_from("ab (){}é中\n\r\t"), max_size=80)] * 2)
def test_any_hunk_survives_packing(old, new):
    hunks = fingerprint(old, new, lambda text: [])
    assert [unpack(pack(hunk)) for hunk in hunks] == hunks


def test_a_file_as_windows_saves_it_with_a_torn_line(reader):
    (file,) = reader.shared_files()
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n") + b'{"v":1,"type":"int')
    assert "Skipped 1 damaged line" in reader.ctx("log").stderr
    assert reader.why("ship.py")[1] == SHIP


def test_what_a_later_release_wrote_is_kept(reader):
    (file,) = reader.shared_files()
    intent, edit = map(json.loads, file.read_text().splitlines())
    later = [intent | {"mood": "calm"}, edit, intent | {"type": "rating", "id": "r1"}, intent | {"v": 2, "id": "n1"}]
    file.write_text("".join(f"{json.dumps(record)}\n" for record in later))
    assert "newer ctx-ls" in reader.ctx("log").stderr
    assert reader.prompts() == [SHIP]
    (archive,) = reader.json("archive", "--older-than", "2099-01-01")["files"]
    assert list(map(json.loads, reader.run("zcat", archive).stdout.splitlines())) == later


@pytest.mark.parametrize("name", [".context/project.yaml", ".git/ctx/consent.json", ".context/findings/index.json"])
def test_a_newer_file_is_not_written_over(repo, name):
    repo.init()
    newer = repo.write(name, '{"version": 99}')
    repo.write("a.py", "import os\n")
    said = repo.ctx("check", status=None).stderr + repo.ctx("import", status=None).stderr
    assert "newer ctx-ls (format 99)" in said
    assert newer.read_text() == '{"version": 99}'


@pytest.mark.parametrize("damage", ["garbage", "cut", "deleted"])
def test_a_damaged_index_mends_itself(reader, damage):
    assert reader.prompts() == [SHIP]
    index = reader.root / ".context/.ctxd/index-1.db"
    if damage == "deleted":
        shutil.rmtree(index.parent)
    else:
        index.write_bytes(b"junk" * 5000 if damage == "garbage" else index.read_bytes()[:5000])
    assert reader.why("ship.py")[1] == SHIP


def test_a_torn_journal_loses_nothing_else(repo, reader):
    with (repo.root / ".git/ctx/journal.jsonl").open("a") as journal:
        journal.write('{"v":1,"type":"inte')
    Session(repo).ask(LEVY)
    assert repo.prompts() == [SHIP, LEVY]


def test_links_and_paths_cannot_lead_outside(reader, scratch):
    (file,) = reader.shared_files()
    file.write_text(file.read_text().replace('"ship.py"', '"../ship.py"'))
    assert reader.json("log")["intents"][0]["files"] == []
    (scratch / "outside").mkdir()
    shutil.rmtree(file.parent)
    file.parent.symlink_to(scratch / "outside")
    assert "leads outside" in reader.ctx("log", "A note").stderr
    assert list((scratch / "outside").iterdir()) == []
