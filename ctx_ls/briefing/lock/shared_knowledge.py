"""Selects the knowledge that every clone of a commit has, so that generated files are the same for everyone."""

from dataclasses import dataclass

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.progress import Advance, unreported
from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.git import Git
from ctx_ls.knowledge.constraints import Constraint, Constraints
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.decisions.folders import INDEX
from ctx_ls.knowledge.decisions.index_file import IndexFile
from ctx_ls.knowledge.glossary import Glossary, Term
from ctx_ls.knowledge.scan.profile import Profile
from ctx_ls.knowledge.scan.scan import Scan
from ctx_ls.store.files import rewrite_text
from ctx_ls.store.layout import CONSTRAINTS_FILE, Layout


@dataclass(eq=False)
class SharedKnowledge:
    _layout: Layout
    _git: Git
    _scan: Scan
    _decisions: Decisions
    _constraints: Constraints
    _glossary: Glossary
    _notice: Notices

    def profile(self, report: Advance = unreported) -> Profile:
        """Profiles only the tracked files, because other clones lack the rest."""
        files, tracked = self._scan.refresh(report), self._git.tracked()
        return Profile(self._scan, [each for each in files if each.path in tracked] or files, self._notice)

    def rules(self) -> list[tuple[str, Constraint]]:
        """Returns the enforced constraints first. Expiry goes by the latest commit's date, not by the clock."""
        rulebook = self._constraints.rulebook
        entries = [(kind, each) for kind, each in rulebook.entries if each.status in ("active", "accepted")]
        latest = self._git.log("--max-count=1") if any(each.expires for _, each in entries) else []
        today = latest[0].committed_on if latest else ""
        current = [(kind, each) for kind, each in entries if not each.expires or each.expires.isoformat() >= today]
        return sorted(current, key=lambda pair: (not pair[1].is_enforced, pair[0] != "regulatory"))

    def decisions(self) -> list[Decision]:
        """Leaves out inferred proposals, and the records that git ignores, unless it ignores the lock too."""
        ignored = self._git.ignored([LOCK_FILE, *(each.path for each in self._decisions.all())])
        return [each for each in self._decisions.reviewed() if each.path not in ignored or LOCK_FILE in ignored]

    def require_readable(self) -> None:
        """Raises if a source file has an error, so that a typo cannot drop entries from the generated files."""
        IndexFile(self._layout, ())  # This raises if `_index.yaml` cannot be read.
        broken = (fault for fault in self._constraints.rulebook.faults if not fault.is_warning)
        if fault := next(broken, None):
            raise CtxError(
                f"Nothing was written: {CONSTRAINTS_FILE} has a fault ({fault.named}); see `ctx constraints`."
            )
        if faults := self._glossary.faults():
            raise CtxError(f"Nothing was written: {faults[0]}")

    def terms(self) -> list[Term]:
        return self._glossary.terms()

    def redacted(self, text: str) -> str:
        return self._scan.policy.redact(text)

    def write_decision_index(self) -> list[str]:
        """Updates `_index.yaml`, and returns its path if it changed."""
        index = IndexFile(self._layout, {each.path for each in self._decisions.all()})
        if (text := index.updated(self.decisions(), self.redacted)) == index.on_disk:
            return []
        rewrite_text(self._layout.inside(INDEX), INDEX, text)
        return [INDEX]
