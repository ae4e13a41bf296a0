"""Lines that were there before an edit stay their author's, through conflicts and between clocks that differ."""

import time

import pytest

from ctx_ls.history.attribution.fingerprint import fingerprint_change
from ctx_ls.history.attribution.tokens import line_hash
from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX, lines_of

BASE = "import ledger\n"
RESOLVE = "Resolve the conflict"
OPERATIONS = {
    "merge": ("git merge other", "git commit -q --no-edit"),
    "cherry-pick": ("git cherry-pick other", "git cherry-pick --continue"),
    "rebase": ("git checkout -q other; git rebase main", "git rebase --continue"),
    "stash": ("git stash pop", None),
}


def overwrite(session, path, text):
    """The log does not tell what the file held."""
    call = session.call("Write", file_path=str(session.cwd / path), content=text)
    session.repo.write(path, text)
    session.result(call, "The file has been updated")


def in_two_edits(session, path, text):
    session.write(path, BASE + SHIPPING).write(path, text)


@pytest.mark.parametrize(
    ("operation", "resolve"),
    [(name, how) for name in OPERATIONS for how in (Session.write, overwrite, in_two_edits)][:-1],
)
def test_an_agent_resolves_a_conflict(repo, operation, resolve):
    start, finish = OPERATIONS[operation]
    repo.write("shop.py", BASE)
    repo.init()
    repo.git("config", "merge.conflictStyle", "diff3")
    repo.commit("Base", at=time.time() - 9000)
    repo.git("checkout", "-qb", "other")
    repo.write("shop.py", BASE + BY_HAND)
    if operation == "stash":
        repo.git("stash", env={"GIT_COMMITTER_DATE": f"@{int(time.time()) - 8000} +0000"})
    else:
        repo.commit("Add refunds", at=time.time() - 8000)
    repo.git("checkout", "-q", "main")
    Session(repo, clock=time.time() - 7000).ask(SHIP).write("shop.py", BASE + SHIPPING)
    repo.commit("Add shipping", at=time.time() - 6000)
    repo.run("bash", "-c", start, status=1)
    order = SHIPPING + BY_HAND if operation == "rebase" and resolve is overwrite else BY_HAND + SHIPPING
    resolve(Session(repo).ask(RESOLVE), "shop.py", BASE + order + TAX)
    expected = [{None}, {SHIP}, {RESOLVE}]
    assert [lines_of(repo, "shop.py", code) for code in (BY_HAND, SHIPPING, TAX)] == expected
    if finish:
        repo.run("bash", "-c", f"git add shop.py; {finish}", env={"GIT_EDITOR": "true"})
        assert [lines_of(repo, "shop.py", code) for code in (BY_HAND, SHIPPING, TAX)] == expected


@pytest.mark.parametrize("ahead", [-45, -30, 30, 45])
@pytest.mark.parametrize("write", [Session.write, overwrite])
def test_clocks_that_differ(repo, ahead, write):
    now = time.time() - 1000
    repo.write("shop.py", BASE + BY_HAND)
    repo.init()
    repo.commit("Add refunds", at=now - 8)
    session = Session(repo, clock=now + ahead)
    write(session.ask(SHIP), "shop.py", BASE + BY_HAND + SHIPPING.replace("return 0", "return 1"))
    session.edit("shop.py", "return 1", "return 0").ask(LEVY).write("tax.py", TAX)
    expected = [{None}, {SHIP}]
    assert [lines_of(repo, "shop.py", code) for code in (BY_HAND, SHIPPING)] == expected
    repo.commit("Add shipping and tax", at=now + 10)
    assert [lines_of(repo, "shop.py", code) for code in (BY_HAND, SHIPPING)] == expected
    assert lines_of(repo, "tax.py", TAX) == {LEVY}


def test_an_undone_copy_of_lines_that_were_just_committed(repo):
    repo.write("shop.py", BASE + BY_HAND)
    repo.init()
    repo.commit(at=time.time() - 20)
    session = Session(repo).ask(SHIP).write("shop.py", BASE + BY_HAND + BY_HAND)
    repo.write("shop.py", BASE + BY_HAND)
    session.edit("shop.py", "order.total", "order.sum").edit("shop.py", "order.sum", "order.total")
    assert set(repo.why("shop.py").values()) == {None}


def test_a_patch_that_moves_one_side_of_a_conflict_to_another_hunk():
    parts = [(BASE, BASE + BY_HAND + TAX), (f"<<<<<<< HEAD\n{SHIPPING}=======\n{BY_HAND}>>>>>>> other\n", SHIPPING)]
    hunks = fingerprint_change("shop.py", parts, lambda text: [])
    assert [each.hash for hunk in hunks for each in hunk.added_segments(0)] == list(map(line_hash, TAX.splitlines()))
