"""The ways into the journal, and from there into `intents/`."""

import getpass
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ctx_ls.git import Git
from ctx_ls.history.blame import Blame
from ctx_ls.history.capture import Capture, Imported, Logs, Report, find_logs
from ctx_ls.history.ledger import Ledger
from ctx_ls.history.publish import Publisher
from ctx_ls.history.recorder import Places, Recorder
from ctx_ls.history.transcripts.events import Prompt
from ctx_ls.privacy import Policy
from ctx_ls.problems import CtxError, Notices
from ctx_ls.settings import PrivacyMode, PrivacySettings
from ctx_ls.store.consent import Consent, load_consent, save_consent
from ctx_ls.store.files import locked
from ctx_ls.store.index import Index, Intent
from ctx_ls.store.layout import Layout
from ctx_ls.store.records import Record
from ctx_ls.text import digest, file_stamp


class Intake:
    """Everything that adds to this person's records. Each way in checks consent and the privacy policy."""

    def __init__(
        self,
        layout: Layout,
        git: Git,
        index: Index,
        blame: Blame,
        team_privacy: Callable[[], PrivacySettings],
        categorise: Callable[[str], str | None],
        notice: Notices,
    ) -> None:
        """`team_privacy` raises while the team's settings cannot be relied on."""
        self._layout = layout
        self._git = git
        self._index = index
        self._blame = blame
        self._team_privacy = team_privacy
        self._categorise = categorise
        self._notice = notice
        self._ledger = Ledger(layout)

    def consent(self) -> Consent | None:
        return load_consent(self._layout)

    def policy(self) -> Policy:
        consent = self.consent()
        return Policy(self._team_privacy(), consent.privacy if consent else "redacted")

    def agree(self, *, history: bool, privacy: PrivacyMode | None = None, former_roots: Iterable[Path] = ()) -> Consent:
        """Starts capture in this clone, or widens it."""
        with locked(self._layout.private / "locks" / "capture.lock", timeout=600):
            before = self.consent()
            consent = (before or Consent(since=time.time())).model_copy()
            consent.since = 0 if history else consent.since
            consent.privacy = privacy or consent.privacy
            consent.roots = sorted({*consent.roots, *map(str, [*self._git.worktrees(), *former_roots])})
            if before and (before.since, before.roots) != (consent.since, consent.roots):
                self._ledger.start_over()
            if consent != before:
                save_consent(self._layout, consent)
            return consent

    def unread_logs(self, among: Iterable[Path] | None = None) -> Logs:
        """Those that have changed, oldest first, so that a conversation comes before its forks."""
        consent = self.consent()
        if consent is None:
            return {}
        logs = find_logs(among)
        stamps = {log: stamp for log in logs if (stamp := file_stamp(log)) and stamp[2] / 1e9 >= consent.since - 2}
        return {log: logs[log] for log in sorted(self._ledger.changed(stamps), key=lambda log: stamps[log][2])}

    def backlog(self, logs: Logs) -> int:
        """Roughly how many bytes there are to read."""
        done = {log: max((progress := self._ledger.progress(log)).cursor.offset, progress.searched) for log in logs}
        return sum(abs(stamp[1] - done[log]) for log in logs if (stamp := file_stamp(log)))

    def capture(self, logs: Logs, report: Report = lambda done, total: None, *, live: bool = False) -> Imported:
        capture = self._capture() if logs else None
        return capture.run(logs, report, live=live) if capture else Imported()

    def _capture(self) -> Capture | None:
        if self.consent() is None:
            return None
        consent = self.agree(history=False)
        worktrees = self._git.worktrees()
        # A folder that this repository has left may since have become another's.
        former = [root for root in map(Path, consent.roots) if not (root / ".git").exists()]
        places = Places(list({*worktrees, *former}))
        return Capture(self._layout, self._index, self._ledger, self._recorder(), places, consent.since, self._notice)

    def _recorder(self) -> Recorder:
        return Recorder(self.policy(), self._git.text("config", "user.name") or _login_name(), self._categorise)

    def note(self, text: str, targets: Sequence[tuple[str, str, range | None]]) -> Intent:
        """Records a person's own account. Each target is a path, its text, and some lines of it or None for all."""
        if not self._layout.initialised:
            raise CtxError(f"{self._layout.root} has no store to record this in; run `ctx init` first.")
        if not text.strip():
            raise CtxError('There is nothing to record; give the reason, as in: ctx log "Retry, the API drops calls".')
        recorder, now, id = self._recorder(), time.time(), digest("manual", secrets.token_hex())
        prompt = Prompt(id, now, "manual", text.strip(), None, self._git.branch())
        records: list[Record] = [recorder.intent(id, "manual", prompt)]
        records += [recorder.marked_lines(id, now, *target) for target in targets]
        self._ledger.await_publication({id: self._layout.root})
        self._index.add(records)
        self.publish(thorough=False)
        return self._index.intents([id])[id]

    def publish(self, *, thorough: bool) -> list[str]:
        if not (self._layout.writable and self._index.journal.path.exists()):
            return []
        publisher = Publisher(self._layout, self._index, self._ledger, self._git, self._blame, self.policy())
        return publisher.publish(thorough=thorough)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
