import json
import random
import shutil
import sys

from tests.bench.speed.timing import MEASURE, compare, median
from tests.bench.speed.world import words
from tests.sandbox import BIN

# Only the map is timed, not aider's start. Its token count is a quarter of the characters, which favours it.
MAP = """
import subprocess, sys, time, types
from aider.io import InputOutput
from aider.repomap import RepoMap
files = subprocess.check_output(["git", "ls-files", "*.py"], text=True).split()
model = types.SimpleNamespace(token_count=lambda text: len(text) // 4)
started = time.perf_counter()
found = RepoMap(3500, ".", model, InputOutput(yes=True)).get_repo_map([], files, set(), set(sys.argv[1:]))
assert found
print(time.perf_counter() - started)
"""


def pack(repo, task):
    """The seconds and megabytes of the whole process."""
    *answer, figures = repo.run(sys.executable, "-c", MEASURE, BIN / "ctx", "pack", task, "--json").stdout.splitlines()
    assert json.loads("".join(answer))["chunks"]
    seconds, _, kilobytes = map(float, figures.split())
    return seconds, kilobytes / 1024


def packs(worlds, args):
    """`ctx pack`, as a whole process"""
    tasks, results = [" ".join(words(random.Random(seed), 12)) for seed in range(4)], []
    for world in (worlds[0], worlds[-1]):
        for cached in (world.repo.root / ".context/.ctxd").glob("scan-*"):
            cached.unlink()
        cold, *warm = (pack(world.repo, task) for task in tasks)
        results.append((cold, [median(column) for column in zip(*warm, strict=True)]))
    if args.aider:
        repo = worlds[0].repo
        cold, *warm = (float(repo.run(args.aider, "-c", MAP, *task.split()).stdout.split()[-1]) for task in tasks)
        shutil.rmtree(next(repo.root.glob(".aider.tags.cache*")))
        compare(f"{worlds[0].files:,} files: first, with the scan / aider's cold map", results[0][0][0], cold, 1)
        compare(f"{worlds[0].files:,} files: warm / aider's warm map", results[0][1][0], median(warm), 1)
    for name, small, large in zip(("first", "warm"), *results, strict=True):
        compare(f"{name}: ten times the files", large[0], small[0], 12)
        compare(f"{name}: ten times the files", large[1], small[1], 12, "MB")
