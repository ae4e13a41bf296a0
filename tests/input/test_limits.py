"""Past a limit the refusal is clear, and comes within a cap on memory and processor time."""

import gzip
import json
from collections import Counter

import pytest

from tests.claude import Session
from tests.code import LEVY, SHIP, SHIPPING, TAX
from tests.history.test_privacy import made_up
from tests.hooks import Agent
from tests.sandbox import BIN

# Far more than any of these needs, and far less than what they would take without their limits.
CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1_000_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
"""


def doubling(step):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {step.replace('*', f'*a{n - 1}')}\n" for n in range(1, 40))


@pytest.fixture
def store(repo):
    repo.ctx("init", "--yes")
    return repo


def test_yaml(store):
    refusals = {
        doubling("[*, *]"): "expands to more than",
        doubling("{<<: [*, *]}"): "expands to more than",
        doubling("[*, *]") + "? *a39\n: 1\n": "expands to more than",
        "a: &a [*a]\n": "expands to more than",
        "a: " + "[" * 100_000: "nested more than",
        "".join(f"{' ' * depth}a:\n" for depth in range(600)): "nested more than",
        "a:\n" + "- 1\n" * 400_000: "over the limit",
    }
    for text, refusal in refusals.items():
        store.write(".context/constraints.yaml", text)
        done = store.ctx("constraints", prelude=CAPPED, status=None)
        assert (done.returncode >= 0, refusal in done.stdout + done.stderr) == (True, True), text[:60]


def test_a_huge_file_and_one_huge_line(store):
    with open(store.root / "huge.py", "wb") as file:
        file.truncate(5_000_000_000)
    assert "over the limit of 2 MB" in store.ctx("check", "huge.py", prelude=CAPPED, status=None).stderr
    assert "over the limit of 2 MB" in store.ctx("blame", "huge.py", prelude=CAPPED, status=2).stderr
    (store.root / "huge.py").unlink()
    store.write("bundle.js", (filler := "var token=a.b(c),password=d;" * 10_000) + f'key="ghp_{made_up(36)}";{filler}')
    store.write("names.py", "pair = [" + "unknown, " * 5000 + "]")
    found = store.found("check", "bundle.js", "names.py", prelude=CAPPED, status=1, fields=("code",))
    assert Counter(found) == {("F821",): 100, ("too-many",): 1, ("secret",): 1}


def test_the_gravest_findings_of_a_crowded_file_are_kept(store):
    store.write("ruff.toml", 'lint.select = ["F"]\n')
    store.write("many.py", "a = f''\n" * 12_000 + "oops\n")
    found = store.found("check", "many.py", prelude=CAPPED, status=1, fields=("code", "detail"))
    assert (len(found), found[0][0]) == (10_001, "F821")
    assert [detail.split()[0] for code, detail in found if code == "too-many"] == ["2,001"]


def test_a_huge_prompt_is_cut_and_an_overlong_line_of_a_log_is_skipped(store):
    session = Session(store).ask(f"{SHIP} " * 30_000).write("ship.py", SHIPPING)
    with open(session.log, "ab") as log:
        log.truncate(log.tell() + 65_000_000)
    session.append("\n")
    session.ask(LEVY).write("tax.py", TAX)
    assert "damaged line" in store.ctx("import", prelude=CAPPED).stderr
    assert [len(prompt) for prompt in store.prompts()] == [20_000, len(LEVY)]


def test_an_archive_that_unpacks_without_end(store):
    store.ctx("log", SHIP)
    store.write(".context/archive/2020-01_0a.jsonl.gz", gzip.compress(b"x" * 20_000_000) * 200)
    assert "over the limit" in store.ctx("log", prelude=CAPPED).stderr
    assert "over the limit" in store.ctx("archive", prelude=CAPPED, status=2).stderr


def test_hooks_with_huge_events(store):
    agent = Agent(store)
    commands = ("echo " + "$(" * 200_000, "sed -i s/a/b/ x;" * 50_000, "cat <<A\n" * 100_000, "a" * 5_000_000)
    events = [agent.event("PreToolUse", tool_name="Bash", tool_input={"command": each}) for each in commands]
    events += [agent.event("UserPromptSubmit", prompt=f"{each} " * 1_000_000) for each in ("still", "<ide_a>")]
    for event in events:
        store.run(BIN / "ctx-hook", "codex", stdin=event, prelude=CAPPED)
        assert agent.faults() == "", event[:200]
    store.run(BIN / "ctx-hook", "codex", stdin=" " * 65_000_000 + "{}", prelude=CAPPED)
    assert "over the limit" in json.loads(agent.faults())["message"]
