"""Describes Claude Code's settings for hooks and MCP servers."""

from pathlib import Path

from ctx_ls.agents.claude_code import config_folder
from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.places import named_by
from ctx_ls.agents.common.setup import OffSwitch, Setup, SetupTarget, hook_group, lists_our_server
from ctx_ls.agents.common.setup_parts import JsonHooks, Part, ServerEntry

_MATCHERS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell",
    "PostToolUse": "",
    "PostToolUseFailure": "",
    "Stop": "",
}


def _parts(target: SetupTarget) -> list[Part]:
    # On Windows, Claude Code prefers Git Bash. Copilot runs these hooks too, with PowerShell.
    command = target.hook_for(anywhere=Shells.POSIX_OR_POWERSHELL)
    settings = target.file(
        ".claude/settings.json", config_folder() / "settings.json", local=".claude/settings.local.json"
    )
    # This is where `claude mcp add` keeps a person's own servers. A clone's worktrees share them.
    state = named_by("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    project = ("projects", target.clone.as_posix()) if target.scope == "local" else ()
    return [
        JsonHooks(settings, {event: hook_group(matcher, command=command) for event, matcher in _MATCHERS.items()}),
        ServerEntry(target.file(".mcp.json", state, local=state), (*project, "mcpServers"), target.server),
    ]


SETUP = Setup(
    _parts,
    to_approve="Claude Code will ask you to trust this folder, and any MCP server in .mcp.json. "
    "Start it in the repository's root: from a subfolder it does not run these hooks.",
    off_switches=(
        OffSwitch("disableAllHooks", "hooks", lambda value: value is True),
        OffSwitch("disabledMcpjsonServers", "MCP server", lists_our_server),
    ),
    settings_files=lambda root: [
        root / ".claude/settings.local.json",
        root / ".claude/settings.json",
        config_folder() / "settings.json",
    ],
)
