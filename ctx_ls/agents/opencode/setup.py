"""Describes opencode's plugin, which holds our hooks and adds our MCP and language servers."""

from ctx_ls.agents.common.places import xdg_config
from ctx_ls.agents.common.plugins import plugin
from ctx_ls.agents.common.setup import Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import Part


def setup_in(name: str) -> Setup:
    """`name` is the one that the client gives its folders and its settings file."""

    def parts(target: SetupTarget) -> list[Part]:
        file = target.file(f".{name}/plugins/ctx-ls.js", xdg_config() / name / "plugins/ctx-ls.js")
        return [plugin(target, file, "ctx_ls.agents.opencode", ("hooks", "mcp", "lsp"))]

    return Setup(parts, remark=f'The language server runs beside your own, if {name}.json turns them on: "lsp": true.')


SETUP = setup_in("opencode")
