"""Describes Cline's plugin, which holds our hooks, and its settings for MCP servers."""

from ctx_ls.agents.cline import config_folder, data_folder
from ctx_ls.agents.common.places import named_by
from ctx_ls.agents.common.plugins import plugin
from ctx_ls.agents.common.setup import Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import Part, ServerEntry


def _parts(target: SetupTarget) -> list[Part]:
    file = target.file(".cline/plugins/ctx-ls.js", config_folder() / "plugins/ctx-ls.js")
    hooks = plugin(target, file, "ctx_ls.agents.cline", ("hooks",))
    servers = named_by("CLINE_MCP_SETTINGS_PATH", data_folder() / "settings/cline_mcp_settings.json")
    return [hooks, ServerEntry(servers, ("mcpServers",), target.server)] if target.scope == "user" else [hooks]


SETUP = Setup(
    _parts,
    to_approve="Cline has MCP servers only for a user, so for ours add --scope user.",
    remark="Cline's command line loads plugins, but its editor extensions do not.",
)
