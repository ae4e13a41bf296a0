"""`ctx check` in every kind of clone, in the middle of a merge, and when git cannot answer."""

import os

import pytest

from tests.code import NO_PRINT
from tests.sandbox import BIN, Repo

RULES = ".context/constraints.yaml"
FROZEN = "    - {id: FROZEN, scope: [db/], rule: Leave them., freeze: true}\n"
TABLES = "".join(f"create table t{number} (x int);\n" for number in range(12))
MODES = ["", "--staged", "--base main"]


@pytest.fixture(autouse=True)
def project(repo):
    repo.write(RULES, NO_PRINT + FROZEN)
    repo.write("src/old.py", "print(1)\n" + "".join(f"a{number} = {number}\n" for number in range(20)))
    repo.write("src/app.py", "x = 1\n")
    repo.write("web/page.py", "y = 1\n")
    repo.write("db/1.sql", TABLES)
    repo.write("db/logo.png", b"\0\1")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit()
    repo.git("checkout", "-qb", "work")


def append(repo, path, text):
    repo.write(path, repo.read(path) + text)


def cloned(repo, *options):
    repo.git("clone", "-q", *options, repo.root.as_uri(), target := repo.root.parent / "clone")
    return Repo(target, repo.home)


def blockers(repo, options, status):
    listed = repo.json("check", *options.split(), status=status)["findings"]
    return sorted((each["file"], each["code"]) for each in listed if each["blocking"])


@pytest.mark.parametrize("options", ["--filter=blob:none", "--filter=tree:0", "--filter=blob:none --sparse"])
def test_a_partial_clone_blocks_the_new_violation_alone(repo, options):
    repo.git("mv", "src/old.py", "src/moved.py")
    append(repo, "src/moved.py", "b = 1\n")
    append(repo, "src/app.py", "print(x)\n")
    repo.commit()
    assert blockers(cloned(repo, *options.split()), "--base origin/main", 1) == [("src/app.py", "NO-PRINT")]


def test_a_partial_clone_that_cannot_fetch_is_an_error(repo):
    append(repo, "src/old.py", "b = 1\n")
    repo.commit()
    clone = cloned(repo, "--filter=blob:none")
    clone.git("remote", "set-url", "origin", repo.home / "gone")
    assert "without --filter" in clone.ctx("check", "--base", "origin/main", status=2).stderr


def test_a_fetch_runs_no_program_of_an_untrusted_clone(repo):
    append(repo, "src/old.py", "b = 1\n")
    repo.commit()
    clone = cloned(repo, "--filter=blob:none")
    clone.git("config", "remote.origin.uploadpack", f"touch {repo.home}/ran; git-upload-pack")
    assert "ctx trust" in clone.ctx("check", "--base", "origin/main", status=2).stderr
    assert not (repo.home / "ran").exists()
    clone.ctx("trust")
    assert blockers(clone, "--base origin/main", 0) == []


@pytest.mark.parametrize("how", ["src", "--sparse-index src", "--no-cone /src/"])
def test_a_sparse_clone_keeps_its_rules_and_settings_and_checks_all_of_a_change(repo, how):
    repo.write(".context/project.yaml", "findings: {exclude: [old.py]}\n")
    append(repo, "web/page.py", "nowhere\n")
    repo.commit()
    clone = cloned(repo, "--sparse")
    clone.git("sparse-checkout", "set", *how.split())
    append(clone, "src/app.py", "print(x)\n")
    clone.git("add", "src")
    for options in ("", "--staged"):
        assert blockers(clone, options, 1) == [("src/app.py", "NO-PRINT")]
    assert blockers(clone, "--base origin/main", 1) == [("src/app.py", "NO-PRINT"), ("web/page.py", "F821")]
    assert "outside the sparse checkout" in clone.ctx("check", status=1).stderr


def test_a_shallow_clone_is_told_how_to_get_the_fork_point(repo):
    repo.commit()
    clone = cloned(repo, "--depth=1", "--no-single-branch")
    for base in ("origin/main", "HEAD~"):
        assert "git fetch --unshallow" in clone.ctx("check", "--base", base, status=2).stderr
    clone.git("fetch", "-q", "--unshallow")
    assert blockers(clone, "--base origin/main", 0) == []


def diverge(repo):
    """Both branches change src/app.py, and main has what would block a commit."""
    repo.write("src/app.py", "x = 2\n")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.write("src/app.py", "x = 3\nprint(x)\n")
    repo.write("src/theirs.py", "print(nowhere)\n")
    repo.write("src/huge.py", "# generated\n" * 200_000)
    append(repo, "db/1.sql", "-- approved\n")
    repo.git("rm", "-q", "db/logo.png")
    repo.commit()
    repo.git("checkout", "-q", "work")


@pytest.mark.parametrize("command", ["merge", "rebase"])
@pytest.mark.parametrize("options", MODES[1:])
def test_the_other_branch_is_not_blamed_but_the_resolution_is(repo, command, options):
    diverge(repo)
    repo.git(command, "main", status=1)
    assert "unresolved conflict" in repo.ctx("check", "--staged", status=2).stderr
    repo.write("src/app.py", "x = 4\nprint(x)\n")
    repo.git("add", "-A")
    assert blockers(repo, options, 0) == []
    append(repo, "src/app.py", "y = 1\nprint(y)\n")
    append(repo, "db/1.sql", "drop table t1;\n")
    repo.write("db/new.png", b"\0\2")
    repo.git("add", "-A")
    assert blockers(repo, options, 1) == [("db/1.sql", "FROZEN"), ("db/new.png", "FROZEN"), ("src/app.py", "NO-PRINT")]


def test_a_frozen_file_that_both_branches_changed_may_be_merged(repo):
    repo.write("db/1.sql", "-- ours\n" + TABLES)
    diverge(repo)
    repo.git("merge", "-X", "ours", "--no-commit", "main")
    assert blockers(repo, "--staged", 0) == blockers(repo, "db", 0) == []
    repo.write("db/1.sql", repo.read("db/1.sql").replace("create table t5 (x int);\n", ""))
    assert blockers(repo, "db", 1) == [("db/1.sql", "FROZEN")]


def test_what_only_the_merge_breaks_is_its_doing(repo):
    repo.write("src/app.py", "import os\n" + (body := repo.read("src/old.py")[9:]))
    repo.commit()
    repo.git("branch", "other")
    repo.write("src/app.py", body)
    repo.commit()
    repo.git("checkout", "-q", "other")
    append(repo, "src/app.py", "os.sep\n")
    repo.commit()
    repo.git("merge", "--no-commit", "work")
    assert blockers(repo, "--staged", 1) == [("src/app.py", "F821")]


def test_branches_that_merged_each_other_blame_neither(repo):
    tips = {}
    for branch in ("work", "main"):
        repo.git("checkout", "-q", branch)
        repo.write(f"src/{branch}.py", "print(1)\n")
        tips[branch] = repo.commit()
    for branch, other in (("main", "work"), ("work", "main")):
        repo.git("checkout", "-q", branch)
        repo.git("merge", "-q", "--no-edit", tips[other])
    assert blockers(repo, "--base main", 0) == []


def test_a_cherry_pick_brings_what_it_picks(repo):
    repo.git("checkout", "-q", "main")
    repo.write("src/app.py", "print(1)\n")
    repo.commit()
    repo.git("checkout", "-q", "work")
    repo.git("cherry-pick", "--no-commit", "main")
    assert blockers(repo, "--staged", 1) == [("src/app.py", "NO-PRINT")]


def object_of(repo, name):
    sha = repo.git("rev-parse", name)
    return repo.root / ".git/objects" / sha[:2] / sha[2:]


def garble(file):
    file.unlink()
    file.write_text("garbage")


DAMAGE = {
    "a lost commit": (lambda repo: object_of(repo, "HEAD").unlink(), "git fsck"),
    "a garbled commit": (lambda repo: garble(object_of(repo, "HEAD")), "git fsck"),
    "a lost tree": (lambda repo: object_of(repo, "HEAD:src").unlink(), "git fsck"),
    "a lost file": (lambda repo: object_of(repo, "HEAD:src/old.py").unlink(), "git fsck"),
    "a garbled file": (lambda repo: garble(object_of(repo, "HEAD:src/old.py")), "git fsck"),
    "a garbled index": (lambda repo: garble(repo.root / ".git/index"), "git reset"),
    "a garbled branch": (lambda repo: garble(repo.root / ".git/refs/heads/work"), "repair"),
    "no HEAD": (lambda repo: (repo.root / ".git/HEAD").unlink(), "repair"),
    "no git": (lambda repo: repo.env.update(PATH=str(BIN)), "install it"),
}


@pytest.mark.parametrize(("damage", "way_out"), DAMAGE.values(), ids=DAMAGE)
def test_a_repository_that_git_cannot_read_is_an_error(repo, damage, way_out):
    append(repo, "src/old.py", "b = 1\n")
    repo.git("add", "-A")
    damage(repo)
    for options in MODES:
        assert way_out in repo.ctx("check", *options.split(), status=2).stderr


def test_a_first_commit_is_checked_with_the_projects_tools(scratch, home):
    new = Repo(scratch / "new", home)
    new.write("mypy.ini", "[mypy]\n")
    new.write("a.py", 'a: int = "a"\n')
    new.git("add", "-A")
    new.ctx("trust")
    assert new.found("check", "--staged", status=0) == [("a.py", 1, "assignment")]


def test_a_link_is_not_read_as_code_and_a_mistyped_path_is_refused(repo):
    os.symlink("../web/page.py", repo.root / "src/link.py")
    repo.git("add", "-A")
    for options in MODES[1:]:
        assert blockers(repo, options, 0) == []
        assert "scr does not exist" in repo.ctx("check", "scr", *options.split(), status=2).stderr
