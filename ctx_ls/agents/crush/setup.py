"""Describes Crush's settings for hooks, MCP servers and language servers. It runs every server that claims a file."""

from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.places import named_by, xdg_config
from ctx_ls.agents.common.setup import OffSwitch, Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import SERVER_NAME, JsonHooks, Part, ServerEntry


def _parts(target: SetupTarget) -> list[Part]:
    users = named_by("CRUSH_GLOBAL_CONFIG", xdg_config() / "crush") / "crush.json"
    file = target.file("crush.json", users, local=".crush.json")
    # Crush has a POSIX shell of its own on every system.
    entry = {"matcher": "^(edit|multiedit|write|bash)$", "command": target.hook(Shells.POSIX)}
    language_server = {"command": target.program("ctx-ls"), "init_options": {"agent": True}}
    return [
        JsonHooks(file, {"PreToolUse": entry}),
        ServerEntry(file, ("mcp",), {"type": "stdio", **target.server}),
        ServerEntry(file, ("lsp",), language_server, features=("lsp",)),
    ]


SETUP = Setup(
    _parts,
    remark="Crush's one hook can only deny an edit. Findings reach it through the language server.",
    off_switches=(OffSwitch(f"mcp.{SERVER_NAME}.disabled", "MCP server", lambda value: value is True),),
    settings_files=lambda root: [root / ".crush.json", root / "crush.json"],
)
