"""How an intent's origin is put into words, the same in every door."""

from ctx_ls.store.hunks import Evidence
from ctx_ls.store.rows import Intent

_AGENTS = {
    "claude-code": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "cursor": "Cursor",
    "copilot": "Copilot",
    "clipboard": "the clipboard",
}
_SOURCES = {"git-ai": "from a git-ai note", "agent-trace": "from an Agent Trace record"}


def agent_label(agent: str) -> str:
    return _AGENTS.get(agent, agent)


def means_of(intent: Intent) -> str:
    return "by hand" if intent.agent == "manual" else agent_label(intent.agent)


def makers_of(intent: Intent) -> str:
    return intent.author if intent.agent == "manual" else f"{intent.author} with {agent_label(intent.agent)}"


def agent_named(name: str) -> str:
    """Our name for an agent that another tool named."""
    name = "-".join(name.lower().split())
    return {"claude": "claude-code", "github-copilot": "copilot", "gemini-cli": "gemini"}.get(name, name)


def caveat(intent: Intent, evidence: Evidence | None) -> str | None:
    """How the line came to be tied to the intent, unless by the agent's own edit."""
    if intent.source:
        return _SOURCES.get(intent.source, f"from {intent.source}")
    if evidence == "inferred":
        return "inferred from a paste" if intent.agent == "clipboard" else "inferred"
    return "noted by hand" if evidence == "manual" else None
