"""Times `ctx review` of a 50-file branch, and the hook after an edit that undoes a fix.

    python -m tests.bench.review CLONE...

The branch is the clone's latest commits, back to where they change 50 files. Each figure is a median, beside
`git blame` of those files one by one, or beside `python -c pass`.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.bench.hooks import timed
from tests.history.test_undone_fixes import CHECK, FAULTY, FIX, FIXED
from tests.hooks import Agent
from tests.sandbox import BIN, Repo


def time_review(repo):
    for base in repo.git("rev-list", "--first-parent", "HEAD").split():
        if len(files := repo.git("diff", "--name-only", "--diff-filter=d", base).splitlines()) >= 50:
            break
    ours, blames = [], []
    for _ in range(3):
        blames.append(sum(timed(repo, ["git", "blame", path])[0] for path in files))
        ours.append(timed(repo, [BIN / "ctx", "review", "--base", base, "--format", "markdown"])[0])
    print(f"  review of {len(files)} files: {median(ours):.2f} s, {median(ours) / median(blames):.1f} times git blame")


def time_hook(repo):
    """The fix is made in the Python file that has the longest history."""
    changed = repo.git("log", "--format=", "--name-only", "-2000", "--", "*.py").split()
    path = max(sorted({*changed} & {*repo.git("ls-files").split()}), key=changed.count)
    text = repo.read(path)
    for message, code in (("Add anchors", FAULTY), (FIX, FIXED)):
        repo.write(path, f"{text}\n\n{code}")
        repo.commit(message)
    repo.init()
    repo.commit()
    repo.run("ctxd", "start")
    ours, bare = [], []
    try:
        for _ in range(20):
            agent, edit = Agent(repo), {"file_path": str(repo.root / path), "old_string": CHECK, "new_string": ""}
            repo.write(path, f"{text}\n\n{FIXED}")
            repo.run("sleep", "1")
            agent.hook("PreToolUse", tool_name="Edit", tool_input=edit)
            repo.write(path, f"{text}\n\n{FAULTY}")
            seconds, answer = timed(
                repo, [BIN / "ctx-hook", agent.name], agent.event("PostToolUse", tool_name="Edit", tool_input=edit)
            )
            assert b"takes back" in answer
            ours.append(seconds)
            repo.run("sleep", "0.5")
            bare.append(timed(repo, [sys.executable, "-c", "pass"])[0])
    finally:
        repo.run("ctxd", "stop")
    print(f"  hook in {path}: first {ours[0]:.2f} s; then {median(ours) / median(bare):.1f} times python -c pass")


if __name__ == "__main__":
    for clone in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            Repo(folder, Path(folder, "home"), git=False).git("clone", "--shared", Path(clone).resolve(), "repo")
            repo = Repo(Path(folder, "repo").resolve(), Path(folder, "home").resolve())
            print(clone)
            time_review(repo)
            time_hook(repo)
