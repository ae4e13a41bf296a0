"""Describes Codex's hook events and replies."""

from ctx_ls.agents.common.hook_dialect import HookDialect, Json


class CodexDialect(HookDialect):
    takes_context_before_tool = True

    def result_fields(self, response: object) -> Json:
        """The response is the command's raw output, so JSON in it says nothing about the call."""
        return {}


DIALECT = CodexDialect()
