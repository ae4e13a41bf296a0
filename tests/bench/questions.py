"""Measures how often `ctx ask` answers a question, and whether it knows when it has not.

    python -m tests.bench.questions QUESTIONS.json CLONE... [--keep FOLDER] [--show]

A question has a `repo`, a `kind`, the `question`, and the `commits` and `sessions` that answer it; one of kind `none`
has no answer. Each CLONE is in a folder named like its project. Conversations are read from its branch
`entire/checkpoints/v1`, if it has one.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from tests.bench.public_logs import unpack_logs
from tests.sandbox import Repo


def prepared(clone, folder):
    if (folder / "repo").exists():
        return Repo(folder / "repo", folder / "home")
    Repo(folder, folder / "home", git=False).git("clone", "--shared", clone, "repo")
    repo = Repo(folder / "repo", folder / "home")
    if repo.git("-C", clone, "for-each-ref", "refs/**/entire/checkpoints/v1"):
        unpack_logs(clone, repo)
        repo.init()
    return repo


def rank_of(case, answers):
    """Returns the position of the first right answer, from 1, or None."""
    right = {*case["commits"], *case["sessions"]}
    return next((at for at, each in enumerate(answers, 1) if right & {each["session"], *each["commits"]}), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="build the repositories here, or use those that are here")
    parser.add_argument("--show", action="store_true", help="list the misses")
    args, total = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for clone in args.clones:
            repo, tally = prepared(clone.resolve(), (args.keep or Path(scratch)).resolve() / clone.name), Counter()
            for case in (
                each for each in json.loads(args.questions.read_bytes()) if each["repo"].endswith(f"/{clone.name}")
            ):
                found = repo.json("ask", case["question"], "--limit", "3")
                rank, is_weak = rank_of(case, found["answers"]), not found["confident"]
                if case["kind"] == "none":
                    tally.update({"unanswerable": 1, "of those, weak": is_weak})
                else:
                    tally.update({"answerable": 1, "first": rank == 1, "top three": bool(rank)})
                    tally.update({"right but weak": bool(rank) and is_weak})
                if args.show and not rank and (case["kind"] != "none" or not is_weak):
                    print(f"  {case['kind']}: {case['question']}")
            print(clone.name, dict(tally), flush=True)
            total.update(tally)
    print("in all", dict(total))


if __name__ == "__main__":
    main()
