"""The ways into the journal, and from there into `intents/`."""

import getpass
import math
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from ctx_ls.agents.common.log_events import Change, Prompt
from ctx_ls.agents.common.prompts import without_preamble
from ctx_ls.base.clock import DAY, parse_age
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.line_ranges import existing_lines
from ctx_ls.base.text import digest, file_stamp, read_text, split_lines
from ctx_ls.git import Git
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.history.capture.agent_trace import TraceReader
from ctx_ls.history.capture.backlog import Logs, find_logs, roots_of, unread
from ctx_ls.history.capture.clipboard import Paste
from ctx_ls.history.capture.log_scan import ImportTotals, LogScan, Report
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.history.capture.recorder import Recorder, RepositoryFolders
from ctx_ls.history.capture.shell_edits import ShellCall, ShellEdits
from ctx_ls.history.sharing.publisher import Publisher, may_leave
from ctx_ls.privacy.policy import Policy
from ctx_ls.settings import PrivacyMode, ProjectSettings, RevivalSettings
from ctx_ls.store.audit import AuditLog
from ctx_ls.store.configuration import Configuration
from ctx_ls.store.consent import Consent, load_consent, save_consent
from ctx_ls.store.files import locked
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.records import EditRecord, Record
from ctx_ls.store.rows import Intent


class Intake:
    """Everything that adds to this person's records. Each way in checks consent and the privacy policy."""

    def __init__(
        self,
        layout: Layout,
        git: Git,
        index: Index,
        blame: Blame,
        configuration: Configuration,
        categorise: Callable[[str], str | None],
        notice: Notices,
    ) -> None:
        self._layout = layout
        self._git = git
        self._index = index
        self._blame = blame
        self._configuration = configuration
        self._categorise = categorise
        self._notice = notice
        self._progress = CaptureProgress(layout)
        self._shell_edits = ShellEdits(layout, index)

    def consent(self) -> Consent | None:
        return load_consent(self._layout)

    def policy(self) -> Policy:
        return self._policies()(math.inf)

    def _policies(self, *more: PrivacyMode) -> Callable[[float], Policy]:
        """By the time of a turn."""
        consent, team = self.consent() or Consent(since=0), self._configuration.team_privacy()
        by_modes = lru_cache(None)(lambda modes: Policy(team, *modes, *more))
        return lambda moment: by_modes(consent.modes_at(moment))

    def heed_team(self) -> None:
        """Notes the team's privacy mode, if it is news."""
        consent, mode = self.consent(), self._configuration.team_privacy().mode
        if consent and self._layout.initialised and mode not in consent.team_modes:
            self.agree(history=False)

    def shareable(self, intents: Collection[str]) -> set[str]:
        """Those that are shared already, or may be."""
        policy, shared = self.policy(), self._index.sources_of(intents)
        return {intent for intent in intents if intent in shared or may_leave(intent, self._index, policy)}

    def expired_before(self) -> float:
        """Whole days, so that records are deleted once a day and not one by one."""
        consent = self.consent()
        return max(0, time.time() - parse_age(consent.delete_after)) // DAY * DAY if consent else 0

    def audit(self, action: str, **details: object) -> None:
        consent = self.consent()
        if (consent and consent.audit) or self._configuration.team.privacy.audit:
            AuditLog(self._layout).write(self._author(), action, details)

    def agree(
        self,
        *,
        history: bool,
        privacy: PrivacyMode | None = None,
        former_roots: Iterable[Path] = (),
        terms: ProjectSettings | None = None,
    ) -> Consent:
        """Starts capture in this clone, or widens it. `terms` are the team's settings, as shown to the person."""
        with locked(self._lock(helping=False), timeout=600), locked(self._lock(helping=True), timeout=600):
            before = self.consent()
            consent = (before or Consent(since=time.time())).model_copy()
            consent.since = 0 if history else consent.since
            consent.privacy = privacy or consent.privacy
            present, named = {*map(str, self._git.worktrees())}, {*map(str, former_roots)}
            consent.roots = sorted({*consent.roots, *present, *named})
            consent.named_roots = sorted({*consent.named_roots, *named})
            consent.left = {root: consent.left.get(root) or time.time() for root in {*consent.roots} - present}
            if before and terms:
                consent.team_modes, now = [], time.time()
                loosened = {before.privacy, *before.team_modes} - {consent.privacy, terms.privacy.mode}
                consent.former_modes = [*before.former_modes, *((now, mode) for mode in sorted(loosened))]
            if self._layout.initialised:
                consent.team_modes = sorted({*consent.team_modes, self._configuration.team.privacy.mode})
            if terms:
                consent.audit, consent.delete_after = terms.privacy.audit, terms.retention.delete_after
            if before and (before.since, before.roots) != (consent.since, consent.roots):
                self._progress.start_over()
            if consent != before:
                save_consent(self._layout, consent)
                self.audit("consent", **consent.model_dump(include={"since", "privacy", "delete_after"}))
            return consent

    def places(self) -> RepositoryFolders:
        """This repository's folders, now and in the past."""
        consent = self.consent() or Consent(since=0)
        return RepositoryFolders(roots_of(self._git, consent.roots), consent.left, consent.named_roots)

    def unread_logs(self, among: Logs | None = None) -> Logs:
        if (consent := self.consent()) is None:
            return {}
        return unread(self._progress, find_logs(self.places().roots) if among is None else among, consent.since)

    def backlog(self, logs: Logs) -> int:
        """Roughly how many bytes there are to read."""
        return sum(abs(stamp[1] - self._progress.progress(log).size) for log in logs if (stamp := logs[log].stamp(log)))

    def capture(
        self, logs: Logs, report: Report = lambda done, total: None, *, live: bool = False, helping: bool = False
    ) -> ImportTotals:
        """One that is `helping` runs beside another, on other logs."""
        capture = self._capture(helping) if logs else None
        imported = capture.run(logs, report, live=live) if capture else ImportTotals()
        if not helping:
            self.settle()
        if imported.records:
            self.audit("capture", agents=sorted(imported.agents), prompts=imported.prompts, edits=imported.edits)
        return imported

    def shell_edited(self, call: ShellCall, texts: Mapping[str, tuple[str, str]]) -> None:
        """By path, the old and the new text of the files that a command changed."""
        recorder = Recorder(self._policies(), "", self._categorise)
        changes = (Change(str(call), call.started, path, None, [pair], "inferred") for path, pair in texts.items())
        edits = [recorder.edit("waiting", call.agent, change, change.path) for change in changes]
        if edits := [edit for edit in edits if edit.hunks]:
            self._shell_edits.keep(call, self._layout.root, edits)

    def settle(self) -> None:
        """Gives the shell edits that hooks saw to their turns, where the logs now show those."""

        def add(worktree: Path, edits: list[EditRecord]) -> None:
            self._progress.await_publication({edit.intent: worktree for edit in edits})
            self._index.add(edits)

        self._shell_edits.settle(lambda log: not self._progress.changed({log: file_stamp(log)}), add)

    def remember(self, prompt: str, account: str, about: list[str], outcome: str, settings: RevivalSettings) -> str:
        """A program's account of a conversation. It changed no file that we saw, so it stays in the journal."""
        recorder, now, id = self._recorder(private=True), time.time(), digest("api", prompt, account, about, outcome)
        intent = recorder.intent(
            id, "api", Prompt(id, now, id, without_preamble(prompt).strip(), None, self._git.branch())
        )
        fact = recorder.account(
            id, now, account, outcome, settings.max_context_length, compress=settings.compression_enabled
        )
        self._index.add([intent.model_copy(update={"about": about}), fact])
        self.audit("remember", intents=[id])
        return id

    def import_trace(self, file: Path, tally: ImportTotals) -> None:
        records = TraceReader(self._git, self._recorder(), self.places(), self._notice).records(file)
        self._index.refresh()
        known = self._index.intents({record.intent_id for record in records})
        # Our own export, come back: the records that it was made from say more.
        fresh = [record for record in records if record.intent_id not in known or known[record.intent_id].source]
        limit = self.expired_before()
        if added := self._index.add([record for record in fresh if record.time >= limit]):
            tally.add(added)
            self.audit("import", source="agent-trace", records=len(added))

    def copied_request(self, text: str) -> str:
        """Returns its intent's id."""
        now, id = time.time(), digest("clipboard", secrets.token_hex())
        prompt = Prompt(id, now, "clipboard", text.strip(), None, self._git.branch())
        self._index.add([self._recorder(private=True).intent(id, "clipboard", prompt)])
        self.audit("clipboard", intents=[id])
        return id

    def pasted(self, paste: Paste, path: str) -> None:
        change = Change(str(paste.time), paste.time, path, None, [("", paste.code)], "inferred", blind=True)
        self._index.add([self._recorder(private=True).edit(paste.intent, "clipboard", change, path)])

    def _lock(self, *, helping: bool) -> Path:
        return self._layout.private / "locks" / ("capture-helper.lock" if helping else "capture.lock")

    def _capture(self, helping: bool) -> LogScan | None:
        if (consent := self.consent()) is None:
            return None
        if {*map(str, self._git.worktrees())} != {*consent.roots} - consent.left.keys():
            consent = self.agree(history=False)
        recorder, places = self._recorder(), self.places()
        since = max(consent.since, self.expired_before())
        return LogScan(self._lock(helping=helping), self._index, self._progress, recorder, places, since, self._notice)

    def _recorder(self, *, private: bool = False) -> Recorder:
        return Recorder(self._policies("local_only") if private else self._policies(), self._author(), self._categorise)

    def _author(self) -> str:
        return self._git.config("user.name") or _login_name()

    def note(self, text: str, targets: Sequence[tuple[str, range | None]], buffers: Mapping[str, str] = {}) -> Intent:
        """Records a person's own account. Each target is a path, and some lines of it or None for all.

        `buffers` holds an editor's text for paths, which counts in place of what is on disk.
        """
        if not self._layout.initialised:
            raise CtxError(f"{self._layout.root} has no store to record this in; run `ctx init` first.")
        if not text.strip():
            raise CtxError('There is nothing to record; give the reason, as in: ctx log "Retry, the API drops calls".')
        if not self.policy().storable(text):
            self._notice("In minimal privacy mode no text is stored; only this note's category, time and files are.")
        recorder, now, id = self._recorder(), time.time(), digest("manual", secrets.token_hex())
        prompt = Prompt(id, now, "manual", text.strip(), None, self._git.branch())
        records: list[Record] = [recorder.intent(id, "manual", prompt)]
        for path, lines in targets:
            content = buffers[path] if path in buffers else read_text(self._layout.root / path, path)
            present = lines and lines[: len(existing_lines(path, lines, len(split_lines(content))))]
            records.append(recorder.marked_lines(id, now, path, content, present))
        self._progress.await_publication({id: self._layout.root})
        self._index.add(records)
        self.audit("note", intents=[id])
        try:
            self.publish(thorough=False)
        except CtxError as error:
            # It is stored, so an error would only make the person record it twice.
            self._notice(f"The note is kept, and is published later. {error}")
        # The index may have been deleted meanwhile; the note is safe in the journal.
        self._index.refresh()
        return self._index.intents([id])[id]

    def publish(self, *, thorough: bool) -> list[str]:
        if not (self._layout.writable and self._index.journal.path.exists()):
            return []
        publisher = Publisher(
            self._layout, self._index, self._progress, self._git, self._blame, self.policy(), self._notice
        )
        if written := publisher.publish(thorough=thorough):
            self.audit("publish", files=written)
        return written


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
