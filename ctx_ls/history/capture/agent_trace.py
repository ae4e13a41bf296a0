"""Imports Agent Trace 0.1.0 records. The format has no prompts, so our own exports put them in `metadata`."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ctx_ls.agents.common.log_events import Prompt
from ctx_ls.agents.common.log_reader import MALFORMED, Json, optional_string, string
from ctx_ls.agents.registry import our_name_for
from ctx_ls.base.clock import from_iso
from ctx_ls.base.errors import CtxError, Notices, cause
from ctx_ls.base.text import count, decode, digest, read_limited, read_text, same_lines, split_lines
from ctx_ls.git import Git
from ctx_ls.history.capture.recorder import Recorder, RepositoryFolders
from ctx_ls.store.layout import is_plain_relative
from ctx_ls.store.records import IntentRecord, Record

USUAL_FILE = ".agent-trace/traces.jsonl"
VENDOR = "dev.ctx-ls"
URN = "urn:ctx-ls:intent:"


@dataclass(eq=False)
class TraceReader:
    _git: Git
    _recorder: Recorder
    _folders: RepositoryFolders
    _notice: Notices
    _unknown_revisions: int = 0

    def records(self, file: Path) -> list[Record]:
        """Reads a file that holds one trace, a list of them, or one on each line."""
        try:
            with file.open("rb") as opened:
                text = decode(read_limited(opened, str(file)))
        except OSError as error:
            raise CtxError(f"Cannot read {file}: {cause(error)}.") from error
        try:
            whole = json.loads(text)
            traces = whole if isinstance(whole, list) else [whole]
        except (ValueError, RecursionError):
            traces = [line for line in split_lines(text) if line.strip()]
        found, damaged, self._unknown_revisions = [], 0, 0
        for trace in traces:
            try:
                found += list(self._read(json.loads(trace) if isinstance(trace, str) else trace))
            except MALFORMED:
                damaged += 1
        if damaged and damaged == len(traces):
            raise CtxError(f"{file} holds no Agent Trace record; each needs `id`, `timestamp` and `files`.")
        if damaged:
            self._notice(f"Skipped {count(damaged, 'damaged record')} in {file}; the rest was read.")
        if self._unknown_revisions:
            self._notice(
                f"Skipped {count(self._unknown_revisions, 'file')} in {file} whose revision is not in this clone."
            )
        return found

    def _read(self, trace: Json) -> Iterator[Record]:
        time, ours = from_iso(trace["timestamp"]), (trace.get("metadata") or {}).get(VENDOR, {}).get("intents", {})
        for file in trace["files"]:
            if (path := self._relative(string(file["path"]))) is None:
                continue
            text, is_new = self._text(trace, path)
            self._unknown_revisions += text is None
            if not text:
                continue
            length = len(split_lines(text))
            for conversation in file["conversations"]:
                url = optional_string(conversation.get("url")) or ""
                own = ours.get(url.removeprefix(URN))
                numbers: set[int] = set()
                for span in conversation["ranges"]:
                    contributor = {} if own else span.get("contributor") or conversation.get("contributor") or {}
                    if own or contributor.get("type") in ("ai", "mixed"):
                        listed = range(max(0, span["start_line"] - 1), min(span["end_line"], length))
                        numbers.update(filter(is_new, listed))
                if numbers:
                    yield from (records := self._intent(trace, url, own, time))
                    for _, run in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0]):
                        lines = [number for _, number in run]
                        wanted = range(lines[0], lines[-1] + 1)
                        yield self._recorder.stated_lines(records[0].id, time, path, text, wanted)

    def _relative(self, path: str) -> str | None:
        if os.path.isabs(path):
            return found[1] if (found := self._folders.locate(path, None)) else None
        path = path.replace("\\", "/").removeprefix("./")
        is_ours = is_plain_relative(path) and path.startswith(self._git.prefix) and path != ".shell-history"
        return path.removeprefix(self._git.prefix) if is_ours else None

    def _text(self, trace: Json, path: str) -> tuple[str | None, Callable[[int], bool]]:
        """Returns the text that the line numbers refer to, and a test for lines that the trace can have written."""
        git, revision = self._git, optional_string((trace.get("vcs") or {}).get("revision")) or ""
        if not revision.isalnum() or not git.commit_named(revision):
            return None, lambda number: False
        if trace.get("version") != "1.0":
            return git.show(path, revision) or "", lambda number: True
        # The reference implementation names the commit from before the edit, and counts lines after it.
        later = git.commit_ids("--reverse", f"{revision}..HEAD", paths=[path])
        try:
            text = git.show(path, later[0]) or "" if later else read_text(git.root / path, path)
        except CtxError:
            text = ""
        unchanged = same_lines(split_lines(git.show(path, revision) or ""), split_lines(text))
        return text, lambda number: number not in unchanged

    def _intent(self, trace: Json, url: str, own: Json | None, time: float) -> list[Record]:
        metadata = trace.get("metadata") or {}
        session = (
            optional_string(metadata.get("session_id") or metadata.get("conversation_id")) or url or string(trace["id"])
        )
        fields = own or {
            "prompt": optional_string(metadata.get("prompt")) or "",
            "agent": (trace.get("tool") or {}).get("name"),
        }
        id = string(own["id"]) if own else digest("agent-trace", trace["id"], url)
        time = from_iso(own["timestamp"]) if own else time
        # A local path must not be shared.
        session = string(fields.get("session") or (Path(session).stem if session.startswith("file:") else session))
        prompt = Prompt(id, time, session, string(fields["prompt"]), None, optional_string(fields.get("branch")))
        made = self._recorder.intent(id, our_name_for(optional_string(fields.get("agent")) or "unknown"), prompt)
        author = optional_string(fields.get("author")) or "unknown"
        extra = {"source": "agent-trace", "author": author, "plan": bool(fields.get("plan"))}
        if (request := optional_string(fields.get("request"))) and request != prompt.text:
            extra["request"] = self._recorder.storable(request)
        reason = self._recorder.reason(id, optional_string(fields.get("reason")) or "", time)
        return [IntentRecord.model_validate(made.model_dump() | extra), *filter(None, [reason])]
