"""`ctx mcp`, through the official client; and hand-offs."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

from ctx_ls import ContextStore
from ctx_ls.briefing.budget import compact, tokens_in
from ctx_ls.store.journal import Journal
from ctx_ls.store.layout import Layout
from tests.code import EXPLOIT
from tests.editor import until
from tests.history.test_origins import MESSAGE, RETRY
from tests.history.test_privacy import made_up
from tests.hooks import Agent
from tests.sandbox import BIN, is_running

TOOLS = """get_project_context search_decisions get_intent_for_file check_constraints log_intent get_findings
get_editor_context get_relevant_context ask_history"""


@asynccontextmanager
async def connected(repo, folder=None, *arguments, env=None, mode="auto"):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        if result.is_error:
            return result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    server = StdioServerParameters(
        command=str(BIN / "ctx"), args=["mcp", *arguments], env=repo.env | (env or {}), cwd=folder or repo.root / "src"
    )
    async with Client(server, mode=mode) as client:
        yield client, call


def worker_program(repo):
    return (json.loads(repo.run("ctxd", "status", "--json", status=None).stdout)["worker"] or {}).get("program")


@pytest.mark.parametrize(("mode", "worker"), [("auto", "ctx"), ("legacy", "ctx"), ("auto", "ctx-ls")])
async def test_the_nine_tools(shop, start_editor, mode, worker):
    if worker == "ctx-ls":
        await start_editor(shop)
        await until(lambda: worker_program(shop))
    async with connected(shop, mode=mode) as (client, call):
        assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == TOOLS.split()
        assert all(
            tool.name in client.instructions and "max_tokens" in tool.input_schema["properties"] for tool in tools
        )
        assert {tool.annotations.open_world_hint for tool in tools} == {False}
        assert all("type" in each for tool in tools for each in tool.input_schema["properties"].values())
        with pytest.raises(MCPError, match="Unknown tool") as refusal:
            await call("get_nothing")
        assert refusal.value.code == -32602
        assert (await call("get_project_context"))["constraints"][0]["id"] == "NO-PRINT"
        assert (await call("search_decisions", query="why integers?"))["decisions"][0]["id"] == "ADR-001"
        (why,) = (await call("get_intent_for_file", path=str(shop.root / "src/cart.py")))["intents"]
        assert (why["lines"], why["request"], why["outcome"]) == ("2-3", EXPLOIT, "success")
        assert "outside" in await call("get_intent_for_file", path="../home/.gitconfig")
        assert "no line 99" in await call("get_intent_for_file", path="src/cart.py", line=99)
        assert (await call("get_intent_for_file", path="src/cart.py", end_line=2))["intents"][0]["lines"] == "2"
        assert (await call("check_constraints", path="src/cart.py"))["ok"]
        assert "Give the path" in await call("check_constraints", path="", content="print(1)\n")
        misspelt = await call("check_constraints", path="src/cart.py", code="print(1)", wait_for_previous=True)
        assert misspelt["warning"] == "Ignored code: the arguments are path, content, max_tokens."
        assert not (await call("check_constraints", path="src/new.py", content="print(1)\n"))["ok"]
        await call("log_intent", text="The count drives the badge", files=["src/cart.py:5"])
        assert shop.why("src/cart.py")[5] == "The count drives the badge"
        relevant = await call("get_relevant_context", query="negative quantities on an invoice")
        assert [relevant["files"], relevant["history"][0]["request"], relevant["decisions"][0]["id"]] == [
            ["src/cart.py", "ruff.toml"],
            EXPLOIT,
            "ADR-001",
        ]
        assert "qty < 1" in relevant["chunks"][0]["text"]
        brief = await call("get_relevant_context", query="negative quantities on an invoice", max_tokens=120)
        assert brief["files"] and len(brief["chunks"]) + brief["omitted"]["chunks"] == len(relevant["chunks"])
        assert worker_program(shop) == worker
        Agent(shop, "gemini").shell("exit 4")
        assert (await call("get_editor_context"))["recent_commands"][0]["exit_code"] == 4


@contextmanager
def by_hand(repo, **env):
    """Yields the process, and a function that sends it one line and returns the next that it prints."""

    def send(message):
        print(message if isinstance(message, str) else json.dumps(message), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BIN / "ctx", "mcp"], cwd=repo.root, env=repo.env | env, **pipes) as server:
        yield server, send


def calling(tool, id=1, **arguments):
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def holds_a_project(process):
    return "pydantic_core" in Path(f"/proc/{process.pid}/maps").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
async def test_it_passes_calls_to_the_worker_and_takes_over_when_that_ends(shop, start_editor):
    editor = await start_editor(shop)
    await until(lambda: worker_program(shop))
    editor.open("src/cart.py")
    editor.change("src/cart.py", "oops\n" + shop.read("src/cart.py"))
    with by_hand(shop) as (server, send), by_hand(shop, MAX_CONTEXT_TOKENS="500") as (other, ask_other):
        await until(lambda: send(calling("get_findings"))["result"]["structuredContent"]["unsaved_files"])
        assert send(calling("get_editor_context")) == ask_other(calling("get_editor_context"))
        assert (holds_a_project(server), holds_a_project(other)) == (False, True)
        other.stdin.close()
        assert other.wait(10) == 0
        editor.process.kill()
        await until(lambda: worker_program(shop) == "ctx")
        assert EXPLOIT in str(send(calling("get_intent_for_file", path="src/cart.py")))


def test_a_bad_message_gets_an_error_and_the_next_is_answered(shop):
    ping = {"jsonrpc": "2.0", "id": "p", "method": "ping"}
    with by_hand(shop) as (_, send):
        for message, id, code in (
            ("{oops", None, -32700),
            ("[" * 100_000, None, -32700),
            ([ping], None, -32600),
            (" " * 64_000_001, None, -32600),
            (ping | {"params": [1]}, "p", -32600),
            (ping | {"method": "tools/paint"}, "p", -32601),
            (ping | {"method": "tools/call", "params": {"name": "get_findings", "arguments": [1]}}, "p", -32602),
            (ping | {"params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}}, "p", -32022),
        ):
            reply = send(message)
            assert (reply["id"], reply["error"]["code"]) == (id, code)
        unanswered = json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"})
        assert send(f"{unanswered}\r\n\n{json.dumps(ping)}") == {"jsonrpc": "2.0", "id": "p", "result": {}}
        assert send(ping | {"method": "resources/list"})["result"] == {"resources": []}
        wrong = send(calling("get_intent_for_file", line="many"))["result"]
        assert wrong["isError"]
        assert "path: Field required; line: Input should be a valid integer" in wrong["content"][0]["text"]
        noted = send(calling("log_intent", text="Badge → count", files='["src/cart.py:5"]'))["result"]
        assert noted["structuredContent"]["files"] == ["src/cart.py"]


def test_a_slow_call_holds_up_no_other_and_a_cancelled_one_gets_no_reply(shop):
    shop.ctx("log")
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    with by_hand(shop) as (server, send):
        with Journal(Layout(shop.root, print)).lock():
            calls = [calling("log_intent", id, text=f"Note {id}") for id in (1, 2)]
            ping = {"jsonrpc": "2.0", "id": 3, "method": "ping"}
            assert send("\n".join(map(json.dumps, [*calls, cancel, ping])))["id"] == 3
        server.stdin.close()
        assert [json.loads(line)["id"] for line in server.stdout] == [2]


async def test_findings_are_fresh_and_within_their_budget(shop):
    async with connected(shop) as (_, call):
        for name in ("first", "second"):
            shop.write("a.py", f"x = {name}\n")
            assert name in (await call("get_findings"))["findings"][0]["message"]
        shop.write("a.py", "".join(f"x = 名字{number}\n" for number in range(300)))
        for budget in (60, 300, 2000):
            answer = await call("get_findings", path="a.py", max_tokens=budget)
            assert tokens_in(compact(answer)) <= budget
            assert len(answer["findings"]) + answer["omitted"]["findings"] == 300
        assert "does not exist" in await call("get_findings", path="typo.py")
        assert "too long" in await call("get_findings", path="x" * 5000)
        assert "needs the `id`" in await call("get_findings", fix=True)
        # Some models fill in every argument.
        assert (await call("get_findings", path="", category="", id="", tier=None))["findings"]
        id = answer["findings"][0]["id"]
        assert (await call("get_findings", fidelity="minimal", tier="background"))["total"] == 0
        assert (await call("get_findings", id=id))["finding"]["workflow_hints"]
        assert (await call("get_findings", fidelity="minimal"))["by_category"]["undefined_name"] == 300


async def test_it_does_not_wait_for_a_cold_index(shop):
    shop.ctx("log")
    with closing(sqlite3.connect(shop.root / ".context/.ctxd/index-1.db")) as busy:
        busy.execute("BEGIN IMMEDIATE")
        shop.write(".context/intents/long.jsonl", (b" " * 1_000_000 + b"\n") * 13)
        async with connected(shop) as (_, call):
            answer = await call("get_intent_for_file", path="src/cart.py")
            assert answer["intents"]
            assert "still being indexed" in answer["warning"]
            busy.rollback()

            async def is_whole():
                return "warning" not in await call("get_intent_for_file", path="src/cart.py")

            await until(is_whole)


async def test_outside_a_repository_it_says_so(repo):
    async with connected(repo, repo.home) as (_, call):
        assert f"{repo.home}, which is no repository" in (await call("get_findings"))["warning"]
    repo.write("a.py", "oops\n")
    async with connected(repo, repo.home, str(repo.root)) as (_, call):
        assert (await call("get_findings", path="a.py"))["findings"][0]["file"] == "a.py"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_an_old_clients_signal_ends_it_and_its_checkers(repo, number):
    note = repo.home / "checker"
    tool = {"name": "slow", "command": ["sh", "-c", f"echo $$ > {note}; exec sleep 60"], "files": ["*.py"]}
    repo.init()
    repo.write(".context/project.yaml", json.dumps({"findings": {"tools": [tool]}}))
    repo.ctx("trust")
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    with by_hand(repo) as (server, send):
        greeted = send({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
        assert greeted["result"]["protocolVersion"] == "2024-11-05"
        repo.write("a.py", "a = 1\n")
        checker = int(await until(lambda: note.exists() and note.read_text(), 30))
        server.send_signal(number)
        assert (server.wait(10), server.stdout.read()) == (0, "")
    await until(lambda: not is_running(checker))


def test_working_memory_is_bounded(shop, open_project):
    from ctx_ls.briefing.memory import Activity

    memory = open_project(shop).memory
    for number in range(120):
        memory.record("one", [Activity(kind, str(number)) for kind in ("tool", "file", "command")])
    assert [memory.recent(kind, "one")[-1].name for kind in ("tool", "file", "command")] == ["70", "20", "70"]
    assert memory._db.rows("SELECT count(*) FROM activity") == [(200,)]


def test_a_review_gives_each_role_what_it_needs_and_no_more(shop):
    shop.write("old.py", "".join(f"a{number} = id == None\n" for number in range(60)))
    shop.write("ruff.toml", 'lint.select = ["F", "E711", "I"]\n')
    shop.commit()
    shop.write("new.py", "import sys, os\nx = oops\n")
    found = shop.json("check", status=1)["findings"]
    ids = {name: {each["id"] for each in found if each["severity"] == name} for name in ("error", "warning", "style")}
    packets = shop.json("handoff", "--review", "--depth", "deep")
    assert {each["id"] for each in packets["analyser"]["findings"]} == {each["id"] for each in found}
    assert packets["strategist"]["by_severity"] == {"critical": 2, "high": 0, "medium": 62, "low": 1}
    assert {each["id"] for each in packets["reviewer"]["findings"]} == {
        each["id"] for each in found if each["is_new"]
    } | ids["error"]
    batches = [
        ({id for group in each["ids"].values() for id in group}, len(each["checks"]))
        for each in packets["verifier"]["batches"]
    ]
    assert batches == [(ids["error"], 4), (ids["warning"], 1)]
    assert {*packets["synthesiser"]["ids"]} == ids["error"]
    assert len(compact(packets)) < 0.25 * 5 * len(compact(packets["analyser"]))
    stats = shop.json("stats")["handoffs"]
    assert stats["context_bytes"] == sum(len(compact(each).encode()) for each in packets.values())
    assert (stats["agent_calls"], stats["grounding_efficiency"]) == (5, round(65 / 70, 3))
    assert len(ContextStore(shop.root).handoff("filtered")["batches"][0]["checks"]) == 2
    shop.ctx("handoff", "--fidelity", "FULL")
    assert shop.json("stats")["handoffs"]["redundancy_ratio"] > stats["redundancy_ratio"] + 0.5


def test_a_fix_packet_holds_one_finding_with_its_code_rules_and_history(shop):
    token = "ghp_" + made_up(36)
    shop.write(
        "src/cart.py",
        shop.read("src/cart.py").replace("len(items)", f"len(itmes)  # {token}") + "\n" * 20 + "far = 1\n",
    )
    id = next(each["id"] for each in shop.json("check", status=1)["findings"] if each["code"] == "F821")
    packet = shop.json("handoff", "--fix", id)
    assert [packet["finding"]["line"], packet["constraints"][0]["id"], packet["history"][0]["request"]] == [
        5,
        "NO-PRINT",
        EXPLOIT,
    ]
    assert [text in compact(packet) for text in ("len(itmes)", "far = 1", token)] == [True, False, False]
    assert "No finding" in shop.ctx("handoff", "--fix", "nothing", status=2).stderr


def test_a_slip_in_a_hand_offs_arguments_does_not_pass_for_a_clean_bill(shop):
    shop.write("new.py", "x = oops\n")
    assert "nope.py does not exist" in shop.ctx("handoff", "nope.py", status=2).stderr
    store = ContextStore(shop.root)
    assert len(store.handoff("selective", paths="./new.py", categories="Undefined_Name")["findings"]) == 1
    assert "undefined_name" in store.handoff("selective", categories=["misspelt"])["categories_with_findings"]


async def test_an_agent_gets_the_summary_of_a_line_that_only_git_explains(repo):
    repo.write("src/sync.py", RETRY)
    repo.commit(MESSAGE)
    async with connected(repo) as (_, call):
        (why,) = (await call("get_intent_for_file", path="src/sync.py", line=3))["why"]
    assert why["summary"] == repo.json("why", "src/sync.py:3")["files"][0]["ranges"][0]["summary"]
    assert "It drops one in ten." in str(why)
