"""Describes the events that our plugin passes on from opencode."""

from collections.abc import Mapping

from ctx_ls.agents.common.hook_dialect import HookDialect, Json
from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.opencode.wording import as_typed


class OpencodeDialect(HookDialect):
    def parse(self, agent: str, payload: Json, environment: Mapping[str, str]) -> HookEvent:
        """A shell edit finds its turn by the prompt's text, so that must read as it does in the log."""
        event = super().parse(agent, payload, environment)
        event.prompt = as_typed(event.prompt)
        return event


DIALECT = OpencodeDialect()
