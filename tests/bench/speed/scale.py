"""What a long history and a large tree cost. Times are processor times, unless they are called waits."""

import json
import resource
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from tests.bench.speed.timing import compare, median
from tests.bench.speed.world import SHORT
from tests.hooks import Agent
from tests.sandbox import BIN, Repo

COLD_SHARE = 0.6
TREES = (100, 100_000)
MKDIRS = 10


def _cost(work):
    """The wait for a child, and its processor time."""
    started, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    work()
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _parse_all(repo):
    started = time.process_time()
    for file in (*repo.shared_files(), repo.root / ".git/ctx/journal.jsonl"):
        with file.open("rb") as lines:
            for line in lines:
                json.loads(line)
    return time.process_time() - started


def build(worlds, args):
    """A whole `ctx log` that builds the index, over reading the same files with `json.loads`"""
    for world in worlds:
        repo, costs, parsing = world.repo, {}, []
        versions = {"before": {"PYTHONPATH": str(args.before)}} if args.before else {}
        for name, env in (versions | {"now": {}}).items():
            shutil.rmtree(repo.root / ".context/.ctxd", ignore_errors=True)
            parsing.append(_parse_all(repo))
            costs[name] = _cost(lambda: repo.run(BIN / "ctx", "log", env=env))[1]  # noqa: B023
            parsing.append(_parse_all(repo))
        print(f" {world.name}")
        for name, cost in costs.items():
            compare(f"{name}: build / read and parse", cost, median(parsing), 3, "s")
        if args.before:
            compare("now / before", costs["now"], costs["before"], 0.5, "s")


def cold_hooks(worlds, args):
    """The slowest hook until a fresh clone's index is whole, over the slowest of a first turn with an empty store"""
    world = worlds[-1]
    files = world.repo.shared_files()
    empty, cold = (
        _team(world, name, some) for name, some in (("empty", []), ("cold", files[: int(len(files) * COLD_SHARE)]))
    )
    for consents in (False, True):
        firsts = [_slowest_hook(empty, consents) for _ in range(3)]
        wait, used, hooks, seconds = _slowest_hook(cold, consents)
        print(f" {int(world.intents * COLD_SHARE):,} intents, {'with' if consents else 'no'} consent: ", end="")
        print(f"{hooks} hooks in the {seconds:.0f} s until the index was whole")
        compare("wait", wait, median(each[0] for each in firsts), 2)
        compare("processor time", used, median(each[1] for each in firsts), 2)


def _team(world, name, files):
    repo = Repo(world.repo.root.parent / name, world.repo.root.parent / f"{name}-home")
    if not (repo.root / SHORT).exists():
        for file in (
            *files,
            *(world.repo.root / each for each in (".context/project.yaml", ".context/.gitignore", SHORT)),
        ):
            repo.write(file.relative_to(world.repo.root), file.read_bytes())
        repo.commit()
    return repo


def _slowest_hook(repo, consents):
    """An agent works turn after turn, and pauses a second after each hook."""
    repo.git("checkout", "-q", "--", ".")
    shutil.rmtree(repo.root / ".git/ctx", ignore_errors=True)
    if consents:
        repo.ctx("init", "--yes")
    repo.git("clean", "-xfdq")
    agent, costs, started = Agent(repo), [], time.perf_counter()

    def hook(name, **fields):
        event, env = agent.event(name, **fields), {"CTX_START_WORKER": "on"}
        costs.append(_cost(lambda: repo.run(BIN / "ctx-hook", "claude-code", stdin=event, env=env)))
        time.sleep(1)

    try:
        hook("SessionStart")
        while len(costs) == 1 or not _is_whole(repo):
            hook("UserPromptSubmit", prompt="Why did we do the zymurgy quotas before?")
            old = next(line for line in repo.read(SHORT).split("\n") if ".append(" in line)
            change = {"file_path": str(repo.root / SHORT), "old_string": old, "new_string": "    pass"}
            hook("PreToolUse", tool_name="Edit", tool_input=change)
            repo.write(SHORT, repo.read(SHORT).replace(old, "    pass", 1))
            hook("PostToolUse", tool_name="Edit", tool_input=change)
            hook("Stop")
    finally:
        repo.run("ctxd", "stop", status=None)
    assert not agent.faults(), agent.faults()
    return *map(max, zip(*costs, strict=True)), len(costs), time.perf_counter() - started


def _is_whole(repo):
    with closing(sqlite3.connect(repo.root / ".context/.ctxd/index-1.db")) as db:
        files, waiting = db.execute("SELECT count(*), (SELECT count(*) FROM waiting) FROM sources").fetchone()
    return files >= len(repo.shared_files()) and not waiting


def mkdir(worlds, args):
    """The work of the worker and its children after one `mkdir`, in a large tree over a small one"""
    small, large = (_tree(worlds[0].repo.root.parent.parent / f"tree-{size}", size) for size in TREES)
    versions = {"before": {"PYTHONPATH": str(args.before)}} if args.before else {}
    for name, env in (versions | {"now": {}}).items():
        compare(f"{name}: {TREES[1]:,} files / {TREES[0]}", _after_mkdir(large, env), _after_mkdir(small, env), 1)


def _tree(folder, files):
    repo = Repo(folder / "repo", folder / "home")
    if not (repo.root / ".context").exists():
        for number in range(files):
            repo.write(f"src/{number // 1000}/{number // 20}/{number}.txt", "")
        repo.write(".context/project.yaml", "version: 1\n")
        repo.git("config", "gc.auto", "0")
        repo.commit()
    return repo


def _after_mkdir(repo, env):
    def used():
        ticks = sum(map(int, Path(f"/proc/{worker.pid}/stat").read_text().rpartition(")")[2].split()[13:15]))
        return time.clock_gettime(~worker.pid << 3 | 2) + ticks / 100  # its own clock, and its children's time

    def settled():
        """A child that is still running has not been counted yet."""
        while True:
            before = used()
            time.sleep(1.5)
            with suppress(FileNotFoundError):
                children = [each.read_text() for each in Path(f"/proc/{worker.pid}/task").glob("*/children")]
                if used() - before < 0.005 and not any(children):
                    return used()

    command = [BIN / "ctx", "mcp"]
    with subprocess.Popen(
        command, cwd=repo.root, env=repo.env | env | {"WORKSPACE_SCAN_ON_STARTUP": "off"}, stdin=subprocess.PIPE
    ) as worker:
        start = settled()
        for number in range(MKDIRS):
            (repo.root / f"src/0/new{number}").mkdir()
            end = settled()
    repo.git("clean", "-fdq", "src")
    return (end - start) / MKDIRS
