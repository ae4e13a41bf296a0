"""Everyday slips and reshuffles, after which nothing may be lost, or shared that should not be."""

import json
import time

import pytest

from tests.claude import Session
from tests.code import LEVY, SHIP, SHIPPING, TAX
from tests.sandbox import Repo, without_root_powers

DAY = 86_400
SETTINGS = ".context/project.yaml"


def published(repo, field="prompt"):
    records = [json.loads(line) for file in repo.shared_files() for line in file.read_text().splitlines()]
    return [record[field] for record in records if field in record]


@pytest.mark.parametrize("age", ["3m", "6M"])
def test_a_retention_that_could_be_minutes_deletes_nothing(repo, age):
    Session(repo, clock=time.time() - 10 * DAY).ask(SHIP)
    repo.init()
    repo.write(SETTINGS, f"retention:\n  delete_after: {age}\n")
    assert "minutes or months" in repo.init().stderr
    assert repo.prompts() == [SHIP]
    repo.write(SETTINGS, "retention:\n  delete_after: 3d\n")
    said = repo.ctx("init")
    assert "now means 1 intent" in said.stdout and "stays never" in said.stderr
    assert repo.prompts() == [SHIP]


def test_shared_records_expire_only_under_the_teams_present_retention(repo, scratch):
    Session(repo, clock=time.time() - 200 * DAY).ask(SHIP).write("ship.py", SHIPPING)
    repo.init()
    repo.commit()
    clone = repo.clone(scratch / "clone", scratch / "other")
    clone.write(SETTINGS, "retention:\n  delete_after: 90d\n")
    clone.init()
    clone.git("checkout", SETTINGS)
    assert (clone.json("archive")["expired"], clone.prompts()) == (0, [SHIP])
    clone.write(SETTINGS, "retention:\n  delete_after: 90d\n")
    assert (clone.json("archive")["expired"], clone.prompts()) == (1, [])


def test_a_former_folder_that_another_project_reused(scratch, home):
    ours = Repo(scratch / "shop", home)
    ours.init()
    Session(ours).ask(SHIP).write("ship.py", SHIPPING)
    moved = Repo(ours.root.rename(scratch / "moved"), home)
    other = Repo(scratch / "shop", home, git=False)
    Session(other).ask(LEVY).write("tax.py", TAX)
    moved.ctx("import")
    assert published(moved) == [SHIP]
    Session(other).ask("Add the payroll").write("pay.py", TAX)
    assert "Add the payroll" not in moved.prompts()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("privacy.mode: local_only\n", ""),
        ("Privacy:\n  mode: local_only\nprivacy:\n  audit: false\n", ""),
        ("privacy:\n  mode: local_only\nprivacy.mode: full\n", "paused"),
        ("privacy:\nmode: local_only\n", "mode belongs under privacy"),
        ("findings:\n  timeout: 9\n  privacy:\n    mode: local_only\n", "belongs at the top level"),
    ],
)
def test_a_privacy_setting_is_never_passed_over(repo, text, said):
    repo.init()
    repo.write(SETTINGS, text)
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    assert said in repo.ctx("import", status=2 if said else 0).stderr
    assert published(repo) == []


def test_a_key_of_a_later_release_pauses_nothing(repo):
    repo.init()
    repo.write(SETTINGS, "findings:\n  mode: flow\ncolours.dark: true\n")
    assert repo.ctx("import").stderr == ""


@pytest.mark.parametrize("glob", ["app/[id]/tax.py", r"app/\[id\]/tax.py", r"app\[id]\*.py", "*.js, *.py"])
def test_a_sensitive_path_as_people_write_it(repo, glob):
    repo.init()
    repo.write(SETTINGS, f"privacy:\n  sensitive_paths: ['{glob}']\n")
    Session(repo).ask(LEVY).write("app/[id]/tax.py", TAX)
    repo.ctx("import")
    assert (published(repo), any(published(repo, "hunks"))) == ([LEVY], False)


def test_hashes_taken_before_a_path_was_sensitive_are_not_published(repo):
    repo.init()
    Session(repo).ask(LEVY).write("tax.py", TAX)
    assert (repo.prompts(), published(repo)) == ([LEVY], [])
    repo.write(SETTINGS, "privacy:\n  sensitive_paths: [tax.py]\n")
    repo.ctx("import")
    assert (published(repo, "path"), published(repo, "hunks")) == (["tax.py"], [])
    assert repo.json("import")["published"] == []


def test_a_note_without_files_comes_back_after_a_clean_on_its_own_branch(repo):
    repo.init()
    repo.commit()
    repo.ctx("log", "We chose polling")
    repo.git("clean", "-fdxq")
    repo.git("switch", "-qc", "other")
    assert repo.json("import")["published"] == []
    repo.git("switch", "-q", "main")
    repo.ctx("import")
    assert published(repo) == ["We chose polling"]


@pytest.fixture
def clone(repo, scratch):
    Session(repo, clock=time.time() - 800 * DAY).ask(SHIP).write("ship.py", SHIPPING).ask(LEVY).write("tax.py", TAX)
    repo.init()
    repo.commit()
    return repo.clone(scratch / "clone", scratch / "other")


def test_redacting_in_a_cold_archive_leaves_the_rest_to_other_branches(clone, scratch):
    clone.ctx("archive", "--cold-folder", scratch / "cold")
    clone.commit()
    clone.git("branch", "other")
    clone.ctx("redact", clone.why("ship.py", "id")[1])
    clone.commit()
    clone.git("switch", "-q", "other")
    assert clone.prompts() == [LEVY]


def test_records_saved_as_utf_16_are_read_and_redacted(clone):
    (file,) = clone.shared_files()
    file.write_bytes(file.read_text().encode("utf-16"))
    commit = clone.commit()
    assert clone.prompts() == [SHIP, LEVY]
    assert commit[:7] in clone.ctx("redact", clone.why("ship.py", "id")[1]).stdout
    assert published(clone) == [LEVY]


def test_records_that_could_not_be_read_are_tried_again(clone):
    (file,) = clone.shared_files()
    file.chmod(0)
    assert "Cannot read" in clone.run(*without_root_powers(), "ctx", "log").stderr
    file.chmod(0o644)
    assert clone.prompts() == [SHIP, LEVY]
