"""`ctx mcp` serves MCP. It imports little, because it may never need a project of its own."""

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from ctx_ls.base.errors import Notices
from ctx_ls.cli.arguments import argument, command
from ctx_ls.cli.terminal import warn
from ctx_ls.mcp_server.server import McpServer

if TYPE_CHECKING:
    from ctx_ls.project import Project


@command(
    argument("folder", nargs="?", default=".", help="a folder of the repository, if it is not the current one"),
    json=False,
)
def mcp(args: Namespace) -> None:
    os.chdir(os.path.expanduser(args.folder))
    McpServer(_open_project, Notices(warn)).run()


def _open_project() -> "Project":
    from ctx_ls.cli.locations import open_project

    return open_project()
