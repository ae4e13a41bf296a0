import json
import random
import time
from contextlib import ExitStack
from itertools import count, cycle

from tests.bench.speed.timing import compare, in_turn, median, p95, timed
from tests.bench.speed.wire import BARE_SERVER, Server
from tests.bench.speed.world import LONG, SHORT, function, words
from tests.claude import Session
from tests.sandbox import BIN

OURS = [BIN / "ctx-ls"]
DEFINITIONS = range(0, 2000, 70)


def paced(server, times):
    """With a pause, as between a person's edits."""
    time.sleep(0.4)
    times.append(timed(server.make_mistake))


def diagnostics(worlds, args):
    """From an edit to its diagnostic, in 500 lines (medians)"""
    lint = f"{BIN / 'ruff'} check --quiet --output-format concise --stdin-filename ${{INPUT}} -"
    tool = {"lint-command": lint, "lint-stdin": True, "lint-formats": ["%f:%l:%c: %m"]}
    for world in worlds:
        repo = world.repo
        efm = repo.write(repo.home / "efm.yaml", json.dumps({"version": 2, "languages": {"python": [tool]}}))
        starts = {
            "ours": (OURS,),
            "at once": (OURS, {"debounce_ms": 0}),
            "pylsp": ([args.peers / "pylsp"],),
            "efm": (["efm-langserver", "-c", efm],),
            "ruff": ([BIN / "ruff", "server"],),
        }
        times = {name: [] for name in starts}
        for ours in ("ours", "at once"):
            with ExitStack() as stack:
                names = [ours, *(["pylsp"] if ours == "ours" else ["efm", "ruff"])]
                servers = {name: stack.enter_context(Server(repo, *starts[name])).open(SHORT) for name in names}
                servers[ours].settle()
                for _ in range(20):
                    for name, server in servers.items():
                        paced(server, times[name])
        took = {name: median(each) for name, each in times.items()}
        print(f" {world.name}")
        compare("default settings / pylsp with ruff", took["ours"], took["pylsp"], 1 / 5)
        compare("no debounce / efm-langserver with ruff", took["at once"], took["efm"], 1)
        compare("no debounce / ruff server, the limit", took["at once"], took["ruff"])


def hovering(server):
    lines = cycle(DEFINITIONS)
    return lambda: server.hover(next(lines))


def hover(worlds, args):
    """Hover, in 2,000 lines with 200 recorded edits"""
    for world in worlds:
        repo = world.repo
        with (
            Server(repo, OURS) as ours,
            Server(repo, BARE_SERVER) as bare,
            Server(repo, [args.peers / "jedi-language-server"]) as jedi,
        ):
            for server in (ours, bare, jedi):
                server.open(LONG).settle()
            assert "Why" in str(ours.hover(12))
            assert jedi.hover(10)
            times = in_turn(300, ours=hovering(ours), bare=hovering(bare), jedi=hovering(jedi))
            first, numbers = [], count()
            for _ in range(20):
                time.sleep(0.4)
                ours.put_first(f"x = {next(numbers)}")
                first.append(timed(lambda server=ours: server.hover(702)))
        print(f" {world.name}")
        compare("warm median / an empty pygls hover", median(times["ours"]), median(times["bare"]), 10)
        compare("warm p95 / jedi-language-server's median", p95(times["ours"]), median(times["jedi"]), 1)
        compare("first after an edit / jedi-language-server's median", median(first), median(times["jedi"]), 5)


def hover_during_import(worlds, args):
    """Hover while the server imports a new log of 2,000 edits"""
    for world in worlds:
        repo, rng = world.repo, random.Random()
        journal, kept = repo.root / ".git/ctx/journal.jsonl", (repo.root / ".git/ctx/journal.jsonl").read_bytes()
        session = Session(repo, clock=time.time() - 20_000)
        log, session.log = session.log, repo.home / "waiting.jsonl"
        for number in range(2000):
            session.ask(" ".join(words(rng, 20))).write(f"new/{number}.py", function(rng, number)).reply(
                "Done. " * 1500
            )
        with Server(repo, OURS) as ours, Server(repo, [args.peers / "jedi-language-server"]) as jedi:
            for server in (ours, jedi):
                server.open(LONG).settle().hover(10)
            theirs, times, ask = in_turn(100, jedi=hovering(jedi))["jedi"], [], hovering(ours)
            published = len(repo.shared_files())
            session.log.rename(log)
            while len(times) % 50 or len(repo.shared_files()) == published:
                times.append(timed(ask))
                time.sleep(0.02)
        log.unlink()
        journal.unlink()
        journal.write_bytes(kept)
        repo.git("clean", "-fdq")
        repo.ctx("log")
        compare(f"{world.name}: p95 / jedi's median, at rest", p95(times), median(theirs), 1)
        compare(f"{world.name}: the slowest / the same", max(times), median(theirs))


def footprint(worlds, args):
    """Start, memory and idleness, beside a bare pygls server"""
    for world in worlds:
        starts = {"ours": [], "bare": []}
        for _ in range(15):
            for name, command in (("ours", OURS), ("bare", BARE_SERVER)):
                with Server(world.repo, command) as server:
                    starts[name].append(server.start_seconds)
        with Server(world.repo, OURS) as ours, Server(world.repo, BARE_SERVER) as bare:
            bare.open(SHORT).hover(2)
            ours.open(LONG).hover(2)
            sizes = []
            for number in range(12_001):
                ours.put_first(f"x = {number}")
                if number % 50 == 0:
                    ours.make_mistake()
                    ours.hover(2)
                if number in (2000, 12_000):
                    sizes.append(ours.settle().megabytes())
            time.sleep(15)
            idle = ours.processor_seconds()
            time.sleep(60)
            print(f" {world.name}")
            compare("to the initialize reply", median(starts["ours"]), median(starts["bare"]), 1.3)
            compare("resident memory", sizes[0], bare.megabytes(), 3, "MB")
            compare("after 10,000 more edits / before them", sizes[1], sizes[0], 1.02, "MB")
            print(f"  idle, share of one core over a minute: {(ours.processor_seconds() - idle) / 60:.3%}")
