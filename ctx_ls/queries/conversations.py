"""Says how many conversations there are to import. Nothing of them is stored.

The VS Code extension runs this from the wheel before anything is installed, so it needs only the standard library.
"""

from pathlib import Path

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import count
from ctx_ls.git import Git
from ctx_ls.history.capture.backlog import conversations_by_agent, roots_of
from ctx_ls.queries.labels import agent_label
from ctx_ls.store.layout import Layout, find_root


def conversations_found(git: Git, where: str = "this repository") -> str:
    """Returns a sentence, or nothing if there are none."""
    if not (by_agent := conversations_by_agent(roots_of(git, []))):
        return ""
    agents = ", ".join(sorted(map(agent_label, by_agent)))
    return f"{count(sum(by_agent.values()), 'conversation')} found for {where} ({agents})."


def found_before_install(folder: str) -> str:
    """Says nothing where this person has already agreed to capture."""
    real, notice = Path(folder).resolve(), Notices(lambda _: None)
    layout = Layout(find_root(real) or real, notice)
    return "" if layout.consent_file.exists() else conversations_found(Git(layout.root, layout.git_dirs, notice))
