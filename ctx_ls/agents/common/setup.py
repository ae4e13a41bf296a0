"""Where each agent keeps its project's hooks and MCP servers, and what its user must still approve."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

Json = dict[str, object]
_POWERSHELL = '& "{program}" {agent}'


def _nested(command: str, matcher: str, timeout: int = 15) -> Json:
    return ({"matcher": matcher} if matcher else {}) | {
        "hooks": [{"type": "command", "command": command, "timeout": timeout}]
    }


@dataclass(frozen=True)
class Setup:
    hooks_file: str
    events: Mapping[str, str]
    """Each with the tools that it is for; empty for all."""
    servers_file: str
    to_approve: str
    entry: Callable[[str, str], Json] = _nested
    """From the command and the matcher."""
    servers_key: str = "mcpServers"
    windows_command: str = '"{program}" {agent}'
    """For a path that needs quotes: Git Bash and cmd take it so, but PowerShell needs its `&`."""
    header: Json = field(default_factory=dict)
    """What the hooks file needs besides."""


CLIENTS = {
    "claude-code": Setup(
        ".claude/settings.json",
        {
            "SessionStart": "",
            "UserPromptSubmit": "",
            "PreToolUse": "Edit|MultiEdit|Write|NotebookEdit|Bash",
            "PostToolUse": "",
            "PostToolUseFailure": "",
            "Stop": "",
        },
        ".mcp.json",
        "Claude Code will ask you to trust this folder and the MCP server `ctx`. "
        "Start it in the repository's root: from a subfolder it does not run these hooks.",
    ),
    "codex": Setup(
        ".codex/hooks.json",
        dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"), ""),
        ".codex/config.toml",
        "Codex skips hooks until you approve them: trust this project when it asks, then review them with /hooks.",
    ),
    "gemini": Setup(
        ".gemini/settings.json",
        {
            "SessionStart": "",
            "BeforeAgent": "",
            "BeforeTool": "write_file|replace|run_shell_command",
            "AfterTool": "",
            "PreCompress": "manual",
            "AfterAgent": "",
        },
        ".gemini/settings.json",
        "Gemini CLI reads these settings only in a folder that you trust; approve that when it asks.",
        lambda command, matcher: _nested(command, matcher, 15_000),
        windows_command=_POWERSHELL,
    ),
    "cursor": Setup(
        ".cursor/hooks.json",
        dict.fromkeys(("sessionStart", "preToolUse", "postToolUse", "postToolUseFailure", "stop"), ""),
        ".cursor/mcp.json",
        "Trust the workspace, and approve the MCP server `ctx` in Cursor's settings. Its hooks cannot add to a prompt, "
        "so history comes only through MCP. This follows Cursor's documentation, and is untested.",
        lambda command, _: {"command": command},
        windows_command=_POWERSHELL,
        header={"version": 1},
    ),
    "copilot": Setup(
        ".github/hooks/ctx-ls.json",
        dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"), ""),
        ".vscode/mcp.json",
        "VS Code will ask you to trust the MCP server `ctx`; for Copilot's command line, add `ctx mcp` with /mcp add. "
        "This follows Copilot's documentation, and is untested.",
        lambda command, _: {
            "type": "command",
            "command": command,
            "powershell" if os.name == "nt" else "bash": command,
        },
        servers_key="servers",
        windows_command=_POWERSHELL,
        header={"version": 1},
    ),
}
