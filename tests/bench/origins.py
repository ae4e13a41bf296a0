"""Measures how often a line's origin is right, and what finding it costs.

    python -m tests.bench.origins ORACLE CLONE... [--timed N]

ORACLE is a clone of github.com/jodavimehran/code-tracker, whose authors checked each case. Each CLONE is a full clone
of a project that it covers, in a folder named like that project. Nothing is written to them.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from ctx_ls.git import Git, GitDirs
from ctx_ls.history.commits.origin_walk import OriginWalk, text_reader
from ctx_ls.history.commits.origins import OriginFinder
from tests.sandbox import Repo


def cases_of(oracle, project):
    """Returns each case's line, from 0, and the commits that introduced it, by start commit and path."""
    found = defaultdict(list)
    for kind in ("block", "method"):
        for file in sorted((oracle / "src/main/resources/oracle" / kind).glob("*/*.json")):
            case = json.loads(file.read_bytes())
            right = {each["commitId"] for each in case["expectedChanges"] if each["changeType"] == "introduced"}
            if right and case["repositoryWebURL"].removesuffix(".git").endswith(f"/{project}"):
                line = case.get("blockStartLine") or case["functionStartLine"]
                found[case["startCommitId"], case["filePath"]].append((line - 1, right))
    return found


def accuracy(git, cases):
    tally = Counter()
    with git.blob_reader() as read:
        for (commit, path), wanted in cases.items():
            walk = OriginWalk(git, read, text_reader(read, 32), lambda version: None, (), time.monotonic() + 600)
            origins = walk.run(walk.latest(commit, path), [line for line, _ in wanted])
            for line, right in wanted:
                is_right = origins[line].commit in right
                tally.update(cases=1, right=is_right, certain_and_wrong=origins[line].certain and not is_right)
    return tally


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def costs(repo, commit, path):
    """Returns the seconds of `git blame`, and of a cold walk and an update, alone and as the whole `ctx why`."""
    repo.git("update-ref", "--no-deref", "HEAD", commit)
    repo.git("read-tree", commit)
    repo.git("checkout-index", "--force", path)
    cache = repo.home / "walks"
    for folder in (cache, repo.home / ".cache"):
        shutil.rmtree(folder, ignore_errors=True)
    cache.mkdir()

    def walk():
        finder = OriginFinder(Git(repo.root, GitDirs.at(repo.root), print), lambda: cache)
        finder.trace(finder.committed(path))

    def both():
        return timed(walk), timed(lambda: repo.ctx("why", path, "--json"))

    blame, cold = min(timed(lambda: repo.git("blame", path)) for _ in range(2)), both()
    lines = repo.read(path).split("\n")
    repo.write(path, "\n".join([*lines[: len(lines) // 2], "// A new line.", *lines[len(lines) // 2 :]]))
    repo.git("add", path)
    repo.git("update-ref", "HEAD", repo.git("commit-tree", repo.git("write-tree"), "-p", commit, "-m", "Add a line"))
    return blame, *cold, *both()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("oracle", type=Path)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--timed", type=int, metavar="N", help="time N random files of each clone instead")
    args, total, times = parser.parse_args(), Counter(), []
    for clone in (each.resolve() for each in args.clones):
        cases = cases_of(args.oracle, clone.name)
        if not args.timed:
            total += (tally := accuracy(Git(clone, GitDirs.at(clone), print), cases))
            print(clone.name, dict(tally), flush=True)
            continue
        with tempfile.TemporaryDirectory() as folder:
            Repo(folder, Path(folder, "home"), git=False).git("clone", "--shared", "--no-checkout", clone, "repo")
            repo = Repo(Path(folder, "repo"), Path(folder, "home"))
            times += [
                costs(repo, *each) for each in random.Random(0).sample(sorted(cases), min(args.timed, len(cases)))
            ]
    for name in ("right", "certain_and_wrong") if total else ():
        print(f"{name}: {total[name]} of {total['cases']}, {total[name] / total['cases']:.1%}")
    ratios = {"cold walk / git blame": (1, 0), "cold ctx why / git blame": (2, 0)}
    ratios |= {"update / cold walk": (3, 1), "ctx why after a commit / cold": (4, 2)}
    for name, (ours, base) in ratios.items() if times else ():
        each = [row[ours] / row[base] for row in times]
        in_all = sum(row[ours] for row in times) / sum(row[base] for row in times)
        print(f"{name}: median {median(each):.2f}, worst {max(each):.2f}, in all {in_all:.2f} ({len(times)} files)")


if __name__ == "__main__":
    main()
