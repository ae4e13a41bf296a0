"""Sharing through git: pulls, commit links, trailers and a summary for reviewers."""

import shutil
import time

import pytest
from markdown_it import MarkdownIt

from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX, lines_of
from tests.sandbox import BIN

DAY = 86_400


@pytest.fixture(autouse=True)
def base(repo):
    repo.write("README.md", "# Shop\n")
    repo.init()
    repo.commit("Base", at=time.time() - 30 * DAY)


def test_two_people_merge_without_conflict_and_filter_the_log(repo, scratch):
    other = repo.clone(scratch / "other", scratch / "other-home")
    other.git("config", "user.name", "Second Dev")
    other.init()
    Session(repo, clock=time.time() - 10 * DAY).ask(SHIP).write("ship.py", SHIPPING)
    session = Session(other)
    session.branch = "tax"
    session.ask(LEVY).write("money/tax.py", TAX).ask("What is a sensible rounding rule?")
    for each in (repo, other):
        each.ctx("import")
        each.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", other.root)
    assert lines_of(repo, "money/tax.py", TAX) == {LEVY}
    assert repo.prompts() == [SHIP, LEVY]
    for options in (["--author", "second"], ["--since", "7d"], ["--file", "money"], ["--branch", "tax"]):
        assert repo.prompts(*options) == [LEVY]
    assert repo.prompts("--file", "ship.py", "--since", "2020-01-01") == [SHIP]
    assert repo.git("status", "--porcelain") == ""


def links(repo):
    intents = repo.json("log")["intents"]
    return {i["prompt"]: ([(c["subject"], c["by"]) for c in i["commits"]], i["orphan"]) for i in intents}


def test_commits_are_linked_by_content_or_by_weights_and_the_rest_are_orphans(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    assert links(repo) == {SHIP: ([], False)}
    repo.commit("Something")
    session.ask(LEVY).write("tax.py", TAX)
    repo.write("tax.py", "RATE = 20\n")
    repo.commit("Charge tax")
    session.ask("Add refunds").write("refund.py", BY_HAND).ask("How does the ledger work?")
    (repo.root / "refund.py").unlink()
    assert links(repo) == {
        SHIP: ([("Something", "content")], False),
        LEVY: ([("Charge tax", "weights")], False),
        "Add refunds": ([], True),
        "How does the ledger work?": ([], False),
    }
    assert repo.prompts("--orphans") == ["Add refunds"]
    assert "Orphan:" in repo.ctx("log").stdout
    repo.git("reset", "-q", "--soft", "HEAD~2")
    repo.commit("Squashed", at=time.time() + 2 * DAY)
    assert (links(repo)[SHIP], links(repo)[LEVY]) == (([("Squashed", "content")], False), ([], True))


def trailers(repo):
    return repo.git("log", "-1", "--format=%(trailers:key=Context-Intent,valueonly)").split()


def test_trailers_name_the_intents_of_the_staged_lines_alone(repo):
    repo.ctx("install", "git-hooks")
    Session(repo).ask(SHIP).write("ship.py", SHIPPING).ask(LEVY).write("tax.py", TAX)
    repo.git("add", "ship.py")
    repo.git("commit", "-q", "-m", "", status=1)
    repo.git("commit", "-q", "-m", "Add shipping")
    assert trailers(repo) == [repo.why("ship.py", "id")[1]]
    repo.git("add", "tax.py")
    repo.git("commit", "-q", "--amend", "--no-edit")
    assert trailers(repo) == [repo.why(path, "id")[1] for path in ("ship.py", "tax.py")]
    assert links(repo)[LEVY] == ([("Add shipping", "trailer")], False)
    repo.write("ship.py", SHIPPING + BY_HAND)
    repo.commit()
    assert trailers(repo) == []


@pytest.mark.parametrize(
    ("folder", "script"),
    [
        (".git/hooks", None),
        (".git/hooks", '#!/bin/sh -e\ntouch ran\nexec test -f "$1"\n'),
        (".git/hooks", "#!/usr/bin/env python3\nopen('ran', 'w')\n"),
        ("my hooks", "#!/usr/bin/env bash\ntouch ran\nexit 0\n"),
    ],
)
def test_the_hook_works_beside_an_existing_one_and_is_undone(repo, folder, script):
    def hooks():
        return {path.name: (path.read_bytes(), path.stat().st_mode) for path in (repo.root / folder).iterdir()}

    if script:
        repo.write(f"{folder}/commit-msg", script).chmod(0o750)
        repo.git("config", "core.hooksPath", folder)
    before, configuration = hooks(), repo.read(".git/config")
    for _ in range(2):
        repo.ctx("install", "git-hooks")
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.commit()
    assert (len(trailers(repo)), (repo.root / "ran").exists()) == (1, bool(script))
    repo.ctx("uninstall", "git-hooks")
    assert (hooks(), repo.read(".git/config")) == (before, configuration)


def test_under_husky_the_hook_goes_beside_the_projects_own(repo):
    repo.write(".husky/_/h", 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")" "$@"\n')
    repo.write(".husky/_/commit-msg", '#!/usr/bin/env sh\n. "$(dirname "$0")/h"\n').chmod(0o755)
    repo.write(".husky/commit-msg", "touch ran\n")
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.ctx("install", "git-hooks")
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.commit()
    assert (len(trailers(repo)), (repo.root / "ran").exists()) == (1, True)
    assert str(BIN) not in repo.read(".husky/commit-msg")


def test_a_program_under_a_space_runs_and_one_that_is_gone_is_not_missed(repo, scratch):
    repo.ctx("install", "git-hooks")
    (scratch / "my tools").mkdir()
    repo.git("config", "ctx.program", shutil.copy(BIN / "ctx", scratch / "my tools"))
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.commit()
    assert len(trailers(repo)) == 1
    shutil.rmtree(scratch / "my tools")
    session.ask(LEVY).write("tax.py", TAX)
    repo.git("add", "-A")
    assert repo.run("git", "commit", "-qm", "Add tax").stderr == ""
    assert lines_of(repo, "tax.py", TAX) == {LEVY}


def test_hooks_that_other_repositories_share_are_left_alone(repo, home):
    repo.git("config", "--global", "core.hooksPath", home / "hooks")
    assert "other repositories share" in repo.ctx("install", "git-hooks", status=2).stderr
    assert not (home / "hooks").exists()


def test_a_branch_is_explained_in_markdown(repo):
    session = Session(repo).ask(SHIP).write("shop.py", SHIPPING)
    repo.commit("On main")
    repo.git("checkout", "-qb", "feature")
    hostile = "Charge <b>tax</b> ![x](http://example.invalid) ```"
    session.ask(hostile).write("shop.py", f"{SHIPPING}\n\n{TAX}").reply("Rates come from one table.")
    repo.write("my notes.py", BY_HAND)
    repo.commit("Add tax and refunds")
    session.ask("Start the invoice module").write("invoice.py", "INVOICE_PREFIX = 'INV' + YEAR\n")
    text = repo.ctx("blame", "--base", "main").stdout
    assert SHIP not in text
    assert "2 prompts behind 4 of 7 added lines." in text
    assert "**Agent:** Rates come from one table." in text
    assert "- `shop.py`, lines 5-9" in text
    assert "Add tax and refunds\n  - `my notes.py`, lines 1-3" in text
    html = MarkdownIt().render(text)
    assert "<h3>1. Charge &lt;b&gt;tax&lt;/b&gt; ![x](http://example.invalid) ```</h3>" in html
    assert "<h3>2. Start the invoice module</h3>" in html
    assert [file["path"] for file in repo.json("blame", "--base", "main", "shop.py")["files"]] == ["shop.py"]
    assert "no commit that 'nowhere'" in repo.ctx("blame", "--base", "nowhere", status=2).stderr
