"""Builds the plugin of an agent whose hooks are JavaScript: `plugin_bridge.js`, and then the agent's own part."""

import json
from importlib.resources import files

from ctx_ls.agents.common.hook_commands import HOOK_PROGRAM
from ctx_ls.agents.common.setup import SetupTarget
from ctx_ls.agents.common.setup_parts import Feature, File, OwnFile


def plugin(target: SetupTarget, file: File, package: str, features: tuple[Feature, ...] = ("hooks", "mcp")) -> OwnFile:
    """The plugin also adds our servers, so that a teammate who lacks them sees no failed connection."""

    def body() -> str:
        programs = {"ctx": "ctx", "hook": HOOK_PROGRAM} | ({"server": "ctx-ls"} if "lsp" in features else {})
        listed = ", ".join(
            f"{key}: {json.dumps(target.program(name), ensure_ascii=False)}" for key, name in programs.items()
        )
        bridge = files("ctx_ls.agents.common").joinpath("plugin_bridge.js").read_text("utf-8")
        bridge = bridge.replace("/* programs */", listed)
        bridge = bridge.replace("/* arguments */", json.dumps([target.agent, target.scope])[1:-1])
        return f"{bridge}\n{files(package).joinpath('plugin.js').read_text('utf-8')}"

    return OwnFile(file, body, "//", features=features)
