import json
import multiprocessing
import random
import sqlite3
import time

from ctx_ls import ContextStore
from ctx_ls.base.errors import Notices
from ctx_ls.project import Project
from ctx_ls.store.rows import Filters
from tests.bench.speed.timing import compare, median, p95, timed
from tests.bench.speed.world import RARE, SHORT, words

WRITERS, WRITES = 16, 60


def search(worlds, args):
    """Ten times the intents, with words drawn as in the prompts, in a running process"""
    projects, rng = [Project(world.repo.root, Notices(print)) for world in (worlds[0], worlds[-1])], random.Random(2)
    questions = {
        "search": lambda project, some: project.index.search(" ".join(some[:2]), Filters(), 20),
        "revival": lambda project, some: project.revival.revive(f"Why did we {' '.join(some)} before?"),
    }
    for project in projects:
        project.index.refresh()
        assert project.index.search("zymurgy", Filters(), 20)[0].prompt == RARE
        assert RARE in project.revival.revive(f"Why did we do the zymurgy quotas {' '.join(words(rng, 2))}?").text
    for name, ask in questions.items():
        times = [[], []]
        for some in (words(rng, 8) for _ in range(200)):
            for project, own in zip(projects, times, strict=True):
                own.append(timed(lambda: ask(project, some)))  # noqa: B023
        compare(f"{name}, median", median(times[1]), median(times[0]), 3)
        compare(f"{name}, p95", p95(times[1]), p95(times[0]), 3)


def _write(root, number):
    """About 300 writes a second in all, each beside a bare commit to another database."""
    store, bare = ContextStore(root), sqlite3.connect(root.parent / "bare.db", timeout=60, isolation_level=None)
    bare.execute("PRAGMA synchronous=NORMAL")
    times = {"ours": [], "bare": [], "ours used": [], "bare used": []}
    time.sleep(3 - time.time() % 1)
    for turn in range(WRITES):
        finding = {"agent": "bench", "id": f"{number}-{turn}", "file": SHORT, "line": turn + 1, "message": "Slow"}
        for name, write in (
            ("ours", lambda finding=finding: store.add_finding(finding)),
            ("bare", lambda finding=finding: bare.execute("INSERT INTO rows VALUES (?)", [json.dumps(finding)])),
        ):
            time.sleep(random.uniform(0, 0.05))
            used = time.thread_time()
            times[name].append(timed(write))
            times[f"{name} used"].append(time.thread_time() - used)
    store.flush()
    return {name: each[1:] for name, each in times.items()}


def writers(worlds, args):
    """Sixteen processes add findings, while one reads the index (p95)"""
    for world in worlds:
        root, reads = world.repo.root, {"ours": [], "bare": []}
        sqlite3.connect(root.parent / "bare.db").executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE IF NOT EXISTS rows(body)"
        )
        files = {"ours": root / ".context/findings/index.json", "bare": root.parent / "bare.json"}
        with multiprocessing.get_context("spawn").Pool(WRITERS) as pool:
            running = pool.starmap_async(_write, [(root, number) for number in range(WRITERS)])
            while not running.ready():
                files["bare"].write_bytes(files["ours"].read_bytes())
                for name, file in files.items():
                    time.sleep(0.01)
                    reads[name].append(timed(lambda file=file: json.loads(file.read_bytes())))
        assert len(world.repo.json("findings", "--source", "bench")["findings"]) == WRITERS * WRITES
        world.repo.ctx("findings", "clear", "bench")
        slow = {name: p95([each for times in running.get() for each in times[name]]) for name in running.get()[0]}
        print(f" {world.name}")
        compare("write a finding / a bare SQLite commit", slow["ours"], slow["bare"], 5)
        compare("the same in processor time", slow["ours used"], slow["bare used"])
        compare("read the index / a bare JSON read", p95(reads["ours"]), p95(reads["bare"]), 2)
