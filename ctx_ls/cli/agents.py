"""`ctx agents` shows which agents are on this machine, their logs, and what is installed for them."""

import os
import shutil
from argparse import Namespace
from collections.abc import Iterable, Sequence

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.installer import Installer, installers
from ctx_ls.agents.common.setup import Scope
from ctx_ls.agents.common.setup_parts import Feature, Part
from ctx_ls.agents.registry import all_agents
from ctx_ls.base.errors import CtxError
from ctx_ls.cli.arguments import command
from ctx_ls.cli.locations import open_project
from ctx_ls.cli.terminal import print_json, say, warn
from ctx_ls.history.capture.backlog import conversations_by_agent, roots_of
from ctx_ls.project import Project

_FEATURES: dict[Feature, str] = {"hooks": "hooks", "mcp": "the MCP server", "lsp": "the language server"}


@command()
def agents(args: Namespace) -> None:
    project = open_project()
    consent = project.consent.given()
    logs = conversations_by_agent(list({project.root, *roots_of(project.git, consent.roots if consent else [])}))
    rows = []
    for agent in all_agents():
        scoped = installers(project.layout, project.git, [agent])
        offered = {feature for each in scoped for part in each.parts for feature in part.features}
        supports = [*(["logs"] if agent.readers else []), *(feature for feature in _FEATURES if feature in offered)]
        rows.append((agent, logs.get(agent.name, 0), _installed_scopes(scoped), supports))
    here = [agent for agent, found, _, _ in rows if found or _is_on_this_machine(agent)]
    if args.json:
        listed = [
            {"name": agent.name, "label": agent.label, "on_this_machine": agent in here, "logs": found}
            | {"installed": bool(scopes), "scopes": scopes, "supports": supports}
            for agent, found, scopes, supports in rows
        ]
        print_json({"agents": listed})
        return
    if shown := [row for row in rows if row[0] in here or row[2]]:
        say((f"{'Agent':14}{'Logs':>5}  {'Installed':22}Supports", "bold"), wrap=False)
    for agent, found, scopes, supports in shown:
        installed = (f"{', '.join(scopes) or 'no' if agent.setup else '-':22}", "green" if scopes else "dim")
        absent = "" if agent in here else " (not on this machine)"
        say(f"{agent.name:14}{found:5}  ", installed, ", ".join(supports), (absent, "dim"), wrap=False)
    if others := [row[0].name for row in rows if row not in shown]:
        say((f"Not found on this machine: {', '.join(others)}.", "dim"))
    _offer([agent for agent, *_ in shown if _lacks_set_up(project, agent)])


def offer_to_connect(project: Project) -> None:
    """Names the agents on this machine that are not fully connected yet."""
    _offer([agent for agent in all_agents() if _is_on_this_machine(agent) and _lacks_set_up(project, agent)])


def features_in(parts: Iterable[Part], hooks: str = "hooks") -> str:
    given = {feature for part in parts for feature in part.features}
    return in_words([hooks if each == "hooks" else words for each, words in _FEATURES.items() if each in given])


def in_words(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _lacks_set_up(project: Project, agent: Agent) -> bool:
    """A team may commit only the hooks, and leave the MCP server to each person."""
    if not (scoped := {each.scope: each for each in installers(project.layout, project.git, [agent])}):
        return False
    try:
        is_connected = Installer.servers if scoped["project"].server_files else Installer.is_installed
        return not any(map(is_connected, scoped.values()))
    except CtxError:
        return True  # `ctx install` says what is wrong with the file.


def _offer(unconnected: Sequence[Agent]) -> None:
    if unconnected:
        labels = in_words([agent.label for agent in unconnected])
        say(f"To connect {labels}, run the following. Add --scope local to keep the set-up to yourself.")
    for agent in unconnected:
        say((f"ctx install {agent.name}", "cyan"), indent=2)


def _is_on_this_machine(agent: Agent) -> bool:
    return any(map(os.path.exists, agent.homes())) or any(map(shutil.which, agent.programs))


def _installed_scopes(scoped: Iterable[Installer]) -> list[Scope]:
    scopes = []
    for installer in scoped:
        try:
            scopes += [installer.scope] if installer.is_installed() else []
        except CtxError as error:
            warn(str(error))
    return scopes
