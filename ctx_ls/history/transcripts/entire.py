"""Lists the conversations in Entire's checkpoints, and reads each with its agent's own reader.

A checkpoint has a folder for each session, with `metadata.json` and a copy of the agent's log so far. Checkpoints lie
on one branch, or each under a ref of its own.
"""

import hashlib
import json
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.json_lines import JsonLinesReader
from ctx_ls.agents.common.log_events import Event, Prompt
from ctx_ls.agents.common.log_reader import MALFORMED, ReadPosition, optional_string, string
from ctx_ls.agents.registry import agent_named, our_name_for
from ctx_ls.base.errors import Notices
from ctx_ls.base.text import count, decode, digest
from ctx_ls.git import Git
from ctx_ls.git.output import CommittedBlob
from ctx_ls.history.transcripts.transcript import Transcript, TranscriptLog
from ctx_ls.store.transcripts import ENTIRE_BRANCH, ENTIRE_REFS

ReadBlob = Callable[[str], bytes | None]
SOURCE = "entire"
_METADATA = "metadata.json"
# A log of over 50 MB is cut into numbered parts.
_LOG = re.compile(r"full\.(?:jsonl|log)(?:\.\d{3})?")
# Early versions recorded only this agent, and named it wrongly or not at all.
_FIRST_AGENT = "Claude Code"


@dataclass(eq=False)
class _Copy:
    """One session's log in one checkpoint."""

    parts: list[CommittedBlob]
    metadata: str
    """The blob that describes it."""
    agent: str = _FIRST_AGENT
    touched: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)

    def is_start_of(self, parts: list[bytes]) -> bool:
        """Compares by git's own hashes, so that this copy need not be read."""
        hashes = (
            hashlib.new("sha1" if len(own.blob) == 40 else "sha256", b"blob %d\0%b" % (size, part[:size])).hexdigest()
            for own, size, part in zip(self.parts, self.sizes, parts, strict=False)
        )
        return [*hashes] == [own.blob for own in self.parts]


def checkpoints(git: Git, read_blob: ReadBlob, notice: Notices) -> list[Transcript]:
    """Returns a transcript for each session of which this clone has a copy."""
    copies = list(_copies(git))
    sizes = git.blob_sizes(
        {*(copy.metadata for copy in copies), *(part.blob for copy in copies for part in copy.parts)}
    )
    sessions: dict[str, list[_Copy]] = defaultdict(list)
    for copy in copies:
        session = copy.parts[0].blob
        with suppress(*MALFORMED):
            metadata = json.loads(decode((copy.metadata in sizes and read_blob(copy.metadata)) or b""))
            session, copy.agent = string(metadata["session_id"]), optional_string(metadata.get("agent")) or copy.agent
            copy.touched = [string(path).removeprefix(git.prefix) for path in metadata.get("files_touched") or []]
        copy.sizes = [sizes.get(part.blob, -1) for part in copy.parts]
        sessions[session] += [copy] if min(copy.sizes) >= 0 else []
    if missing := sum(not own for own in sessions.values()):
        notice(f"This clone lacks the text of {count(missing, 'conversation')} in Entire's checkpoints.")
    return [
        Transcript(
            SOURCE,
            digest(*sorted({part.blob for copy in own for part in copy.parts})),
            max(copy.parts[0].time for copy in own),
            max(sum(copy.sizes) for copy in own),
            partial(_read, read_blob, session, own),
        )
        for session, own in sessions.items()
        if own
    ]


def _copies(git: Git) -> Iterator[_Copy]:
    refs = git.refs(f"refs/heads/{ENTIRE_BRANCH}", f"refs/remotes/*/{ENTIRE_BRANCH}", f"{ENTIRE_REFS}/??/*")
    folders: dict[tuple[str, str], dict[str, CommittedBlob]] = defaultdict(dict)
    for file in git.file_versions(refs):
        folder, _, name = file.path.rpartition("/")
        folders[file.ref if file.ref.startswith(ENTIRE_REFS) else "", folder].setdefault(name, file)
    for files in folders.values():
        if parts := [files[name] for name in sorted(files) if _LOG.fullmatch(name) and files[name].blob]:
            yield _Copy(parts, files[_METADATA].blob if _METADATA in files else "")


def _read(read_blob: ReadBlob, session: str, copies: list[_Copy]) -> Iterator[TranscriptLog]:
    """Most copies are the start of the longest. Some are not, because a session may go on in a new log."""
    waiting = sorted(copies, key=lambda copy: sum(copy.sizes))
    touched = [path for each in copies for path in each.touched]
    while waiting:
        copy = waiting.pop()
        parts = [read_blob(part.blob) or b"" for part in copy.parts]
        covered = [copy, *(each for each in waiting if each.is_start_of(parts))]
        waiting = [each for each in waiting if each not in covered]
        first = min((each.parts[0] for each in covered), key=lambda part: part.time)
        for label in dict.fromkeys([copy.agent, _FIRST_AGENT]):
            agent = agent_named(our_name_for(label))
            if events := _events(agent, session, b"\n".join(parts), first.time):
                yield TranscriptLog(agent.name, first.author, events, touched=touched)
                break


def _events(agent: Agent, session: str, log: bytes, written: float) -> list[Event]:
    """Readers take files, so the log is copied to a private folder for as long as it is read."""
    name = re.sub(r"[^\w-]", "_", session, flags=re.A)[:100] + (".json" if re.match(rb"\{\s*\n", log) else ".jsonl")
    with tempfile.TemporaryDirectory(prefix="ctx-ls-") as folder:
        file = Path(folder, "agent", "project", agent.log_folder, name)
        file.parent.mkdir(parents=True)
        file.write_bytes(log)
        # A log without times is dated by its file, and its edits came before the first commit.
        os.utime(file, (written, max(0, written - 60)))
        for reader in (*(each for each in agent.readers if issubclass(each, JsonLinesReader)), *agent.export_readers):
            events = list(reader(file, []).events(ReadPosition()))
            if any(isinstance(each, Prompt) for each in events):
                return events
    return []
