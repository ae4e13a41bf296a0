"""Records intents that come from no agent's log: a person's notes, a program's accounts, and the clipboard."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from ctx_ls.agents.common.log_events import Change, Prompt
from ctx_ls.agents.common.prompts import without_preamble
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.line_ranges import existing_lines
from ctx_ls.base.text import digest, read_text, split_lines
from ctx_ls.git import Git
from ctx_ls.history.attribution.fingerprint import CONTEXT_LINES
from ctx_ls.history.attribution.noted_lines import names_in
from ctx_ls.history.attribution.outline import LineOutline
from ctx_ls.history.attribution.tokens import tokenize
from ctx_ls.history.capture.clipboard import Paste
from ctx_ls.history.capture.consent import CaptureConsent
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.history.sharing.publisher import Publisher
from ctx_ls.settings.personal import RevivalSettings
from ctx_ls.store.hunks import names_as_hunk, pack, unpack
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.records import EditRecord, Record
from ctx_ls.store.rows import Intent
from ctx_ls.syntax.notebooks import notebook_in


def _with_names(edit: EditRecord, text: str, lines: range) -> EditRecord:
    names = names_in(unpack(edit.hunks[0]), LineOutline(split_lines(text)), lines.start - CONTEXT_LINES)
    return edit.model_copy(update={"hunks": [*edit.hunks, pack(names_as_hunk(names))]}) if names else edit


def lines_to_note(path: str, text: str, asked: range) -> range:
    """Returns the lines that a note goes on. It is found again by its lines' tokens, so one of them must have some.

    A blank line stands for the code that follows it. A closing bracket, or the file's end, stands for that above.
    """
    lines = split_lines(text)
    present = asked[: len(existing_lines(path, asked, len(lines)))]
    source = dict(enumerate(lines))
    if notebook := notebook_in(path, text):
        source = {line: "".join(texts) for line, texts in notebook.source_by_file_line.items()}
    if any(tokenize(source.get(line, lines[line])) for line in present):
        return present
    above, below = range(present.start - 1, -1, -1), range(present.stop, len(lines))
    is_blank = not any(source.get(line, "").strip() for line in present)
    for line in chain(below, above) if is_blank else chain(above, below):
        if tokenize(source.get(line, "")):
            return range(line, line + 1)
    raise CtxError(f"{path} has no code for a reason to stay with; write some first.")


@dataclass(eq=False)
class NoteRecorder:
    _layout: Layout
    _git: Git
    _index: Index
    _consent: CaptureConsent
    _progress: CaptureProgress
    _publisher: Publisher
    _notice: Notices

    def record(self, text: str, targets: Sequence[tuple[str, range | None]], buffers: Mapping[str, str] = {}) -> Intent:
        """Records a person's note. Each target is a path, with some of its lines or None for all.

        `buffers` holds an editor's text by path, which is used instead of the file on disk.
        """
        if not self._layout.initialised:
            raise CtxError(f"{self._layout.root} has no store to record this in; run `ctx init` first.")
        if not text.strip():
            raise CtxError('There is nothing to record; give the reason, as in: ctx log "Retry, the API drops calls".')
        if not self._consent.policy().storable(text):
            self._notice("In minimal privacy mode no text is stored; only this note's category, time and files are.")
        recorder, now, id = self._consent.recorder(), time.time(), digest("manual", secrets.token_hex())
        records: list[Record] = [recorder.intent(id, "manual", self._prompt(id, now, "manual", text))]
        for path, lines in targets:
            content = buffers[path] if path in buffers else read_text(self._layout.root / path, path)
            present = lines and lines_to_note(path, content, lines)
            edit = recorder.noted_lines(id, now, path, content, present)
            records.append(_with_names(edit, content, present) if present and edit.hunks else edit)
        self._progress.await_publication({id: self._layout.root})
        self._index.add(records)
        self._consent.audit("note", intents=[id])
        try:
            self._publisher.publish(thorough=False)
        except CtxError as error:
            # It is stored, so an error would only make the person record it twice.
            self._notice(f"The note is kept, and is published later. {error}")
        # The index may have been deleted meanwhile; the note is safe in the journal.
        self._index.refresh()
        return self._index.intents([id])[id]

    def remember(self, prompt: str, account: str, about: list[str], outcome: str, settings: RevivalSettings) -> str:
        """Records a program's account of a conversation. It has no edits, so it stays in the journal."""
        recorder, now = self._consent.recorder(private=True), time.time()
        id = digest("api", prompt, account, about, outcome)
        intent = recorder.intent(id, "api", self._prompt(id, now, id, without_preamble(prompt)))
        limit, compress = settings.max_context_length, settings.compression_enabled
        fact = recorder.account(id, now, account, outcome, limit, compress=compress)
        self._index.add([intent.model_copy(update={"about": about}), fact])
        self._consent.audit("remember", intents=[id])
        return id

    def copied_request(self, text: str) -> str:
        """Records a request from the clipboard, and returns its intent's id."""
        id = digest("clipboard", secrets.token_hex())
        prompt = self._prompt(id, time.time(), "clipboard", text)
        self._index.add([self._consent.recorder(private=True).intent(id, "clipboard", prompt)])
        self._consent.audit("clipboard", intents=[id])
        return id

    def pasted(self, paste: Paste, path: str) -> None:
        change = Change(str(paste.time), paste.time, path, None, [("", paste.code)], "inferred", blind=True)
        self._index.add([self._consent.recorder(private=True).edit(paste.intent, "clipboard", change, path)])

    def _prompt(self, id: str, now: float, session: str, text: str) -> Prompt:
        return Prompt(id, now, session, text.strip(), None, self._git.branch())
