"""Times `ctx ask` and `ctx why` on made-up histories of 20,000 and 200,000 commits.

    python -m tests.bench.long_history [COMMITS...]

A message has about 45 words, drawn as in prose from 20,000. Each commit changes one line in one of 200 files.
"""

import random
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path
from statistics import median

from tests.bench.hooks import timed
from tests.sandbox import BIN, Repo

chance = random.Random(0)
WORDS = [
    "".join(chance.choices("bcdfghklmnprstvz", k=2)).join(
        chance.choices(["ka", "lo", "mu", "ri", "to", "vu", "xa"], k=3)
    )
    for _ in range(20_000)
]
WEIGHTS = list(accumulate(1 / (rank + 20) for rank in range(len(WORDS))))


def words(number):
    return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=number))


def write_history(repo, commits):
    files, messages = [[words(6) for _ in range(30)] for _ in range(200)], []
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=repo.root, env=repo.env, stdin=subprocess.PIPE) as git:
        for number in range(commits):
            lines = files[file := chance.randrange(len(files))]
            lines[chance.randrange(1, len(lines))] = words(6)
            messages.append(message := f"{words(7)}\n\n{words(38)}")
            text = "\n".join(lines)
            header = (
                f"commit refs/heads/main\ncommitter dev <dev@example.invalid> {1_500_000_000 + 600 * number} +0000\n"
            )
            change = f"M 644 inline {file // 20}/{file}.txt\ndata {len(text)}\n{text}"
            git.stdin.write(f"{header}data {len(message)}\n{message}\n{change}\n".encode())
    repo.git("reset", "--hard")
    return messages


if __name__ == "__main__":
    for commits in map(int, sys.argv[1:] or (20_000, 200_000)):
        with tempfile.TemporaryDirectory() as folder:
            repo = Repo(Path(folder, "repo"), Path(folder, "home"))
            asked = [chance.sample(each.split(), 7) for each in chance.sample(write_history(repo, commits), 9)]
            first = timed(repo, [BIN / "ctx", "ask", *asked[0]])[0]
            pairs = [
                (timed(repo, [BIN / "ctx", "ask", *each])[0], timed(repo, ["git", "log", "-i", f"--grep={each[0]}"])[0])
                for each in asked
            ]
            ours, grep = map(median, zip(*pairs, strict=True))
            print(f"{commits:,} commits: first ctx ask {first:.1f} s")
            print(f"  warm ctx ask {ours:.2f} s, {ours / grep:.2f} times git log --grep")
            # A file's first line never changes, so both go back to its first commit.
            why, blame = (
                timed(repo, each)[0] for each in ([BIN / "ctx", "why", "0/0.txt"], ["git", "blame", "0/0.txt"])
            )
            print(f"  cold ctx why of a file {why:.1f} s, {why / blame:.1f} times git blame", flush=True)
