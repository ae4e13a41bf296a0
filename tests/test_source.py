"""Rules for the source that neither ruff nor mypy can check."""

import ast
import re
from collections import Counter
from pathlib import Path

import ctx_ls
from ctx_ls.agents.registry import AGENT_NAMES, all_agents

ROOT = Path(ctx_ls.__file__).parent
SOURCES = {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text()) for path in ROOT.rglob("*.py")}


def strings_in(tree):
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, Python loses its place after such a repeat. An atomic group, `(?>(?:...)*)`, means the same."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert [name for name, tree in SOURCES.items() if any(map(possessive.search, strings_in(tree)))] == []


def test_only_an_agents_own_package_and_the_registry_spell_its_name():
    for agent in all_agents():
        # An example in `ctx install --help` names one, and capture's progress file has a key `cursor`.
        allowed = (
            f"agents/{agent.package.rpartition('.')[2]}/",
            "agents/registry",
            "cli/install",
            "history/capture/progress",
            "agents/cursor/hooks",  # Its reply has a key `continue`.
        )
        assert [
            name for name, tree in SOURCES.items() if agent.name in strings_in(tree) and not name.startswith(allowed)
        ] == []
        assert {reader.agent for reader in agent.readers} <= {agent.name}
    assert tuple(agent.name for agent in all_agents()) == AGENT_NAMES


def test_no_two_public_classes_share_a_name():
    classes = Counter(node.name for tree in SOURCES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, uses in classes.items() if uses > 1 and not name.startswith("_")] == []
