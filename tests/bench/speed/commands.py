import json
import sys
import time

from tests.bench.speed.timing import compare, in_turn, median, timed
from tests.bench.speed.world import SHORT
from tests.claude import Session
from tests.hooks import Agent
from tests.sandbox import BIN

LOG_BYTES = {"a small log": 0, "a 50 MB log": 50_000_000}


def hook_and_blame(worlds, args):
    """Whole processes, beside agent-trace-cli (medians)"""
    peer = args.peers / "agent-trace"
    for world in worlds:
        repo, start = world.repo, world.repo.git("rev-parse", "HEAD")
        repo.run(peer, "init")
        for label, size in LOG_BYTES.items():
            session = Session(repo).ask("Read it all")
            for _ in range(size // 50_000):
                session.result(session.call("Read", file_path="a"), "some text " * 5000)
            repo.ctx("import")
            repo.run("ctxd", "start")
            try:
                time.sleep(world.files / 1000)
                hooks = _hooks(repo, session, peer)
                repo.commit()
                repo.run(peer, "commit-link")  # its git hook, which looks for it on PATH
                time.sleep(world.files / 2000)
                with_worker = _blames(repo, peer)
            finally:
                repo.run("ctxd", "stop")
            alone = _blames(repo, peer)
            print(f" {world.name}, {label}")
            compare("hook after an edit / python -c pass", hooks["ours"], hooks["bare"], 4)
            compare("hook after an edit / agent-trace record", hooks["ours"], hooks["peer"], 1 / 3)
            compare(
                "ctx blame, with a worker / agent-trace blame",
                with_worker["ours"],
                with_worker["peer"],
                1 if size else 2,
            )
            compare("ctx blame, alone / agent-trace blame", alone["ours"], alone["peer"], 1 if size else 2)
            session.log.unlink()
            repo.git("reset", "-q", "--hard", start)


def _hooks(repo, session, peer):
    agent, times = Agent(repo, session=session), {"ours": [], "peer": [], "bare": []}
    for number in range(15):
        old = repo.read(SHORT).split("\n")[10 * number + 7] + "\n\n\n" + repo.read(SHORT).split("\n")[10 * number + 10]
        new = old.replace("\n", f" + oops{time.time_ns()}\n", 1)
        call = {
            "tool_name": "Edit",
            "tool_input": {"file_path": str(repo.root / SHORT), "old_string": old, "new_string": new},
        }
        repo.run(BIN / "ctx-hook", "claude-code", stdin=agent.event("PreToolUse", **call))
        session.ask(f"Change number {number}").edit(SHORT, old, new)
        event, told = agent.event("PostToolUse", **call), []
        times["ours"].append(timed(lambda: told.append(repo.run(BIN / "ctx-hook", "claude-code", stdin=event).stdout)))  # noqa: B023
        assert "oops" in told[0]
        time.sleep(1.5)
        times["peer"].append(timed(lambda event=event: repo.run(peer, "record", stdin=event)))
        times["bare"].append(timed(lambda: repo.run(sys.executable, "-c", "pass")))
    return {name: median(each) for name, each in times.items()}


def _blames(repo, peer):
    assert json.loads(repo.run(BIN / "ctx", "blame", SHORT, "--json").stdout)["intents"]
    assert json.loads(repo.run(peer, "blame", SHORT, "--json").stdout)["attributions"]
    times = in_turn(9, ours=lambda: repo.run(BIN / "ctx", "blame", SHORT), peer=lambda: repo.run(peer, "blame", SHORT))
    return {name: median(each) for name, each in times.items()}
