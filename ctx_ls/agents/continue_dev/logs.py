"""Reads Continue's sessions, each of which is one JSON document. Their messages have no times."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import MALFORMED, Json, optional_string, parse_time, string, text_in
from ctx_ls.agents.common.patches import diff_parts
from ctx_ls.agents.common.rewritten_logs import DocumentReader, load_document
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Wording
from ctx_ls.agents.continue_dev import config_folder
from ctx_ls.base.text import digest, file_path

_INDEX = "sessions.json"


class ContinueSession(DocumentReader):
    agent = "continue"

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [config_folder() / "sessions"]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.suffix == ".json" and path.name != _INDEX

    def concerns(self, searched: int) -> bool:
        # The extensions name the folder by a URI, in which a path's spaces are escaped.
        return self.is_inside(self._listed()[1]) or super().concerns(searched)

    def _listed(self) -> tuple[float, str | None]:
        """Returns the session's start and folder, as the index has them."""
        with suppress(OSError, *MALFORMED):
            for entry in load_document(self.path.with_name(_INDEX)):
                if entry["sessionId"] == self.path.stem:
                    began = entry["dateCreated"]
                    return parse_time(int(began) if str(began).isdecimal() else began), _folder(entry)
        return self.path.stat().st_mtime, None

    def translate(self, document: Any) -> Iterator[Event]:
        if not isinstance(history := document.get("history"), list):
            self.accepts("no history")
            return
        dialogue = Dialogue(Wording(), self.path.stem, _folder(document), state={"asked": Counter()})
        yield from self.each_undated(history, self._listed()[0], lambda _, item, time: _item(dialogue, item, time))


def _folder(session: Json) -> str | None:
    return file_path(optional_string(session.get("workspaceDirectory")) or "") or None


def _item(dialogue: Dialogue, item: Json, time: float) -> Iterator[Event]:
    role, text = item["message"]["role"], text_in(item["message"].get("content"))
    if role == "user":
        # The command line adds the files that were named with `@` to the message, and keeps what was typed here.
        text = optional_string(item.get("editorState")) or text
        dialogue.state["asked"][text] += 1
        yield from dialogue.user(f"{dialogue.session}#{digest(text)}#{dialogue.state['asked'][text]}", time, text)
    elif role == "assistant" and text != item.get("conversationSummary"):
        yield from dialogue.assistant(time, text)
    for state in item.get("toolCallStates") or filter(None, [item.get("toolCallState")]):
        call = ToolCall(
            string(state["toolCallId"]), string(state["toolCall"]["function"]["name"]), state.get("parsedArgs")
        )
        yield from dialogue.call(time, call)
        if state["status"] in ("done", "errored"):
            output = "\n".join(string(each["content"]) for each in state.get("output") or [])
            parts = diff_parts(output) if output.startswith("Successfully") and "\nDiff:\n" in output else None
            created = output.startswith("Successfully created")
            yield from dialogue.result(call.id, ToolResult(time, state["status"] == "done", output, parts, created))


READERS = (ContinueSession,)
