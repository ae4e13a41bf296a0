"""What release 0.1.0 stored must stay readable, and what it offered must stay offered. Additions are free."""

import inspect
import json
import shutil
from pathlib import Path

import pytest

import ctx_ls
from tests.agents.test_mcp import connected
from tests.code import BY_HAND, CART, CHECK, EXPLOIT, LEVY, SHIP, SHIPPING, TAX

RELEASE = Path(__file__).with_name("release-0.1.0")
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
CODE = {
    "src/cart.py": CART.replace("    items.append", f"{CHECK}    items.append"),
    "src/ship.py": SHIPPING,
    "src/tax.py": TAX,
    "src/refund.py": BY_HAND,
}


@pytest.fixture
def released(repo):
    shutil.copytree(RELEASE / "context", repo.root / ".context")
    shutil.copytree(RELEASE / "private", repo.root / ".git/ctx")
    for path, code in CODE.items():
        repo.write(path, code)
    repo.commit(at=1_800_000_000)  # after its records, whatever this machine's clock says
    return repo


def test_its_store_opens_whole(released):
    done = released.ctx("log", "--json")
    assert done.stderr == ""
    assert {
        (each["prompt"], each["request"], each["reason"], *each["files"]) for each in json.loads(done.stdout)["intents"]
    } == {
        (SHIP, SHIP, None, "src/ship.py"),  # in a cold archive
        (LEVY, LEVY, "Shall I use a table of rates?"),
        ("yes, do it", LEVY, None, "src/tax.py"),
        (EXPLOIT, EXPLOIT, "Quantities below 1 now raise.", "src/cart.py"),
        ("Refunds reverse the ledger", "Refunds reverse the ledger", None, "src/refund.py"),
        ("What is a monad?", "What is a monad?", None),  # in the journal alone
    }
    assert [released.why(path, "request")[2] for path in CODE] == [EXPLOIT, SHIP, LEVY, "Refunds reverse the ledger"]
    assert released.json("search", "regretted")["intents"] == []  # a tombstone hides it
    assert [each["id"] for each in released.json("decisions")["decisions"]] == ["ADR-001"]
    assert ("NO-PRINT",) in released.found("check", fields=("code",))
    assert released.ctx("lock").stderr == ""


def keys_in(value, prefix=""):
    if isinstance(value, list):
        return {key for each in value for key in keys_in(each, f"{prefix}[]")}
    if not isinstance(value, dict):
        return set()
    # Some objects are keyed by id.
    named = {
        f"{prefix}.{'ID' if len(key) == 16 and {*key} <= {*'0123456789abcdef'} else key}": each
        for key, each in value.items()
    }
    return {*named, *(key for name, each in named.items() for key in keys_in(each, name))}


def test_the_keys_of_the_commands_json(released):
    for command, keys in INTERFACE["commands"].items():
        missing = {*keys.split()} - keys_in(released.json(*command.split(), status=None))
        assert (command, missing) == (command, set())


async def test_the_mcp_tools(released):
    async with connected(released) as (client, _):
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
    for name, arguments in INTERFACE["tools"].items():
        assert {*arguments["required"], *arguments["optional"]} <= schemas[name]["properties"].keys(), name
        assert {*schemas[name].get("required", [])} <= {*arguments["required"]}, name


def signature_of(name):
    """Each parameter's name, after `*` if it must be named, and before `?` if it may be left out."""
    found = ctx_ls
    for part in name.split("."):
        found = getattr(found, part)
    return [
        f"{'*' * (each.kind is each.KEYWORD_ONLY)}{each.name}{'?' * (each.default is not each.empty)}"
        for each in inspect.signature(found).parameters.values()
    ]


def test_the_python_interface():
    for name, text in INTERFACE["python"].items():
        then, now = text.split(), signature_of(name)
        positional = [each for each in then if not each.startswith("*")]
        assert (name, now[: len(positional)], {*then} - {*now}) == (name, positional, set())
        assert all(each.endswith("?") for each in now if each not in then), name
    assert issubclass(ctx_ls.CtxError, Exception)
