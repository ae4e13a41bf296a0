"""`ctx export` prints an Agent Trace record, and `ctx trailers` names intents in a commit message."""

from argparse import Namespace
from pathlib import Path

from ctx_ls.cli.arguments import argument, command, paths
from ctx_ls.cli.locations import open_history, relative_paths
from ctx_ls.cli.terminal import print_json, progress
from ctx_ls.history.commits.trailers import add_trailers
from ctx_ls.history.sharing.trace_export import export_trace
from ctx_ls.store.layout import CONTEXT


@command(paths("only these files or folders"), examples=("> trace.json", "src"))
def export(args: Namespace) -> None:
    project = open_history()
    targets = relative_paths(project, args.paths)
    files = sorted(path for path in project.git.tracked(*targets) if not path.startswith(f"{CONTEXT}/"))
    with progress("Exporting") as report:
        trace = export_trace(project.git, project.blame, project.publisher, files, report)
    project.consent.audit("export", format="agent-trace", files=len(trace["files"]))
    print_json(trace)


@command(
    argument("message", metavar="FILE", help="the file that git passes to a commit-msg hook"),
    examples=(".git/COMMIT_EDITMSG",),
    json=False,
)
def trailers(args: Namespace) -> None:
    message = Path(args.message).absolute()
    project = open_history()
    add_trailers(project.git, project.blame, project.publisher, message)
