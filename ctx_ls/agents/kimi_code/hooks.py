"""Describes Kimi Code's hook events and replies."""

from collections.abc import Mapping

from ctx_ls.agents.common.hook_dialect import HookDialect, Json, object_in, text_in
from ctx_ls.agents.common.hook_events import HookEvent


class KimiDialect(HookDialect):
    unheard = ("start", "after")

    def parse(self, agent: str, payload: Json, environment: Mapping[str, str]) -> HookEvent:
        """A prompt is a list of parts, and an error is an object."""
        if isinstance(parts := payload.get("prompt"), list):
            payload = payload | {"prompt": "\n".join(text_in(object_in(each), "text") or "" for each in parts)}
        error = text_in(object_in(payload.get("error")), "message")
        return super().parse(agent, payload | {"error_message": error}, environment)

    def result_fields(self, response: object) -> Json:
        """The response is the tool's raw output, so JSON in it says nothing about the call."""
        return {}

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json | str:
        """Whatever a prompt's hook prints is shown to the model."""
        return super().reply(event, text, deny=True) if deny else text


DIALECT = KimiDialect()
