"""The words for who made an intent and how sure we are of it, so that every front end says the same."""

from ctx_ls.agents.registry import agent_named
from ctx_ls.store.hunks import Evidence
from ctx_ls.store.rows import Intent

_SOURCES = {"git-ai": "from a git-ai note", "agent-trace": "from an Agent Trace record"}


def agent_label(name: str) -> str:
    return {"manual": "by hand", "clipboard": "the clipboard"}.get(name) or agent_named(name).label


def makers_of(intent: Intent) -> str:
    return intent.author if intent.agent == "manual" else f"{intent.author} with {agent_label(intent.agent)}"


def caveat(intent: Intent, evidence: Evidence | None) -> str | None:
    """Says how a line came to be tied to an intent, unless it was by the agent's own edit."""
    if intent.source:
        return _SOURCES.get(intent.source, f"from {intent.source}")
    if evidence == "inferred":
        return "inferred from a paste" if intent.agent == "clipboard" else "inferred"
    return "noted by hand" if evidence == "manual" else None
