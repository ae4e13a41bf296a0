"""A hook's time over `python -c pass`, and the bytes of a review's hand-offs.

    python -m tests.bench.hooks CLONE FILE [--select RULES]

FILE is a Python file of the clone, which the hooks edit. Each hook is a whole process, run in turn with the baseline;
the ratio is of their medians. For the hand-offs, ruff checks the whole project with RULES.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ctx_ls.briefing.budget import compact
from tests.claude import Session
from tests.code import EXPLOIT, SHIPPING
from tests.hooks import Agent
from tests.sandbox import BIN, Repo

RULE = {"id": "NO-EVAL", "forbid": [{"pattern": "eval($$$ARGS)", "language": "python"}]}


def timed(repo, command, stdin=""):
    started = time.perf_counter()
    done = subprocess.run(command, input=stdin.encode(), env=repo.env, cwd=repo.root, capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout


def events(repo, path, number):
    """Each with whether it must be answered. Every round is a new conversation, with a new mistake."""
    agent, old = Agent(repo), "return 0\n"
    edit = {"file_path": str(repo.root / path), "old_string": old, "new_string": f"return oops{number}\n"}
    shell = {"tool_name": "Bash", "tool_input": {"command": f"sed -i s/oops{number}/0/ {path}"}}
    yield "start", agent.event("SessionStart", source="startup"), True
    yield "prompt", agent.event("UserPromptSubmit", prompt=f"Add a footer with {number} links"), False
    yield "prompt, revived", agent.event("UserPromptSubmit", prompt=f"The refund exploit is back, {number}"), True
    yield "after a read", agent.event("PostToolUse", tool_name="Read", tool_input={"file_path": path}), False
    yield "before an edit", agent.event("PreToolUse", tool_name="Edit", tool_input=edit), False
    head, _, tail = repo.read(path).rpartition(old)
    repo.write(path, head + edit["new_string"] + tail)
    yield "after an edit", agent.event("PostToolUse", tool_name="Edit", tool_input=edit), True
    time.sleep(0.5)
    yield "before sed", agent.event("PreToolUse", **shell), False
    repo.write(path, head + old + tail)
    yield "after sed", agent.event("PostToolUse", **shell), False
    time.sleep(0.5)


def measure_hooks(repo, path, rounds):
    bare, times = [], {}
    for number in range(rounds):
        for name, event, is_answered in events(repo, path, number):
            seconds, answer = timed(repo, [BIN / "ctx-hook", "claude-code"], event)
            assert answer or not is_answered, name
            times.setdefault(name, []).append(seconds)
            bare.append(timed(repo, [sys.executable, "-c", "pass"])[0])
    ratios = (f"{name} {statistics.median(each) / statistics.median(bare):.1f}" for name, each in times.items())
    print(f"  python -c pass: {1000 * statistics.median(bare):.0f} ms;", "; ".join(ratios))


def measure_handoffs(repo, rules):
    repo.write(".ruff.toml", f"lint.select = {json.dumps(rules.split(','))}\n")
    found = repo.json("check", status=None)["findings"]
    packets = repo.json("handoff", "--review", "--depth", "deep")
    sizes = {role: len(compact(packet).encode()) for role, packet in packets.items()}
    grave = [each for each in found if each["severity"] == "error"]
    needs = {
        "analyser": found,
        "reviewer": [*grave, *(each for each in found if each["is_new"])],
        "verifier": [each for each in found if each["severity"] in ("error", "warning")],
        "synthesiser": grave,
    }
    missing = sum(each["id"] not in compact(packets[role]) for role, wanted in needs.items() for each in wanted)
    saved = 1 - sum(sizes.values()) / (len(sizes) * sizes["analyser"])
    print(f"{len(found):,} findings; {sizes}; {saved:.1%} fewer bytes; {missing} missing")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone")
    parser.add_argument("file")
    parser.add_argument("--select", default="E,F,B,C4,SIM,RET,PL")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "-q", args.clone, f"{folder}/repo"], check=True)
        repo = Repo(Path(folder, "repo").resolve(), Path(folder, "home").resolve())
        Session(repo).ask(EXPLOIT).write(args.file, f"{repo.read(args.file)}\n\n{SHIPPING}")
        repo.write(".context/constraints.yaml", json.dumps({"constraints": [RULE]}))
        repo.init()
        repo.commit()
        repo.run("ctxd", "start")
        try:
            print("With the worker:")
            measure_hooks(repo, args.file, 30)
        finally:
            repo.run("ctxd", "stop")
        print("Without:")
        measure_hooks(repo, args.file, 3)
        measure_handoffs(repo, args.select)
