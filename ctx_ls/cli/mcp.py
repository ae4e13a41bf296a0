"""`ctx mcp`: starts the MCP server."""

import os
from argparse import Namespace

from ctx_ls.cli.arguments import argument, command
from ctx_ls.cli.locations import open_project
from ctx_ls.mcp_server.tools import serve


@command(
    argument("folder", nargs="?", default=".", help="a folder of the repository, if it is not the current one"),
    json=False,
)
def mcp(args: Namespace) -> None:
    os.chdir(os.path.expanduser(args.folder))
    serve(open_project())
