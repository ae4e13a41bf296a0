"""`ctx install`, `uninstall` and `keep-logs` change the settings of an agent or of git."""

import shutil
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ctx_ls.agents.common import log_retention
from ctx_ls.agents.common.hook_commands import HOOK_PROGRAM
from ctx_ls.agents.common.installer import Installer, installers
from ctx_ls.agents.common.setup import SCOPES, Scope, program
from ctx_ls.agents.common.setup_parts import File
from ctx_ls.agents.registry import agent_named, agents_deleting_logs, all_agents
from ctx_ls.base.errors import CtxError
from ctx_ls.cli.agents import features_in, in_words
from ctx_ls.cli.arguments import argument, command, flag, yes
from ctx_ls.cli.locations import open_project, require_store
from ctx_ls.cli.terminal import can_ask, confirm, say, warn
from ctx_ls.history.commits.trailer_hook import TrailerHook
from ctx_ls.project import Project

_CHOICES = [*(agent.name for agent in all_agents() if agent.setup), "git-hooks"]
_WHAT = argument("what", choices=_CHOICES, metavar="AGENT", help=", ".join(_CHOICES))
_SCOPE_REMARKS: dict[Scope, str] = {
    "project": "You can commit the files in this repository. The hooks do nothing where ctx-ls is missing.",
    "local": "This is for you alone, in this clone. Git ignores the files.",
    "user": "This is for you alone, in all your repositories.",
}
_WITH_MCP = "There, the agent may say that the MCP server did not start; --no-mcp leaves that out."
_WITHOUT_MCP = "Each person who wants the MCP server can add it with `ctx install {} --scope user`."


@command(
    _WHAT,
    argument(
        "--scope", choices=SCOPES, help="for you in this clone, for the team (the default), or for you everywhere"
    ),
    flag("--no-mcp", "leave out the MCP entry, of which an agent warns a teammate who lacks ctx-ls"),
    yes("share the MCP entry with the team, without asking"),
    examples=("claude-code", "gemini --no-mcp", "codex --scope local", "opencode --scope user", "git-hooks"),
    json=False,
)
def install(args: Namespace) -> None:
    project = open_project()
    if args.what == "git-hooks":
        hook = _trailer_hook(require_store(project), args)
        state = "Added ctx-ls to" if hook.install(Path(program("ctx"))) else "ctx-ls is already in"
        say(f"{state} {hook.path}.", wrap=False)
        say("Commits now name their intents in Context-Intent trailers. Capture and blame do not depend on this.")
        return
    installer = _installers(project, args.what)[args.scope or "project"]
    setup, is_users = installer.setup, installer.scope == "user"
    if project.layout.git_dirs is None and not is_users:
        require_store(project)
    if args.no_mcp and installer.scope != "project":
        raise CtxError("--no-mcp spares teammates a warning, so it goes only with --scope project.")
    keeps_own = not (args.no_mcp or args.yes) and _prefers_own_servers(installer)
    if keeps_own:
        installer = _install_with_own_servers(installer)
    elif args.no_mcp:
        _install_without_servers(installer)
    else:
        _report(installer, is_changed=bool(installer.install()))
    if moved := installer.take_over():
        say(f"Removed the earlier entries, which named this machine's paths, from {_listed(moved)}.")
    if to_approve := setup.to_approve_for_user if is_users else setup.to_approve:
        say(("Still to do: ", "yellow"), to_approve)
    if not project.layout.initialised and not is_users:
        say("Until you run `ctx init`, the hooks only recall earlier fixes from git's history.")
    say((f"{_SCOPE_REMARKS[installer.scope]} {setup.remark}", "dim"))
    if installer.scope == "project" and installer.server_files and not keeps_own:
        say((_WITHOUT_MCP.format(args.what) if args.no_mcp else _WITH_MCP, "dim"))
    if installer.scope == "project" and not shutil.which(HOOK_PROGRAM):
        folder = Path(program(HOOK_PROGRAM)).parent
        warn(f"Agents cannot find ctx-ls until {folder} is on your PATH. Add it, or use --scope user.")


def _prefers_own_servers(installer: Installer) -> bool:
    """Asks a person, unless the team has an entry already. A script gets the shared entry, as it always has."""
    if not (installer.scope == "project" and installer.server_files and can_ask()):
        return False
    if any(not each.names_this_machine for each in installer.servers()):
        return False
    if (own := installer.for_own_servers()).servers():
        return True
    say(
        f"The MCP server's entry will go into {_listed(own.server_files)}, for you alone. "
        f"In {_listed(installer.server_files)} it would serve the team, but warn each teammate who lacks ctx-ls."
    )
    return not confirm("Share it with the team instead?")


def _install_with_own_servers(installer: Installer) -> Installer:
    """Returns the installer of the hooks, or of the person's servers if the project can hold no hooks."""
    own = installer.for_own_servers()
    if not installer.has_only_servers:
        _install_without_servers(installer)
    _report(own, is_changed=bool(own.install(only=lambda part: part.is_server_entry)))
    return own if installer.has_only_servers else installer


def _install_without_servers(installer: Installer) -> None:
    if installer.has_only_servers:
        raise CtxError(f"In the project scope, {installer.agent.label} has only an MCP server; leave out --no-mcp.")
    changed = installer.install(only=lambda part: not part.is_server_entry)
    if listed := installer.uninstall(only=lambda found: found.part.is_server_entry):
        say(f"Removed the MCP server from {_listed(listed)}.")
    _report(installer, is_changed=bool(changed))


def _report(installer: Installer, *, is_changed: bool) -> None:
    found = installer.examine()
    if parts := [each.part for each in found if each.state in ("ours", "changed")]:
        what = f"{features_in(parts)} for {installer.agent.label}, in {_listed(part.file for part in parts)}."
        say(("Added " if is_changed else "Already set up: ", "green"), what)
    for each in found:
        if each.state == "foreign":
            warn(installer.name_taken_message(each.part))
        elif each.state == "changed":
            warn(f"{each.part.file} has an entry of ours that was changed there, so it was not updated.")
    for file in installer.shared_files:
        warn(f"Git tracks {file}, so nothing was added there. --scope project or --scope user would cover it.")


@command(
    _WHAT,
    argument("--scope", choices=SCOPES, help="only this scope; by default this repository's, or else the user's"),
    yes(),
    examples=("claude-code", "codex --scope user", "git-hooks"),
    json=False,
)
def uninstall(args: Namespace) -> None:
    project = open_project()
    if args.what == "git-hooks":
        hook = _trailer_hook(project, args)
        say(f"Removed ctx-ls from {hook.path}." if hook.uninstall() else f"ctx-ls is not in {hook.path}.", wrap=False)
        return
    by_scope = _installers(project, args.what)
    present = [each for scope, each in by_scope.items() if args.scope in (None, scope) and each.is_installed()]
    chosen = [each for each in present if each.scope != "user"] or present
    for installer in chosen:
        if changed := installer.uninstall():
            say(f"Removed ctx-ls from {_listed(changed)}.")
        for found in (each for each in installer.examine() if each.state == "changed"):
            for what in [f"The {event} hook" for event in found.changed_events] or ["Our entry"]:
                warn(f"{what} stays in {found.part.file}, because it was changed there; remove it yourself.")
    if not chosen:
        where = f"the {args.scope} scope of" if args.scope else "this repository's or your own settings for"
        say(f"ctx-ls is not in {where} {agent_named(args.what).label}.")
    elif chosen != present:
        say(f"It is still in your own settings; `ctx uninstall {args.what} --scope user` removes it there.")


def _installers(project: Project, agent: str) -> dict[Scope, Installer]:
    return {each.scope: each for each in installers(project.layout, project.git, [agent_named(agent)])}


def _trailer_hook(project: Project, args: Namespace) -> TrailerHook:
    if args.scope not in (None, "local"):
        raise CtxError("Git's hooks belong to one clone; leave out --scope.")
    return TrailerHook(project.git)


def _listed(files: Iterable[File]) -> str:
    return in_words([*dict.fromkeys(map(str, files))])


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
