"""Reads the transcripts that Windsurf writes for a `post_cascade_response_with_transcript` hook.

Its own history is encrypted. A transcript names neither a time nor a folder, and is rewritten after every reply.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Change, Event, Reply
from ctx_ls.agents.common.log_reader import Json, string
from ctx_ls.agents.common.rewritten_logs import DocumentReader, load_lines
from ctx_ls.agents.common.wording import Wording
from ctx_ls.agents.windsurf import transcripts_folder
from ctx_ls.base.text import digest, file_path


class WindsurfTranscript(DocumentReader):
    agent = "windsurf"

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [transcripts_folder()]

    def load(self) -> list[Json]:
        return load_lines(self.path)

    def translate(self, document: Any) -> Iterator[Event]:
        status = self.path.stat()
        began = getattr(status, "st_birthtime", status.st_mtime)
        return self.each_undated(document, began, partial(_step, Dialogue(Wording(), self.path.stem, None)))


def _step(dialogue: Dialogue, number: int, step: Json, time: float) -> Iterator[Event]:
    data, key = step.get(step["type"]) or {}, f"{dialogue.session}#{number}"
    if step["type"] == "user_input":
        text = string(data.get("user_response", ""))
        yield from dialogue.user(f"{key}#{digest(text)}", time, text)
    elif step["type"] == "planner_response":
        yield from dialogue.assistant(time, string(data.get("response", "")))
    elif step["type"] == "code_action" and step.get("status") == "done" and "new_content" in data:
        yield Reply(time, "")
        if "REJECT" not in data.get("acknowledgement_type", ""):
            part = string(data.get("original_content", "")), string(data["new_content"])
            yield Change(key, time, file_path(data["path"]), None, [part], blind="original_content" not in data)


READERS = (WindsurfTranscript,)
