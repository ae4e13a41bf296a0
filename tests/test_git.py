"""Git's answers do not depend on a user's settings, and its failures are never taken for an empty answer."""

import pytest

from ctx_ls.git import INDEX, GitError
from tests.claude import Session
from tests.code import SHIP, SHIPPING, TAX
from tests.sandbox import Repo

AWKWARD_SETTINGS = {
    "blame.ignoreRevsFile": ".not-there",
    "color.ui": "always",
    "diff.autoRefreshIndex": "false",
    "diff.external": "false",
    "diff.noprefix": "true",
    "diff.orderFile": ".not-there",
    "diff.renames": "copies",
    "format.pretty": "oneline",
    "grep.fullName": "true",
    "grep.patternType": "fixed",
    "i18n.logOutputEncoding": "UTF-16",
    "log.follow": "true",
    "log.showRoot": "false",
    "status.renames": "false",
    "status.showUntrackedFiles": "no",
    "submodule.recurse": "true",
}


@pytest.fixture
def history(repo):
    Session(repo).ask(SHIP).write("src/ship.py", SHIPPING)
    repo.write("src/old.py", TAX)
    repo.write("same.py", "same = 1\n")
    repo.init()
    repo.commit("Ship to Zürich\n\nBecause \x01 and \x02 may stand in a message.\n\nContext-Intent: abc")
    repo.git("mv", "src/old.py", "src/tax.py")
    repo.write("src/tax.py", TAX + "# taxed\n")
    repo.write("src/ship.py", SHIPPING + "# shipped\n")
    repo.commit("Rename")
    return repo


def answers_of(git):
    return (
        git.status(),
        git.changed_since("HEAD^", staged=False),
        git.staged(),
        git.partly_staged(),
        git.log_with_changes(paths=["src/tax.py"]),
        git.log_with_changes(),
        git.renames(git.head()),
        git.blame("src/ship.py", "HEAD"),
        git.lines_added_since("HEAD^"),
        git.lines_added_by(git.head()),
        git.grep(["ship+ed"]),
    )


def test_a_users_settings_change_no_answer(history, open_project):
    history.git("mv", "src/tax.py", "src/levy.py")
    history.write("new.py", "new = 1\n")
    history.write("same.py", "same = 1\n")
    usual = answers_of(open_project(history).git)
    assert usual[2] == ["src/levy.py"] and usual[6] == {"src/old.py": "src/tax.py"} and usual[-1] == ["src/ship.py"]
    first = usual[5][-1]
    assert (first.commit.subject, first.trailers) == ("Ship to Zürich", [("Context-Intent", "abc")])
    assert "src/old.py" in [each.path for each in first.changes]
    for name, value in AWKWARD_SETTINGS.items():
        history.git("config", name, value)
    assert answers_of(open_project(history).git) == usual


def test_what_is_absent_is_no_failure(repo, open_project):
    git = open_project(repo).git
    assert (git.head(), git.show("a.py"), git.show("a.py", INDEX), git.log(), git.stashes()) == (
        None,
        None,
        None,
        [],
        [],
    )
    repo.write("src/a.py", "a = 1\n")
    (repo.root / "link").symlink_to("src")
    repo.commit()
    assert (git.show("b.py"), git.show("src"), git.config("no.such"), git.grep(["zzz"])) == (None, None, None, [])
    assert git.ignored(["link/a.py"]) == set()


def test_a_file_that_git_cannot_read_is_not_taken_for_a_new_one(history, open_project):
    blob = history.git("rev-parse", "HEAD:same.py")
    (history.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(GitError, match="git cat-file"):
        open_project(history).git.show("same.py")


@pytest.mark.parametrize("command", ["check", "check --staged", "check --base HEAD^", "blame src", "log"])
def test_a_damaged_index_is_an_error(history, command):
    (history.root / ".git/index").write_bytes(b"not an index")
    assert "index" in history.ctx(*command.split(), status=2).stderr


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_clone_gets_its_prompts_and_is_told_what_is_missing(history, scratch, lacking):
    history.git("config", "uploadpack.allowFilter", "true")
    history.git("clone", "-q", f"--filter={lacking}", history.root.as_uri(), scratch / "partial")
    clone = Repo(scratch / "partial", scratch / "other-home")
    clone.git("remote", "set-url", "origin", scratch / "gone")
    assert clone.why("src/ship.py")[2] == SHIP
    assert "partial clone" in clone.ctx("blame", "src/ship.py").stderr
    for command in ("init --yes", "log", "search ship --json", "pack ship", "decisions", "report", "export", "score"):
        clone.ctx(*command.split())
    assert clone.ctx("redact", clone.json("log")["intents"][0]["id"]).stdout.count("no commit") == 0
    assert clone.prompts() == []
