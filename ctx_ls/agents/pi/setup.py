"""Describes pi's extension, which holds our hooks and adds our MCP server."""

from ctx_ls.agents.common.plugins import plugin
from ctx_ls.agents.common.setup import Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import Part
from ctx_ls.agents.pi import config_folder


def _parts(target: SetupTarget) -> list[Part]:
    file = target.file(".pi/extensions/ctx-ls.js", config_folder() / "extensions/ctx-ls.js")
    return [plugin(target, file, "ctx_ls.agents.pi")]


SETUP = Setup(_parts, to_approve="pi loads the extension only in a project that you trust; approve that when it asks.")
