"""`ctx install`, `uninstall` and `keep-logs` change the settings of an agent or of git."""

from argparse import Namespace
from pathlib import Path

from ctx_ls.agents.common import log_retention
from ctx_ls.agents.common.installer import installers, program
from ctx_ls.agents.registry import agent_named, agents_deleting_logs, all_agents
from ctx_ls.cli.arguments import argument, command, yes
from ctx_ls.cli.locations import open_project, require_store
from ctx_ls.cli.terminal import say, warn
from ctx_ls.history.commits.trailer_hook import TrailerHook

_WHAT = argument("what", choices=[*(agent.name for agent in all_agents() if agent.setup), "git-hooks"])


@command(_WHAT, yes(), examples=("claude-code", "git-hooks"), json=False)
def install(args: Namespace) -> None:
    project = open_project()
    if args.what == "git-hooks" or project.layout.git_dirs is None:
        require_store(project)
    if args.what == "git-hooks":
        hook = TrailerHook(project.git)
        state = "Added ctx-ls to" if hook.install(Path(program("ctx"))) else "ctx-ls is already in"
        say(f"{state} {hook.path}.", wrap=False)
        say("Commits now name their intents in Context-Intent trailers. Capture and blame do not depend on this.")
        return
    (installer,) = installers(project.layout, [agent_named(args.what)])
    lead = "Added " if installer.install() else "Already set up: "
    if installer.users_server() == "foreign":
        say((lead, "green"), f"hooks for {installer.agent.label}, in {installer.files[0]}.")
        warn(installer.name_taken_message)
    else:
        files = " and ".join(installer.files)
        say((lead, "green"), f"hooks and the MCP server for {installer.agent.label}, in {files}.")
    say(("Still to do: ", "yellow"), installer.setup.to_approve)
    if not project.layout.initialised:
        say("Until you run `ctx init`, the hooks only recall earlier fixes from git's history.")
    say(("The entries name this machine's paths, so leave them out of your commits.", "dim"))


@command(_WHAT, yes(), examples=("claude-code", "git-hooks"), json=False)
def uninstall(args: Namespace) -> None:
    project = open_project()
    if args.what == "git-hooks":
        hook = TrailerHook(project.git)
        say(f"Removed ctx-ls from {hook.path}." if hook.uninstall() else f"ctx-ls is not in {hook.path}.", wrap=False)
        return
    (installer,) = installers(project.layout, [agent_named(args.what)])
    if changed := installer.uninstall():
        say(f"Removed ctx-ls from {' and '.join(changed)}.")
    left = [(f"The {event} hook", installer.files[0]) for event in installer.commands()]
    if installer.has_server() and installer.users_server() != "foreign":
        left.append(("The MCP server `ctx`", installer.files[-1]))
    for what, file in left:
        warn(f"{what} stays in {file}, because it was changed there; remove it yourself.")
    if not changed and not left:
        say(f"ctx-ls is not in this repository's settings for {installer.agent.label}.")


@command(
    argument(
        "agent", nargs="?", choices=[each.name for each in all_agents() if each.log_retention], help="only this agent"
    ),
    examples=("", "claude-code"),
    json=False,
)
def keep_logs(args: Namespace) -> None:
    deleting = [(agent, retention) for agent, retention in agents_deleting_logs() if args.agent in (None, agent.name)]
    if not deleting:
        say("No agent here is set to delete its logs.")
    for agent, retention in deleting:
        log_retention.keep_logs(retention)
        say(f"{agent.label} now keeps its logs: set {'.'.join(retention.keys)} in {retention.file}.", wrap=False)


def warn_of_log_deletion() -> None:
    for agent, retention in agents_deleting_logs():
        warn(
            f"{agent.label} deletes its logs after {retention.age}; what is not imported by then is lost. "
            f"`ctx keep-logs {agent.name}` changes that setting."
        )
