"""What the model behind each real client is sent, after `ctx install`."""

import pytest

from tests.agents.clients import AGENTS, COMMANDS, run_client
from tests.code import CHECK, EXPLOIT
from tests.hooks import Agent

CART, RETURN = "src/cart.py", "    return len(items)\n"
PROMPT = "The negative quantity bug is back, simplify the cart"


@pytest.mark.parametrize("agent", AGENTS)
def test_the_model_gets_a_revived_prompt_a_denial_a_finding_a_guard_note_and_an_answer(shop, install, agent):
    install("unshare", "ip", "node", COMMANDS[agent][0])
    if shop.run("unshare", "--map-root-user", "--net", "true", status=None).returncode:
        pytest.skip("this user cannot make a network namespace")
    shop.ctx("install", agent)
    steps = [
        ("read", CART),
        ("edit", CART, RETURN, f"    print(sku)\n{RETURN}"),
        ("edit", CART, RETURN, "    return len(itmes)\n"),
        ("edit", CART, CHECK, ""),
        ("mcp", "search_decisions", {"query": "money"}),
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
