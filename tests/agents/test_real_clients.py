"""What the model behind each real client is sent, after `ctx install`."""

import json
import os
import re

import pytest

from tests.agents.clients import COMMANDS, prepare_clients, run_client
from tests.code import CHECK, EXPLOIT
from tests.hooks import Agent
from tests.sandbox import BIN
from tests.terminal import in_terminal

CART, RETURN = "src/cart.py", "    return len(items)\n"
PROMPT = "The negative quantity bug is back, simplify the cart"
RUN_COMMANDS = ("copilot", "opencode", "qwen-code", "pi")


@pytest.fixture
def client(shop, install):
    def prepare(agent):
        install("unshare", "ip", "node", *COMMANDS[agent][: 2 if agent == "pi" else 1])
        if shop.run("unshare", "--map-root-user", "--net", "true", status=None).returncode:
            pytest.skip("this user cannot make a network namespace")
        prepare_clients(shop)
        shop.ctx("install", agent)
        if agent == "copilot":
            shop.ctx("install", "claude-code")  # Copilot runs these hooks too.

    return prepare


@pytest.mark.parametrize("agent", COMMANDS)
def test_the_model_gets_a_revived_prompt_a_denial_a_finding_a_guard_note_and_an_answer(shop, client, agent):
    client(agent)
    if agent == "opencode":
        # The user's own language server only shows that it was started.
        own = {"command": ["touch", str(shop.home / "started")], "extensions": [".py"]}
        shop.write("opencode.json", json.dumps({"lsp": {"own": own, "pyright": {"disabled": True}}}))
    command = "awk 'BEGIN { print \"LIMIT = compute_limit(50)\" }' >> src/cart.py; exit 3"
    steps = [
        ("read", CART),
        ("edit", CART, RETURN, f"    print(sku)\n{RETURN}"),
        ("edit", CART, RETURN, "    return len(itmes)\n"),
        ("edit", CART, CHECK, ""),
        ("mcp", "search_decisions", {"query": "money"}),
        *[("run", command)] * (agent in RUN_COMMANDS),
    ]
    requests = run_client(shop, agent, PROMPT, steps)
    first_seen = {
        text: next((number for number, request in enumerate(requests) if text in request), None)
        for text in (
            "NO-PRINT (enforced",
            "context-revival",
            "log.info(sku)",
            "Undefined name `itmes`",
            "to fix a bug",
            "Use integers.",
        )
    }
    assert list(first_seen.values()) == [0, 0, 2, 3, 4, 5], first_seen
    assert "print(sku)" not in shop.read(CART)
    assert Agent(shop).faults() == ""
    # What the hooks added is not taken for something that the person typed.
    assert shop.prompts() == [EXPLOIT, PROMPT]
    if agent in RUN_COMMANDS:
        assert "Undefined name `compute_limit`" in requests[-1]
        assert list(shop.why(CART).values())[-1] == PROMPT
        assert [(each["command"], each["exit_code"]) for each in Agent(shop).commands_run()] == [(command, 3)]
    if agent == "opencode":
        assert ("ERROR [5:16] Undefined name" in requests[-1], (shop.home / "started").exists()) == (True, True)


def test_copilot_edits_freely_for_a_teammate_who_lacks_ctx_ls(shop, client):
    client("copilot")
    path = os.pathsep.join(each for each in shop.env["PATH"].split(os.pathsep) if each != str(BIN))
    run_client(shop, "copilot", PROMPT, [("edit", CART, RETURN, f"    print(sku)\n{RETURN}")], {"PATH": path})
    assert "print(sku)" in shop.read(CART)


@pytest.mark.parametrize("agent", ["gemini", "qwen-code"])
def test_without_the_mcp_entry_a_teammate_who_lacks_ctx_ls_sees_nothing(shop, client, agent):
    def complaints():
        run_client(shop, agent, PROMPT, [("read", CART)], {"PATH": path})
        return re.findall(r"(?i).*\b(?:mcp|ctx|hooks?)\b.*", shop.read(shop.home / "client.txt"))

    client(agent)
    path = os.pathsep.join(each for each in shop.env["PATH"].split(os.pathsep) if each != str(BIN))
    assert complaints()
    shop.ctx("install", agent, "--no-mcp")
    assert complaints() == []


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini", "qwen-code"])
def test_a_persons_own_mcp_entry_works_beside_the_teams_hooks(shop, client, agent):
    client(agent)
    shop.ctx("uninstall", agent)
    assert "instead?" in in_terminal(shop, "install", agent, typed="\n")
    requests = run_client(shop, agent, PROMPT, [("mcp", "search_decisions", {"query": "money"})])
    assert "context-revival" in requests[0] and "Use integers." in requests[-1]
