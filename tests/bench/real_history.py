"""Coverage, agreement and import cost on a real history that carries its own truth.

    python -m tests.bench.real_history CLONE [--hovers 40 --seed N]

CLONE is a clone of entireio/cli that has the branch `entire/checkpoints/v1`. That branch holds the logs of the
agents that wrote the code, and each commit names its checkpoint in a trailer. Of the non-blank lines of such
commits, coverage is the share that get a prompt, and agreement the share of those whose prompt is from one of
that checkpoint's conversations.
"""

import argparse
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.bench.public_logs import unpack_logs
from tests.bench.speed.timing import MEASURE
from tests.sandbox import BIN, Repo

# The authors' checkouts, as the logs name them.
CHECKOUT = re.compile(
    rb"/Users/[\w-]+/(?:[\w.-]+/)*?(?:cli(?:/\.worktrees/(?:\d|(?:alex/|soph/)?[\w-]+))?|[\w-]*-cli|cli-completion-updater"
    rb'|completion-stanza-manager|improve-status-cmd-output)(?=[/"\\ ])'
)
PLAIN_PASS = """
import json, sys
for log in sys.argv[1:]:
    for line in open(log, "rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""


def measure_import(repo, logs, runs=5):
    """The two alternate, so that a busy moment slows both."""
    plain, ratios, work, peak = [], [], [], 0
    for _ in range(runs):
        for folder in (".context", ".git/ctx"):
            shutil.rmtree(repo.root / folder, ignore_errors=True)
        started = time.perf_counter()
        repo.run(sys.executable, "-c", PLAIN_PASS, *logs)
        parsed = time.perf_counter()
        output = repo.run(sys.executable, "-c", MEASURE, BIN / "ctx", "init", "--import-history", "--yes").stdout
        ratios.append((time.perf_counter() - parsed) / (parsed - started))
        work.append(float(output.split()[-2]) / (parsed - started))
        plain.append(parsed - started)
        peak = max(peak, int(output.split()[-1]))
    size, shared = (sum(path.stat().st_size for path in paths) for paths in (logs, repo.shared_files()))
    print(f"{len(logs)} logs, {size / 1e6:.0f} MB; plain json.loads pass {statistics.median(plain):.1f} s")
    spread = f"{min(ratios):.1f} to {max(ratios):.1f} over {runs} runs"
    print(f"import: {statistics.median(ratios):.1f} times that ({spread})")
    print(f"processor time {statistics.median(work):.1f} times that; largest process {peak / 1024:.0f} MB")
    print(f"intents/: {shared / 1e6:.1f} MB, {shared / size:.2%} of the logs")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone")
    parser.add_argument("--hovers", type=int, default=0, help="print what is shown for this many random lines")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", help="work in this new folder, and keep it")
    parser.add_argument("--branch", action="store_true", help="read the checkpoints as a plain clone does")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(args.keep or temporary).resolve()
        subprocess.run(["git", "clone", "-q", "--branch=main", args.clone, scratch / "repo"], check=True)
        repo = Repo(scratch / "repo", scratch / "home")
        sessions, logs = unpack_logs(args.clone, repo, CHECKOUT, keep_branch=args.branch)
        if args.branch:
            for run in ("first", "second"):
                output = repo.run(sys.executable, "-c", MEASURE, BIN / "ctx", "why", "README.md:1").stdout.split()
                print(f"{run} `ctx why`: {float(output[-2]):.1f} s of processor time, {int(output[-1]) / 1024:.0f} MB")
        else:
            measure_import(repo, logs)
        truth = {}
        for entry in repo.git("log", "--format=%x00%H %B").split("\0")[1:]:
            if known := {
                id for name in re.findall(r"Entire-Checkpoint: (\w+)", entry) for id in sessions.get(name, ())
            }:
                truth[entry[:40]] = known
        answer, tally, attributed = repo.json("blame", "."), Counter(), []
        for file in answer["files"]:
            lines = repo.read(file["path"]).split("\n")
            for span in file["ranges"]:
                numbers = [number for number in range(span["start"], span["end"] + 1) if lines[number - 1].strip()]
                intent = answer["intents"].get(span["intent"])
                attributed += [f"{file['path']}:{number}" for number in numbers if intent]
                if span["commit"] and (known := truth.get(span["commit"]["sha"])):
                    tally["lines"] += len(numbers)
                    tally["covered"] += len(numbers) * bool(intent)
                    tally["agreed"] += len(numbers) * bool(intent and intent["session"] in known)
        print(f"coverage {tally['covered'] / tally['lines']:.1%} of {tally['lines']:,} lines")
        print(f"agreement {tally['agreed'] / tally['covered']:.1%}")
        for target in random.Random(args.seed).sample(attributed, args.hovers):
            print(repo.ctx("blame", target).stdout)


if __name__ == "__main__":
    main()
