"""Makes records for this repository. Prompts and replies pass the privacy policy here, on their way in."""

import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from pathlib import Path

from ctx_ls.agents.common.log_events import Change, OutcomeEvidence, Prompt
from ctx_ls.base.clock import to_iso
from ctx_ls.base.text import digest, without_surrogates
from ctx_ls.history.attribution.fingerprint import fingerprint_change, fingerprint_lines
from ctx_ls.history.capture.summaries import plan_summary, reason_from, remark_from, without_code
from ctx_ls.privacy.policy import Policy
from ctx_ls.store.hunks import Hunk, pack
from ctx_ls.store.layout import INTENTS, PROJECT_FILE, is_plain_relative, path_within
from ctx_ls.store.records import EditRecord, FactRecord, IntentRecord, RemarkRecord, ReplyRecord, pack_text
from ctx_ls.store.rows import RemarkKind, remark_id

_CLOSING_WORDS_READ = 1500
_WORTH_PACKING = 1000
_AGENT_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")


class RepositoryFolders:
    """Tells which of a log's paths are this repository's, in any of its worktrees."""

    def __init__(self, roots: list[Path], left: Mapping[str, float] = {}, named: Collection[str] = ()) -> None:
        """`left` and `named` are `Consent.left` and `Consent.named_roots`."""
        self._left, self._named = left, named
        self.roots = sorted(roots, key=lambda root: -len(root.parts))
        self._folder = lru_cache(1024)(self._locate_folder)

    def locate(self, path: str, cwd: str | None, time: float = 0) -> tuple[Path, str] | None:
        """Returns the worktree, and the path within it."""
        folder, name = os.path.split(os.path.join(cwd or "", path))
        found = self._folder(folder)
        if found is None or self._was_left(found[0], time):
            return None
        relative = _AGENT_WORKTREE.sub("", (found[1] / name).as_posix())
        return (found[0], without_surrogates(relative)) if is_plain_relative(relative) else None

    def holds(self, folder: str | None, time: float) -> bool:
        found = None if folder is None else self._folder(folder)
        return found is not None and not self._was_left(found[0], time)

    def is_certain(self, root: Path) -> bool:
        """Returns False for a former folder that another project may have used before we noticed the move."""
        return str(root) not in self._left or str(root) in self._named

    def _was_left(self, root: Path, time: float) -> bool:
        return time > self._left.get(str(root), math.inf)

    def _locate_folder(self, folder: str) -> tuple[Path, Path] | None:
        if not os.path.isabs(folder) or "\0" in folder:
            return None
        for root in self.roots:
            if relative := path_within(root, without_surrogates(folder)):
                between = [root / part for part in (relative, *relative.parents) if part.parts]
                nested = any(os.path.exists(each / marker) for each in between for marker in (".git", PROJECT_FILE))
                return None if nested or ".git" in relative.parts else (root, relative)
        return None


def edit_id(agent: str, intent: str, change: Change, path: str) -> str:
    return digest("edit", agent, intent, change.key, path)


class Recorder:
    def __init__(
        self, policy_at: Callable[[float], Policy], author: str, categorise: Callable[[str], str | None]
    ) -> None:
        self._policy_at = policy_at
        self._policy = policy_at(math.inf)
        self.storable = self._policy.storable
        self._author = author
        self._categorise = categorise
        # Several edits in a row often follow the same words.
        self._storable_remark = lru_cache(4)(
            lambda policy, text: remark_from(policy.storable(text, _CLOSING_WORDS_READ))
        )

    def intent(self, id: str, agent: str, prompt: Prompt, earlier: tuple[str, Prompt] | None = None) -> IntentRecord:
        """`earlier` is the turn whose request this prompt continues."""
        asked = earlier[1] if earlier else prompt
        policy, its_policy = self._policy_at(prompt.time), self._policy_at(asked.time)
        # Redact before shortening, because half a secret is no longer recognisable.
        request = plan_summary(its_policy.storable(asked.plan)) if asked.plan else its_policy.storable(asked.text)
        typed = policy.storable(prompt.text) if earlier or asked.plan else request
        return IntentRecord(
            id=id,
            timestamp=to_iso(prompt.time),
            privacy=policy.mode,
            prompt=typed,
            request=request if request and request != typed else None,
            request_from=earlier[0] if earlier else None,
            plan=bool(asked.plan),
            agent=agent,
            session=without_surrogates(prompt.session[:128]),
            author=self._author,
            branch=prompt.branch and without_surrogates(prompt.branch),
            category=self._categorise(asked.plan or asked.text),
        )

    def reason(self, intent: str, closing_message: str, time: float) -> FactRecord | None:
        policy = self._policy_at(time)
        reason = reason_from(policy.storable(closing_message, _CLOSING_WORDS_READ))
        if not reason:
            return None
        id = digest("reason", intent, time)
        return FactRecord(id=id, intent=intent, timestamp=to_iso(time), privacy=policy.mode, reason=reason)

    def reply(self, intent: str, text: str, time: float) -> ReplyRecord | None:
        """Blocks of code are left out, because code is stored only as hashes."""
        policy = self._policy_at(time)
        if not (stored := without_code(policy.storable(text)).strip()):
            return None
        privacy = policy.mode if policy.shares_replies else "local_only"
        id = digest("reply", intent, without_surrogates(text))
        return ReplyRecord(id=id, intent=intent, timestamp=to_iso(time), privacy=privacy, text=stored)

    def outcome(self, intent: str, evidence: OutcomeEvidence) -> FactRecord:
        return FactRecord(
            id=digest("outcome", intent, evidence.time),
            intent=intent,
            timestamp=to_iso(evidence.time),
            privacy=self._policy_at(evidence.time).mode,
            outcome=evidence.outcome,
            outcome_reason=evidence.reason,
        )

    def account(self, intent: str, time: float, text: str, outcome: str, limit: int, *, compress: bool) -> FactRecord:
        """Records a program's longer description of an intent."""
        stored = self._policy.storable(text, limit)
        is_packed = compress and len(stored) > _WORTH_PACKING
        return FactRecord(
            id=digest("account", intent),
            intent=intent,
            timestamp=to_iso(time),
            privacy=self._policy.mode,
            reason=reason_from(stored) or None,
            outcome=outcome,
            context=None if is_packed else stored,
            packed=pack_text(stored) if is_packed else None,
        )

    def edit(self, intent: str, agent: str, change: Change, path: str) -> EditRecord:
        hunks = fingerprint_change(path, change.parts, self._policy.secrets) if self._may_hash(path) else []
        return self._edit(edit_id(agent, intent, change, path), intent, change, path, hunks)

    def remark(self, kind: RemarkKind, intent: str, edit: EditRecord, text: str) -> RemarkRecord | None:
        """Words about a sensitive file are not kept, because they may quote it."""
        policy = self._policy_at(edit.time)
        stored = self._storable_remark(policy, text) if text and self._may_hash(edit.path) else ""
        if not stored:
            return None
        id = remark_id(kind, edit.id)
        return RemarkRecord(id=id, intent=intent, timestamp=edit.timestamp, privacy=policy.mode, text=stored)

    def noted_lines(self, intent: str, time: float, path: str, text: str, lines: range | None) -> EditRecord:
        """Attaches a note to some lines, or to a whole file, where every other record takes precedence."""
        wanted = range(len(text)) if lines is None else lines
        hunks = fingerprint_lines(text, wanted, self._policy.secrets) if self._may_hash(path) else []
        change = Change("", time, path, None, [], "manual", blind=lines is None)
        return self._edit(digest("edit", intent, path, lines), intent, change, path, hunks)

    def stated_lines(self, intent: str, time: float, path: str, text: str, lines: range) -> EditRecord:
        """Records lines that another tool attributes to an intent. Edits that we saw take precedence."""
        noted = self.noted_lines(intent, time, path, text, lines)
        id = digest("stated", intent, path, noted.hunks)
        return noted.model_copy(update={"id": id, "evidence": "inferred", "blind": True, "stated": True})

    def _may_hash(self, path: str) -> bool:
        return not self._policy.is_sensitive(path) and not path.startswith(f"{INTENTS}/")

    def _edit(self, id: str, intent: str, change: Change, path: str, hunks: list[Hunk]) -> EditRecord:
        return EditRecord(
            id=id,
            intent=intent,
            timestamp=to_iso(change.time),
            privacy=self._policy_at(change.time).mode,
            path=path,
            evidence=change.evidence,
            blind=change.blind,
            hunks=list(map(pack, hunks)),
        )
