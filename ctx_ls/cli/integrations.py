"""Commands that touch other tools: git's hooks, agents' settings and Agent Trace."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from ctx_ls.cli.place import open_history, open_project, relative_path, require_store
from ctx_ls.cli.terminal import print_json, progress, say, warn
from ctx_ls.history import log_cleanup
from ctx_ls.history.git_hooks import GitHook
from ctx_ls.history.trace_export import export_trace
from ctx_ls.history.trailers import add_trailers
from ctx_ls.history.wording import agent_label
from ctx_ls.problems import CtxError
from ctx_ls.store.layout import CONTEXT


def install(args: Namespace) -> None:
    hook = GitHook(require_store(open_project()).git)
    program = shutil.which("ctx", path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]))
    if program is None:
        raise CtxError("The hook needs the `ctx` program, which is not on PATH; add its folder and try again.")
    state = "Added ctx-ls to" if hook.install(Path(program).absolute()) else "ctx-ls is already in"
    say(f"{state} {hook.path}.", wrap=False)
    say("Commits now name their intents in Context-Intent trailers. Capture and blame do not depend on this.")


def uninstall(args: Namespace) -> None:
    hook = GitHook(open_project().git)
    say(f"Removed ctx-ls from {hook.path}." if hook.uninstall() else f"ctx-ls is not in {hook.path}.", wrap=False)


def trailers(args: Namespace) -> None:
    message = Path(args.message).absolute()
    project = open_history()
    add_trailers(project.git, project.blame, project.intake, message)


def keep_logs(args: Namespace) -> None:
    cleanups = {agent: each for agent, each in log_cleanup.cleanups().items() if args.agent in (None, agent)}
    if not cleanups:
        say("No agent here is set to delete its logs.")
    for agent, cleanup in cleanups.items():
        log_cleanup.keep_logs(cleanup)
        say(f"{agent_label(agent)} now keeps its logs: set {'.'.join(cleanup.keys)} in {cleanup.file}.", wrap=False)


def warn_of_cleanups() -> None:
    for agent, cleanup in log_cleanup.cleanups().items():
        warn(
            f"{agent_label(agent)} deletes its logs after {cleanup.after}; what is not imported by then is lost. "
            f"`ctx keep-logs {agent}` changes that setting."
        )


def export(args: Namespace) -> None:
    project = open_history()
    targets = [relative_path(project, path) for path in args.paths] or ["."]
    paths = sorted(path for path in project.git.tracked(*targets) if not path.startswith(f"{CONTEXT}/"))
    with progress("Exporting") as report:
        trace = export_trace(project.git, project.blame, project.intake, paths, report)
    project.intake.audit("export", format="agent-trace", files=len(trace["files"]))
    print_json(trace)
