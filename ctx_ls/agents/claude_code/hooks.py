"""Describes Claude Code's hook settings and events."""

from ctx_ls.agents.claude_code.logs import config_folder
from ctx_ls.agents.common.hook_dialect import HookDialect, Json
from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.common.setup import OffSwitch, Setup, lists_our_server

SETUP = Setup(
    hooks_file=".claude/settings.json",
    events={
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": "Edit|MultiEdit|Write|NotebookEdit|Bash",
        "PostToolUse": "",
        "PostToolUseFailure": "",
        "Stop": "",
    },
    servers_file=".mcp.json",
    to_approve="Claude Code will ask you to trust this folder and the MCP server `ctx`. "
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


class ClaudeCodeDialect(HookDialect):
    takes_context_before_tool = True

    def read_exit_code(self, event: HookEvent, result: Json) -> None:
        """Only a failure states its code. Otherwise it is 0, unless the command runs on, was stopped or excused."""
        is_unfinished = any(map(result.get, ("backgroundTaskId", "interrupted", "returnCodeInterpretation")))
        if event.failed:
            super().read_exit_code(event, result)
        elif event.command and event.exit_code is None and not is_unfinished:
            event.exit_code = 0
