"""What a person with an agent and no editor waits for, and what many servers on one project weigh."""

import json
import random
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.bench.speed.timing import compare, median, timed
from tests.bench.speed.wire import Server
from tests.bench.speed.world import LONG, SHORT, WORDS, words
from tests.claude import Session
from tests.hooks import Agent
from tests.sandbox import BIN

CONSTRAINTS, DECISIONS = 200, 500


def hooks_alone(worlds, args):
    """The hook after an edit with no editor open, after the first (medians)"""
    for world in worlds:
        repo, start = world.repo, world.repo.git("rev-parse", "HEAD")
        repo.ctx("import")
        print(f" {world.name}")
        if args.before:
            hook, bare = _edits(repo, {"PYTHONPATH": str(args.before)}, rounds=3)
            compare("before: hook / python -c pass", hook, bare)
        plain, plain_bare = _edits(repo, {})
        compare("hook / python -c pass", plain, plain_bare, 4)
        try:
            add_rules(repo)
            ruled, bare = _edits(repo, {})
        finally:
            repo.git("reset", "-q", "--hard", start)
        compare(f"with {CONSTRAINTS} constraints and {DECISIONS} decisions / python -c pass", ruled, bare)
        compare("that ratio / the ratio with none", ruled / bare, plain / plain_bare, 2, "x")


def add_rules(repo):
    """Every constraint binds the edited file. Half are patterns, and the rest regular expressions and imports.

    The file breaks five of them already. The others forbid names that it does not use.
    """
    rng, rules, used = random.Random(1), [], re.findall(r"(\w+)\.append", repo.read(SHORT))
    broken = [name for name in used if used.count(name) == 1][:5]
    for number, word in enumerate(WORDS[5000 : 5000 + CONSTRAINTS]):
        patterns = [{"pattern": each, "language": "python"} for each in (f"{word}($$$ARGS)", f"$A.{word}($B)")]
        forbidden = [*patterns, {"regex": rf"\b{word}_\w+\("}, {"import": word}][number % 4]
        forbidden = {"pattern": f"{broken.pop()}.append($A)"} if number % 40 == 0 else forbidden
        scope = ["app/*", f"src/{word}/**"]
        rules.append({"id": f"RULE-{number}", "scope": scope, "decision": f"ADR-{number + 1}", "forbid": [forbidden]})
    repo.write(".context/constraints.yaml", json.dumps({"constraints": rules}))
    for number in range(1, DECISIONS + 1):
        head = f"---\nstatus: accepted\nfiles: [src/{WORDS[number % 40]}/*]\n---\n# {' '.join(words(rng, 5))}\n"
        repo.write(f".context/decisions/ADR-{number:03}.md", f"{head}\n## Decision\n\n{' '.join(words(rng, 150))}.\n")
    repo.commit()


def _edits(repo, env, rounds=15):
    """Nothing runs at first. Each edit makes a new mistake, which the hook must report."""
    session, env = Session(repo), env | {"CTX_START_WORKER": "on"}
    agent, ours, bare = Agent(repo, session=session), [], []

    def hook(event, **fields):
        return repo.run(BIN / "ctx-hook", "claude-code", stdin=agent.event(event, **fields), env=env).stdout

    def after(call):
        assert "oops" in hook("PostToolUse", **call)

    try:
        hook("SessionStart")
        time.sleep(10)
        assert "PYTHONPATH" in env or json.loads(repo.run("ctxd", "status", "--json").stdout)["worker"]
        for number in range(rounds):
            old = "\n".join(repo.read(SHORT).split("\n")[10 * number + 7 : 10 * number + 11])
            new = old.replace("\n", f" + oops{time.time_ns()}\n", 1)
            edit = {"file_path": str(repo.root / SHORT), "old_string": old, "new_string": new}
            call = {"tool_name": "Edit", "tool_input": edit}
            hook("PreToolUse", **call)
            session.ask(f"Change number {number}").edit(SHORT, old, new)
            ours.append(timed(lambda call=call: after(call)))
            time.sleep(1.5)
            bare.append(timed(lambda: repo.run(sys.executable, "-c", "pass")))
    finally:
        repo.run("ctxd", "stop")
        repo.git("checkout", "-q", "--", SHORT)
        session.log.unlink(missing_ok=True)
    return median(ours), median(bare)


def crowd(worlds, args):
    """Memory of three editors and two MCP servers on one project, each of which has been used"""
    for world in worlds:
        print(f" {world.name}")
        now = _weigh(world.repo, {})
        before = _weigh(world.repo, {"PYTHONPATH": str(args.before)}) if args.before else None
        for kind, label in (("Rss", "resident"), ("Pss", "with shared pages counted once")):
            print(f"  {label}: {' + '.join(f'{each:.0f}' for each in now[kind])} = {sum(now[kind]):.0f} MB")
            if before:
                compare("over the same before", sum(now[kind]), sum(before[kind]), 2 / 3, "MB")


def _weigh(repo, env):
    with ExitStack() as stack:
        stack.callback(setattr, repo, "env", repo.env)
        repo.env = repo.env | env
        repo.ctx("log")
        editors = []
        for _ in range(3):
            editors.append(editor := stack.enter_context(Server(repo, [BIN / "ctx-ls"])))
            editor.open(LONG).make_mistake()
            assert editor.hover(2)
        processes = [*(each.process for each in editors), *(stack.enter_context(_mcp(repo)) for _ in range(2))]
        time.sleep(15)
        texts = [Path(f"/proc/{each.pid}/smaps_rollup").read_text() for each in processes]
    return {kind: [int(re.search(rf"{kind}:\s*(\d+)", text)[1]) / 1024 for text in texts] for kind in ("Rss", "Pss")}


@contextmanager
def _mcp(repo):
    def send(method, params, **id):
        print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}), file=server.stdin, flush=True)
        assert not id or not json.loads(server.stdout.readline())["result"].get("isError")

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BIN / "ctx", "mcp"], cwd=repo.root, env=repo.env, **pipes) as server:
        client = {"name": "bench", "version": "1"}
        send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=1)
        send("notifications/initialized", {})
        send("tools/list", {}, id=2)
        send("tools/call", {"name": "get_intent_for_file", "arguments": {"path": LONG, "line": 3}}, id=3)
        send("tools/call", {"name": "get_findings", "arguments": {}}, id=4)
        yield server
