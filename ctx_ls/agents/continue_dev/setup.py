"""Describes Continue's block for an MCP server. Its command line reads settings for hooks, but never runs them."""

import json

from ctx_ls.agents.common.setup import Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import SERVER_NAME, OwnFile, Part
from ctx_ls.agents.continue_dev import config_folder

_BLOCK = """\
name: ctx-ls
version: 1.0.0
schema: v1
mcpServers:
  - name: {name}
    command: {program}
    args: [mcp]
"""


def _parts(target: SetupTarget) -> list[Part]:
    file = target.file(".continue/mcpServers/ctx-ls.yaml", config_folder() / "mcpServers/ctx-ls.yaml")
    block = _BLOCK.format(name=SERVER_NAME, program=json.dumps(target.program("ctx"), ensure_ascii=False))
    return [OwnFile(file, lambda: block, "#", features=("mcp",))]


SETUP = Setup(_parts, remark="Continue's editor extensions find this file. Give its command line `--mcp FILE`.")
