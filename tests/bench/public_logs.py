"""Imports the conversations that a public repository keeps on its branch `entire/checkpoints/v1`.

    python -m tests.bench.public_logs CLONE FOLDER

FOLDER must be new. It gets a scratch home, and an empty repository with that history.
"""

import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.sandbox import Repo


def first_folder(log):
    return re.compile(re.escape(re.search(rb'"cwd":"([^"]+)"', log)[1]) + rb'(?=[/"\\ ])')


def unpack_logs(clone, repo, checkout=None, *, keep_branch=False):
    """Writes the longest copy of each conversation, as if held in `repo`; returns each checkpoint's sessions."""
    git = ["git", "-C", clone]
    refs = subprocess.check_output(
        [*git, "for-each-ref", "--format=%(refname)", "refs/**/entire/checkpoints/v1"], text=True
    )
    folder, sessions, sizes = repo.home / ".claude/projects/cli", defaultdict(set), Counter()
    folder.mkdir(parents=True)
    if not keep_branch:
        repo.git("update-ref", "-d", "refs/remotes/origin/entire/checkpoints/v1")
    for row in subprocess.check_output([*git, "ls-tree", "-r", refs.split()[0]], text=True).splitlines():
        _, _, blob, path = row.split()
        log = (
            subprocess.run([*git, "cat-file", "blob", blob], capture_output=True).stdout
            if path.endswith("full.jsonl")
            else b""
        )
        if not (ids := re.findall(rb'(?m)^\{"parentUuid".*?"sessionId":"([\w-]+)"', log)):
            continue
        sessions[path[:2] + path[3:13]].update(id.decode() for id in ids)
        if len(log) > sizes[ids[-1]]:
            sizes[ids[-1]] = len(log)
            (folder / f"{ids[-1].decode()}.jsonl").write_bytes(
                (checkout or first_folder(log)).sub(bytes(repo.root), log)
            )
    return sessions, list(folder.iterdir())


if __name__ == "__main__":
    clone, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    repo = Repo(folder / "repo", folder / "home")
    _, logs = unpack_logs(clone, repo)
    repo.init()
    print(f"{len(logs)} logs")
