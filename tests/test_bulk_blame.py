"""Blaming many files at once gives exactly the answers of `git blame`."""

import random
import subprocess

import pytest

from ctx_ls.base.errors import Notices
from ctx_ls.git import Git, GitDirs, bulk_blame
from ctx_ls.git.bulk_blame import BulkBlame
from tests.test_git import AWKWARD_SETTINGS

NAMES = ["a.py", "src/b.py", "src/größe 1.txt", "src/deep/c.go", "src/@@ -1 +1 @@", "d.bin"]
COMMON_LINES = [b"}", b"", b"return", b"@@ -1 +1 @@", b"diff --git a/1 b/1", b"\0\xff", b"cr\rlf\r"]
MESSAGES = [b"One line", b"A subject that\ngoes on\n\nA body.", b"\n\nAfter blank lines  \r\n", b""]


def edited(text, chance):
    lines = text.split(b"\n")
    for _ in range(chance.randint(1, 3)):
        at, size = chance.randint(0, len(lines)), chance.randint(0, 3)
        new = [chance.choice([*COMMON_LINES, *[b"line %d" % chance.randrange(10**6)] * 9]) for _ in range(4)]
        indented = [b"  " + line for line in lines[at : at + size]]
        lines[at : at + size] = chance.choice([new[: chance.randint(0, 4)], indented])
    return b"\n".join(lines)


def next_tree(parents, chance):
    """A tree maps each path to its mode and content. A merge takes one side's file, or parts of several."""
    tree = {}
    for name in NAMES:
        if sides := [each[name] for each in parents if name in each]:
            (mode, one), (_, other) = chance.choice(sides), chance.choice(sides)
            mixed = one[: len(one) // 2] + other[len(other) // 2 :]
            tree[name] = mode, chance.choice([one, mixed])
    for name in chance.sample(NAMES, 2):
        mode, text = tree.get(name, (b"644", b"".join(b"first %d\n" % chance.randrange(99) for _ in range(20))))
        action = chance.choices(["edit", "delete", "rename", "chmod", "link"], [40, 2, 4, 2, 0.3])[0]
        tree[name] = {"chmod": (b"755", text), "link": (b"120000", b"a.py")}.get(action, (mode, edited(text, chance)))
        if action in ("delete", "rename"):
            moved = tree.pop(name)
            tree |= {chance.choice(NAMES): moved} if action == "rename" else {}
    return tree


def write_history(repo, seed):
    """It has merges of up to three parents, unrelated roots, and clocks that run backwards."""
    chance, trees, stream = random.Random(seed), [], b""
    for number in range(60):
        recent = range(max(0, number - 5), number)
        parents = chance.sample(recent, min(len(recent), chance.choices([0, 1, 2, 3], [number < 30, 25, 8, 1])[0]))
        trees.append(next_tree([trees[each] for each in parents], chance))
        time, message = 10**9 + 60 * number + chance.randrange(200), chance.choice(MESSAGES)
        stream += b"reset refs/heads/main\ncommit refs/heads/main\nmark :%d\n" % (number + 1)
        stream += b"committer dev <dev@example.invalid> %d +0000\ndata %d\n%b\n" % (time, len(message), message)
        stream += b"".join(b"%b :%d\n" % (b"merge" if at else b"from", each + 1) for at, each in enumerate(parents))
        stream += b"deleteall\n"
        for name, (mode, text) in trees[-1].items():
            stream += b"M %b inline %b\ndata %d\n%b\n" % (mode, name.encode(), len(text), text)
    subprocess.run(
        ["git", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"],
        input=stream,
        cwd=repo.root,
        env=repo.env,
        check=True,
    )


def assert_same_as_git(top, folder="."):
    """Returns how many files were compared."""
    git = Git(top / folder, GitDirs.at(top), Notices(print))
    found = BulkBlame(git).blame([*git.committed_files(), "absent.py"], git.head())
    assert found == {path: git.blame(path, "HEAD") for path in found}
    return len(found)


@pytest.mark.parametrize("seed", range(20))
def test_random_histories(repo, seed):
    write_history(repo, seed)
    assert assert_same_as_git(repo.root) >= 2


@pytest.mark.parametrize("seed", range(5))
def test_a_history_that_is_longer_than_what_is_listed(repo, seed, monkeypatch):
    monkeypatch.setattr(bulk_blame, "_MAX_COMMITS", 12)
    write_history(repo, seed)
    assert assert_same_as_git(repo.root) >= 2


def test_a_subfolder_of_a_linked_worktree_with_awkward_settings(repo, scratch):
    write_history(repo, 1)
    repo.git("worktree", "add", "--detach", scratch / "li:nked", "main")
    repo.write(".git/info/attributes", "* binary\n")
    for name, value in (AWKWARD_SETTINGS | {"diff.relative": "true", "diff.interHunkContext": "9"}).items():
        repo.git("config", name, value)
    objects = sorted((repo.root / ".git/objects").rglob("*"))
    assert assert_same_as_git(scratch / "li:nked", "src") >= 2
    assert sorted((repo.root / ".git/objects").rglob("*")) == objects


@pytest.mark.parametrize(("option", "is_served"), [("--depth=6", True), ("--filter=blob:none", False)])
def test_a_shallow_clone_is_served_and_a_partial_one_is_left_to_git(repo, scratch, option, is_served):
    write_history(repo, 2)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", option, repo.root.as_uri(), scratch / "clone")
    assert bool(assert_same_as_git(scratch / "clone")) == is_served
