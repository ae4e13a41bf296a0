"""Reads Mistral Vibe's sessions. `CURRENT` names the latest snapshot, and a journal holds what happened since."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.json_lines import records_in
from ctx_ls.agents.common.log_events import Event, Excerpt
from ctx_ls.agents.common.log_reader import MALFORMED, Json, mentions, optional_string, parse_time, string, text_in
from ctx_ls.agents.common.rewritten_logs import DocumentReader, load_document
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Wording
from ctx_ls.agents.mistral_vibe.folders import logs_folder, working_folder
from ctx_ls.agents.mistral_vibe.older_sessions import VibeMessages
from ctx_ls.base.text import file_stamp
from ctx_ls.store.files import read_json


class VibeSession(DocumentReader):
    agent = "mistral-vibe"
    formats = ("mistral.vibe.unified-session-store/v1",)

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [logs_folder() / "unified"]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.name == "CURRENT"

    @classmethod
    def log_changed_by(cls, path: Path) -> Path | None:
        return path.parents[1] / "CURRENT" if path.parent.name == "journal" else super().log_changed_by(path)

    @classmethod
    def stamp(cls, path: Path) -> tuple[int, int, int] | None:
        own, journal = file_stamp(path), file_stamp(max(path.parent.glob("journal/*.jsonl"), default=path))
        return (own[0], journal[1], max(own[2], journal[2])) if own and journal else own

    @cached_property
    def _cwd(self) -> str | None:
        return working_folder((self.parent() or self.path).parent)

    def concerns(self, searched: int) -> bool:
        if self.is_inside(self._cwd):
            return True
        for file in (*self.path.parent.glob("chunks/*.json"), *self.path.parent.glob("journal/*.jsonl")):
            with file.open("rb") as opened:
                if mentions(opened, self.roots, 0):
                    return True
        return False

    def parent(self) -> Path | None:
        folder = self.path.parent
        if not folder.name.startswith("child-"):
            return None
        state = read_json(max(folder.glob("generations/*/projection-state.json"), default=folder)) or {}
        with suppress(*MALFORMED):
            return folder.with_name(state["snapshot"]["session"]["parentSessionId"]) / "CURRENT"
        return self.path

    def load(self) -> list[Json]:
        """Returns the entries of the session's history."""
        folder, current = self.path.parent, load_document(self.path)
        if not self.accepts(current["store_format"]):
            return []
        generation = folder / "generations" / current["generation"]
        manifest = load_document(generation / "manifest.json")
        projection = manifest["projection_state"]
        entries = load_document(generation / projection["path"])["snapshot"]["history"]["entries"]
        for chunk in projection.get("chunks") or []:
            entries += load_document(folder / "chunks" / f"{chunk}.json")
        by_id = {entry["id"]: entry for entry in entries}
        for journal in sorted(folder.glob("journal/*.jsonl")):
            if journal.name >= Path(manifest["recovery_journal_segment"]["path"]).name:
                by_id |= {entry["id"]: entry for entry in _journalled(journal)}
        return list(by_id.values())

    def translate(self, document: Any) -> Iterator[Event]:
        dialogue = Dialogue(Wording(), self.path.parent.name, self._cwd, is_delegated=self.parent() is not None)
        # A fork begins with copies of the messages that were read in the original.
        own = (entry for entry in document if not str(entry["id"]).startswith("imported-"))
        return self.each(own, partial(_entry, dialogue))


def _journalled(journal: Path) -> Iterator[Json]:
    """Yields each entry that the journal adds or replaces. Removals are not applied, as the edits happened anyway."""
    with journal.open("rb") as lines:
        for payload in (
            record["payload"] for line in lines if b'"watermark"' in line for record in records_in(line)[0]
        ):
            yield from payload["snapshot"]["history"]["entries"] if "snapshot" in payload else []
            for step in payload.get("delta") or []:
                yield from [step["entry"]] if "entry" in step else step.get("entries") or []


def _entry(dialogue: Dialogue, entry: Json) -> Iterator[Event]:
    if entry["type"] not in ("message", "effect"):
        return
    time, is_new_turn = parse_time(entry["createdAt"]), entry.get("turnId") != dialogue.state.get("turn")
    dialogue.state["turn"] = entry.get("turnId")
    if entry.get("role") == "user" and entry.get("source") in ("turn_start", "turn_steer"):
        queued = entry["source"] == "turn_steer"
        yield from dialogue.user(string(entry["id"]), time, text_in(entry["content"]), queued=queued)
    elif is_new_turn:
        # A message that the client itself sent has no entry.
        yield from dialogue.user("", time, "", kind="notice")
    if entry.get("role") == "assistant":
        yield from dialogue.assistant(time, text_in(entry["content"]))
    elif entry["type"] == "effect" and (tool := entry["detail"].get("toolName")):
        call = ToolCall(string(entry["id"]), tool.removeprefix("file_system."), entry["detail"].get("input"))
        yield from dialogue.call(time, call)
        if entry["state"]["status"] == "completed":
            yield from _result(dialogue, call.id, entry["state"], parse_time(entry["updatedAt"]))


def _result(dialogue: Dialogue, id: str, state: Json, time: float) -> Iterator[Event]:
    output = state["output"] if isinstance(state.get("output"), dict) else {}
    facts = output["structured_content"] if isinstance(output.get("structured_content"), dict) else {}
    for shown in (output.get("_meta") or {}).values():
        if isinstance(shown, dict) and (before := optional_string(shown.get("previous_content"))):
            yield Excerpt(string(facts.get("file") or facts.get("path") or ""), dialogue.cwd, before)
    text = "".join(optional_string(facts.get(name)) or "" for name in ("content", "stdout", "stderr"))
    succeeded = output.get("type", "success") == "success" and not facts.get("returncode")
    yield from dialogue.result(id, ToolResult(time, succeeded, text, created=facts.get("file_existed") is False))


READERS = (VibeSession, VibeMessages)
