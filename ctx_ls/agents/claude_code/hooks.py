"""Describes Claude Code's hook events and replies."""

from ctx_ls.agents.common.hook_dialect import HookDialect, Json
from ctx_ls.agents.common.hook_events import HookEvent


class ClaudeCodeDialect(HookDialect):
    takes_context_before_tool = True

    def read_exit_code(self, event: HookEvent, result: Json) -> None:
        """Only a failure states its code. Otherwise it is 0, unless the command runs on, was stopped or excused."""
        is_unfinished = any(map(result.get, ("backgroundTaskId", "interrupted", "returnCodeInterpretation")))
        if event.failed:
            super().read_exit_code(event, result)
        elif event.command and event.exit_code is None and not is_unfinished:
            event.exit_code = 0


DIALECT = ClaudeCodeDialect()
