"""Hooks with no editor open, and the clones and habits of a team."""

import json
import os
import time

import pytest

from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.cli.doctor import _logs as check_logs
from ctx_ls.history.capture import log_scan
from ctx_ls.history.capture.progress import CaptureProgress
from tests.claude import Session
from tests.code import BY_HAND, LEVY, NO_PRINT, SHIP, SHIPPING, TAX, lines_of
from tests.hooks import Agent
from tests.sandbox import Repo


def doctor(repo, area):
    checks = json.loads(repo.run("ctxd", "doctor", "--json", status=None).stdout)["checks"]
    return [(each["status"], each["message"]) for each in checks if each["area"] == area]


def cloned(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *options, repo.root.as_uri(), "../clone")
    return Repo(repo.root.parent / "clone", repo.home)


def published(repo):
    return "".join(file.read_text() for file in repo.shared_files())


def test_the_conversation_at_hand_comes_first_and_a_backlog_always_shrinks(repo, open_project, monkeypatch):
    repo.init()
    old = Session(repo).ask(LEVY).write("tax.py", TAX).ask("Explain the tax").reply("It is levied.")
    others = [Session(repo).ask(f"Look at region {number}") for number in range(2)]
    current, project = Session(repo).ask(SHIP).write("ship.py", SHIPPING), open_project(repo)
    monkeypatch.setattr(log_scan, "_LEAST_SECONDS", 0)
    project.catch_up.run(seconds=0, log=str(current.log))
    assert [edit.path for edit in project.index.edits("ship.py")] == ["ship.py"]
    assert {old.log, others[1].log} <= project.importer.unread_logs().keys()
    sizes = []
    while logs := project.importer.unread_logs():
        sizes.append((project.importer.backlog(logs), len(logs)))
        project.catch_up.run(seconds=0)
    assert len(sizes) > 3
    assert sizes == sorted(set(sizes), reverse=True)
    assert lines_of(repo, "tax.py", TAX) == {LEVY}
    assert doctor(repo, "logs") == [("ok", "Capture is up to date.")]


def test_doctor_says_how_far_behind_capture_is(repo, open_project, monkeypatch):
    repo.init()
    for number in range(2):
        Session(repo).ask(f"Look at region {number}")
    monkeypatch.setattr("ctx_ls.cli.doctor.QUICK_SECONDS", 0)
    ((status, message, _),) = check_logs(open_project(repo))
    assert (status, message.partition(" in ")[0]) == ("note", "Capture is behind by 0.0 MB")


def test_a_new_worktree_does_not_make_old_logs_unread(repo, open_project):
    old = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    os.utime(old.log, (time.time() - 60,) * 2)
    repo.init()
    repo.commit()
    repo.git("worktree", "add", "-q", "../second")
    second = Repo(repo.root.parent / "second", repo.home)
    Session(second).ask(LEVY).write("tax.py", TAX)
    project = open_project(repo)
    project.catch_up.run()
    assert CaptureProgress(project.layout).progress(old.log).relevant
    assert lines_of(second, "tax.py", TAX) == {LEVY}


@pytest.mark.parametrize("how", ["src", "--no-cone /src/"])
def test_a_sparse_clone_keeps_the_teams_rules_and_privacy(repo, how):
    repo.write("src/a.py", "x = 1\n")
    repo.init("--enterprise")
    repo.write(".context/constraints.yaml", NO_PRINT)
    repo.commit()
    clone = cloned(repo, "--sparse", "--filter=blob:none")
    clone.git("sparse-checkout", "set", *how.split())
    assert "leaves out .context/" in doctor(clone, "store")[0][1]
    clone.ctx("init", "--yes")
    Session(clone).ask(SHIP).write("src/ship.py", SHIPPING)
    clone.ctx("import")
    assert (lines_of(clone, "src/ship.py", SHIPPING), published(clone)) == ({SHIP}, "")
    assert clone.git("status", "--porcelain", ".context") == ""


def test_a_hook_enforces_the_rules_that_a_sparse_clone_leaves_out(repo):
    repo.write("src/a.py", "x = 1\n")
    repo.init()
    repo.write(".context/constraints.yaml", NO_PRINT)
    repo.commit()
    clone = cloned(repo, "--sparse")
    clone.git("sparse-checkout", "set", "src")
    call = {"tool_name": "Write", "tool_input": {"file_path": str(clone.root / "src/b.py"), "content": "print(1)\n"}}
    assert "deny" in clone.run("ctx-hook", "claude-code", stdin=Agent(clone).event("PreToolUse", **call)).stdout


def test_in_a_blobless_clone_an_overwrite_gets_only_a_file_that_it_created(repo):
    for age, text in (7200, "x = 1\n"), (3600, BY_HAND):
        repo.write("a.py", text)
        repo.commit(at=time.time() - age)
    session = Session(repo).ask(SHIP)
    for path, text in ("a.py", BY_HAND + SHIPPING), ("tax.py", TAX):
        repo.write(path, text)
        session.shell(f"cat > {path} <<'END'\n{text}END")
    repo.init()
    repo.commit()
    repo.write("tax.py", f"{TAX}\n")
    repo.commit()
    clone = cloned(repo, "--filter=blob:none")
    assert (lines_of(clone, "a.py", BY_HAND), lines_of(clone, "tax.py", TAX)) == ({None}, {SHIP})


@pytest.mark.parametrize("back", ["--detach", "-b old"])
def test_an_old_checkout_publishes_no_copies(repo, back):
    repo.init()
    repo.commit()
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.commit("The code alone")
    repo.ctx("import")
    repo.commit("Its records")
    repo.git("checkout", "-q", *back.split(), "HEAD~")
    repo.ctx("import")
    assert (repo.git("status", "--porcelain"), lines_of(repo, "ship.py", SHIPPING)) == ("", {SHIP})
    repo.git("checkout", "-q", "--detach", "HEAD~")
    repo.write("ship.py", SHIPPING)
    repo.ctx("import")
    assert SHIP in published(repo)


def test_a_store_that_git_ignores_is_pointed_out_and_the_advice_works(repo):
    repo.write(".git/info/exclude", ".context/\n")
    assert "`.context/` in .git/info/exclude:1" in repo.init().stderr
    assert "problem" in dict(doctor(repo, "store"))
    repo.write(".gitignore", "!/.context/\n")
    assert "problem" not in dict(doctor(repo, "store"))
    assert ".context/project.yaml" in repo.git("status", "--porcelain", "-uall")


def test_branches_that_record_something_merge_and_their_records_fold_away(repo):
    repo.write("a.py", "x = 1\n")
    repo.init()
    repo.commit()
    repo.ctx("sync")
    start = repo.commit()
    for branch, prompt, code in ("ship", SHIP, SHIPPING), ("tax", LEVY, TAX):
        repo.git("checkout", "-qb", branch, start)
        Session(repo).ask(prompt).write(f"{branch}.py", code)
        repo.ctx("import")
        repo.ctx("sync")
        repo.commit()
    repo.git("merge", "-m", "Merge", "ship")
    repo.ctx("sync", "--check")
    marked = repo.git("check-attr", "linguist-generated", *repo.shared_files(), ".context/constraints.yaml")
    assert [line.rpartition(" ")[2] for line in marked.splitlines()] == ["set", "set", "unspecified"]


def test_branches_that_add_decisions_merge_unless_both_edited_one_value(repo):
    repo.init()
    start = repo.commit()
    for branch, name in ("one", repo.root.name), ("two", repo.root.name), ("three", "store"), ("four", "market"):
        repo.git("checkout", "-qb", branch, start)
        repo.ctx("add", "decision", f"Keep prices in table {branch}")
        repo.write(LOCK_FILE, repo.read(LOCK_FILE).replace(f"name: {repo.root.name}", f"name: {name}"))
        repo.ctx("lock")
        repo.commit()
    for branch in ("one", "two"):
        repo.git("merge", "-m", "Merge", branch)
    for file in (LOCK_FILE, ".context/decisions/_index.yaml"):
        assert all(f"title: Keep prices in table {branch}" in repo.read(file) for branch in ("one", "two", "four"))
    repo.ctx("lock")
    assert "name: market" in repo.read(LOCK_FILE)
    repo.commit()
    assert "changed the same value" in repo.run("git", "merge", "-m", "Merge", "three", status=1).stderr
    assert "<<<<<<< ours" in repo.read(LOCK_FILE)


def test_a_person_reads_what_they_will_share_and_holds_a_prompt_back(repo):
    session = Session(repo).ask(f"{SHIP}\nThe board wants it by May.").write("ship.py", SHIPPING)
    session.ask("yes, do it").write("more.py", "MORE = [1, 2, 3]\n").ask(LEVY).write("tax.py", TAX).reply(
        "It is levied."
    )
    repo.init()
    assert all(text in repo.ctx("share").stdout for text in ("The board wants it by May.", "It is levied.", "tax.py"))
    first, answer, last = (each["id"] for each in repo.json("share")["intents"])
    repo.git("add", ".context")
    assert "Run `git add" in repo.ctx("share", "--hold", first[:8]).stderr
    session.ask("ok, go on").write("rest.py", "REST = [4, 5, 6]\n")
    repo.ctx("import")
    assert (SHIP in published(repo), LEVY in published(repo)) == (False, True)
    assert (repo.json("share")["held"], lines_of(repo, "ship.py", SHIPPING) != {None}) == (
        sorted([first, answer]),
        True,
    )
    repo.commit()
    assert SHIP not in repo.ctx("export").stdout
    assert "committed already" in repo.ctx("share", "--hold", last, status=2).stderr
    assert {each["id"] for each in repo.json("share", "--release", first)["intents"]} == {first, answer}
    clone = cloned(repo)
    clone.ctx("log", "Rates come from the finance sheet", "--file", "tax.py:1")
    clone.commit()
    assert [each["stage"] for each in clone.json("share")["intents"]] == ["committed"]
