"""Describes Cursor's settings for hooks and MCP servers."""

from pathlib import Path

from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.setup import Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import JsonHooks, Part, ServerEntry

_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "preCompact",
    "stop",
)


def _parts(target: SetupTarget) -> list[Part]:
    # Cursor's command line appends the event to the command. On Windows it puts its own `&` before the command.
    command = target.hook_for(
        anywhere=Shells.APPENDED_OR_POWERSHELL, posix=Shells.APPENDED, windows=Shells.POSIX_OR_POWERSHELL
    )
    # A user's server is not started in the project's folder.
    server = target.server | ({"args": ["mcp", "${workspaceFolder}"]} if target.scope == "user" else {})
    entries, home = {event: {"command": command} for event in _EVENTS}, Path.home()
    return [
        JsonHooks(target.file(".cursor/hooks.json", home / ".cursor/hooks.json"), entries, {"version": 1}),
        ServerEntry(target.file(".cursor/mcp.json", home / ".cursor/mcp.json"), ("mcpServers",), server),
    ]


SETUP = Setup(
    _parts,
    to_approve="Trust the workspace, and approve the MCP server `ctx` in Cursor's settings.",
    remark="This follows Cursor's documentation, and is untested.",
)
