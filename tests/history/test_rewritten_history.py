"""Each line keeps its own prompt, whatever git or a formatter does to it."""

import shutil
import time

import pytest

from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX, lines_of
from tests.sandbox import BIN, Repo


@pytest.fixture
def base(repo):
    repo.write("shop.py", "import ledger\n")
    repo.init()
    return repo.commit("Base", at=time.time() - 3600)


@pytest.fixture
def work(repo, base):
    """Two prompts and a person's own code, in three commits on a branch."""
    repo.git("checkout", "-qb", "feature")
    session = Session(repo)
    session.ask(SHIP).write("shop.py", f"{repo.read('shop.py')}\n\n{SHIPPING}")
    repo.ctx("import")
    repo.commit("Add shipping")
    repo.write("shop.py", f"{repo.read('shop.py')}\n\n{BY_HAND}")
    repo.commit("Add refunds")
    session.ask(LEVY).write("shop.py", f"{repo.read('shop.py')}\n\n{TAX}")
    repo.ctx("import")
    repo.commit("fixup! Add refunds")
    return repo


def assert_all_right(repo, path="shop.py"):
    assert [lines_of(repo, path, code) for code in (SHIPPING, BY_HAND, TAX)] == [{SHIP}, {None}, {LEVY}]


def move_main(repo):
    repo.git("checkout", "-q", "main")
    repo.write("shop.py", f"# The shop.\n\n\n\n{repo.read('shop.py')}")
    repo.commit("Add a header")


def test_amend(work):
    work.git("commit", "-q", "--amend", "-m", "Add tax")
    assert_all_right(work)


def test_autosquash(work):
    work.git("rebase", "-qi", "--autosquash", "main", env={"GIT_SEQUENCE_EDITOR": "true"})
    assert work.git("rev-list", "--count", "main..") == "2"
    assert_all_right(work)


def test_pull_with_rebase(work):
    move_main(work)
    work.git("checkout", "-q", "feature")
    work.git("pull", "-q", "--rebase", ".", "main")
    assert_all_right(work)


def test_cherry_pick(work, base):
    move_main(work)
    work.git("cherry-pick", f"{base}..feature")
    assert_all_right(work)


def test_a_squash_made_where_ctx_is_not_installed_read_from_a_plain_clone(work, scratch):
    server = work.clone(scratch / "server", scratch / "server-home")
    server.git("checkout", "-q", "main")
    server.git("merge", "-q", "--squash", "feature")
    server.git("mv", "shop.py", "store.py")
    server.write("store.py", server.read("store.py").replace("    ", "\t").replace("\n", "\r\n"))
    server.commit("Everything (#12)")
    assert_all_right(server.clone(scratch / "reader", scratch / "reader-home"), "store.py")


def test_a_file_split_in_two(work):
    (work.root / "shop.py").unlink()
    work.write("delivery.py", SHIPPING)
    work.write("money.py", f"{BY_HAND}\n\n{TAX}")
    work.commit("Split the shop")
    assert lines_of(work, "delivery.py", SHIPPING) == {SHIP}
    assert [lines_of(work, "money.py", code) for code in (BY_HAND, TAX)] == [{None}, {LEVY}]


def test_moved_code_keeps_its_prompt_and_a_copy_gets_none(repo, base):
    code = f"{SHIPPING}\n\n{TAX}"
    Session(repo).ask(SHIP).edit("shop.py", "import ledger\n", f"import ledger\n\n\n{code}")
    repo.write("other.py", f"{BY_HAND}\n\n{code}")
    assert set(repo.why("other.py").values()) == {None}
    repo.write("shop.py", "import ledger\n")
    assert [lines_of(repo, "other.py", each) for each in (BY_HAND, SHIPPING, TAX)] == [{None}, {SHIP}, {SHIP}]


def test_code_that_an_agent_moves_keeps_its_first_prompt_within_reach(repo, base):
    session = Session(repo).ask(SHIP).edit("shop.py", "import ledger\n", f"import ledger\n\n\n{SHIPPING}")
    session.ask("Move shipping to its own module").write("delivery.py", SHIPPING).edit("shop.py", SHIPPING, "")
    answer = repo.json("blame", "delivery.py:4")
    (span,) = answer["files"][0]["ranges"]
    prompts = [answer["intents"][id]["prompt"] for id in (span["intent"], *span["earlier"])]
    assert prompts == ["Move shipping to its own module", SHIP]


def reformatted(repo, path):
    return repo.run(BIN / "ruff", "format", "--line-length=30", "-", stdin=repo.read(path)).stdout


def test_a_person_formats_an_agents_code(repo, base):
    Session(repo).ask(LEVY).write("tax.py", TAX)
    repo.commit()
    repo.write("tax.py", reformatted(repo, "tax.py"))
    repo.commit()
    assert len(repo.why("tax.py")) > 5
    assert set(repo.why("tax.py").values()) == {LEVY}


def test_an_added_line_that_a_formatter_joins_into_the_middle_of_another(repo, base):
    repo.write("tax.py", "due = total(\n    cart,\n    exact,\n)\n")
    repo.commit(at=time.time() - 1800)
    added = "levy=rates.of(country).standard * shares.taxed[kind]"
    Session(repo).ask(LEVY).edit("tax.py", "    cart,\n", f"    cart,\n    {added},\n")
    repo.write("tax.py", f"due = total(cart, {added}, exact)\n")
    assert repo.why("tax.py") == {1: LEVY}


def test_an_agent_formats_a_persons_code(repo, base):
    repo.write("mine.py", f"{BY_HAND}\n\n{TAX}")
    Session(repo).ask("Format this file").write("mine.py", reformatted(repo, "mine.py"))
    assert set(repo.why("mine.py").values()) == {None}


def test_an_agent_only_reads_while_a_person_edits(repo, base):
    session = Session(repo).ask("Explain the refund code")
    repo.write("shop.py", BY_HAND)
    session.result(session.call("Read", file_path=str(repo.root / "shop.py")), BY_HAND).shell("cat shop.py")
    assert set(repo.why("shop.py").values()) == {None}
    repo.ctx("import")
    assert repo.shared_files() == []


def test_a_revised_line_shows_the_newest_prompt_first(repo, base):
    Session(repo).ask(SHIP).write("ship.py", SHIPPING).ask("Members pay nothing").edit(
        "ship.py", SHIPPING, SHIPPING.replace("FREE_FROM:", "FREE_FROM or is_member():")
    )
    assert repo.why("ship.py") == {1: SHIP, 2: "Members pay nothing", 3: SHIP, 4: SHIP}
    answer = repo.json("blame", "ship.py:2")
    (span,) = answer["files"][0]["ranges"]
    assert [answer["intents"][id]["prompt"] for id in span["earlier"]] == [SHIP]


def test_unchanged_lines_that_an_edit_repeats_keep_their_owner(repo, base):
    repo.write("mine.py", BY_HAND)
    Session(repo).ask("Notify the customer").edit(
        "mine.py", BY_HAND, BY_HAND.replace("    return", "    notify(order.customer)\n    return")
    )
    assert repo.why("mine.py") == {1: None, 2: None, 3: "Notify the customer", 4: None}


def test_an_undone_edit_owns_nothing(repo, base):
    repo.write("mine.py", BY_HAND)
    Session(repo).ask("Refund half").edit("mine.py", "order.total", "order.total // 2")
    repo.write("mine.py", BY_HAND)
    assert set(repo.why("mine.py").values()) == {None}


def test_work_in_a_worktree_that_is_merged_and_deleted(repo, base, scratch, home):
    repo.git("worktree", "add", "-qb", "side", scratch / "side")
    side = Repo(scratch / "side", home)
    Session(side).ask(SHIP).write("ship.py", SHIPPING)
    side.commit()
    assert lines_of(side, "ship.py", SHIPPING) == {SHIP}
    repo.git("merge", "-q", "side")
    repo.git("worktree", "remove", "--force", scratch / "side")
    shutil.rmtree(home / ".claude")
    assert lines_of(repo, "ship.py", SHIPPING) == {SHIP}
    repo.ctx("import")
    assert SHIP.encode() in repo.shared_files()[0].read_bytes()


def test_git_never_refuses_in_mid_conversation(repo, base, scratch):
    repo.git("branch", "other")
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.ctx("import")
    repo.commit()
    session.reply("Added shipping.").ask(LEVY).write("tax.py", TAX)
    repo.ctx("import")
    for branch in ("other", "main"):
        repo.git("checkout", "-q", branch)
        repo.ctx("import")
    repo.git("stash", "-qu")
    session.ask("Add refunds").write("refund.py", BY_HAND)
    repo.ctx("import")
    repo.git("stash", "pop", "-q")
    repo.commit()
    clone = repo.clone(scratch / "clone", scratch / "elsewhere")
    assert clone.prompts() == [SHIP, LEVY, "Add refunds"]
    assert [lines_of(clone, *each) for each in (("ship.py", SHIPPING), ("tax.py", TAX))] == [{SHIP}, {LEVY}]


def test_a_line_that_no_agent_wrote_shows_its_commit(work):
    number = work.read("shop.py").splitlines().index("def refund(order):") + 1
    (span,) = work.json("blame", f"shop.py:{number}-{number + 1}")["files"][0]["ranges"]
    assert (span["start"], span["end"], span["intent"], span["evidence"]) == (number, number + 1, None, "commit")
    assert span["commit"]["subject"] == "Add refunds"
    assert "commit, no recorded prompt" in work.ctx("blame", f"shop.py:{number}").stdout


def test_a_lone_carriage_return_shifts_no_lines_commit(repo, base, open_project):
    (repo.root / "shop.py").write_bytes(b"import ledger\nimport one\rimport two\n")
    repo.commit("Import two more")
    (repo.root / "shop.py").write_bytes(b"import ledger\nimport one\rimport two\nimport last\n")
    repo.commit("Import the last")
    blamed = open_project(repo).blame.last_commits("shop.py")
    assert [line.commit.subject for line in blamed] == ["Base", "Import two more", "Import two more", "Import the last"]


def test_code_keeps_its_prompt_when_only_a_later_copy_still_has_all_of_its_lines(repo, base):
    first = SHIPPING + TAX.partition("\n")[2] + BY_HAND.partition("\n")[2]
    session = Session(repo).ask(SHIP).edit("shop.py", "import ledger\n", f"import ledger\n\n\n{first}")
    head, _, body = first.partition("\n")
    repo.write("shop.py", repo.read("shop.py").replace(head, "def renamed_by_hand(order, cart):"))
    session.ask(LEVY).edit("shop.py", "import ledger\n", f"import ledger\n\n\n{first}")
    owners = list(repo.why("shop.py").values())
    assert (owners[4], set(owners[-body.count("\n") :])) == (LEVY, {SHIP})


def test_sorted_imports_and_respelt_numbers_are_formatting(repo):
    repo.write(
        "a.js", "import { b, a } from 'z';\nimport c from 'c';\nconst rate = 1.50;\nconst mask = 0XFF;\nlet n = 2.5;\n"
    )
    repo.commit(at=1)
    tidy = "import c from 'c';\nimport { a, b } from 'z';\nconst rate = 1.5;\nconst mask = 0xff;\nlet n = 3.5;\n"
    Session(repo).ask("Tidy the constants").write("a.js", tidy)
    repo.init()
    assert list(repo.why("a.js").values()) == [None] * 4 + ["Tidy the constants"]


def test_of_two_branches_with_one_edit_the_squashed_one_counts(repo):
    repo.write("a.py", "import os\n\nTIMEOUT = 30\nRETRIES = 3\n")
    repo.init()
    repo.commit()
    for branch in ("kept", "abandoned"):
        repo.git("checkout", "-qb", branch, "main")
        session = Session(repo)
        session.branch = branch
        session.ask(f"The {branch} attempt").edit("a.py", "30", "60")
        repo.ctx("import")
        repo.commit()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--squash", "kept")
    repo.commit()
    assert repo.why("a.py")[3] == "The kept attempt"
