"""Describes Kimi Code's settings for hooks and MCP servers."""

from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.setup import Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import Part, ServerEntry, TomlList
from ctx_ls.agents.kimi_code import config_folder

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PreCompact", "Stop")


def _parts(target: SetupTarget) -> list[Part]:
    server = ServerEntry(
        target.file(".kimi-code/mcp.json", config_folder() / "mcp.json"), ("mcpServers",), target.server
    )
    if target.scope != "user":
        return [server]
    entries = [{"event": event, "command": target.hook_for(anywhere=Shells.POSIX_OR_CMD)} for event in _EVENTS]
    return [TomlList(config_folder() / "config.toml", "hooks", entries, target.agent), server]


SETUP = Setup(
    _parts,
    to_approve="Trust this folder when Kimi Code asks. It has hooks only for a user, so for those add --scope user.",
    remark="Kimi Code lets hooks add to a prompt and deny an edit, but not speak after an edit.",
)
