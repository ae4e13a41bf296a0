"""Drafts a decision from the prompt or the commit behind a line. The draft is a file that is meant to be committed."""

import posixpath
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.history.capture.consent import CaptureConsent
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.history.sharing.publisher import Publisher
from ctx_ls.history.sharing.shared_parts import SharedPart
from ctx_ls.knowledge.add_decision import Draft
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.titles import title_from, without_commit_type
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.labels import byline
from ctx_ls.queries.stories import StoryQueries
from ctx_ls.queries.why import Story
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import Tree

LEFT_OUT = "The line's prompt, or the agent's reason, is local-only, so it was left out of the draft."
_MAX_QUOTED, _MAX_FILES = 4000, 10
_WALK_SECONDS = 5


class DraftSource(NamedTuple):
    path: str
    story: Story
    shared: SharedPart | None
    """What the team may see of the line's intent."""

    @property
    def id(self) -> str:
        """The id of the intent, or else of the commit."""
        return self.story.intent.id if self.story.intent else self.story.commit.sha if self.story.commit else ""

    @property
    def is_private(self) -> bool:
        """Tells whether a draft that quotes all would hold local-only words."""
        intent, shared = self.story.intent, self.shared and self.shared.intent
        return bool(intent and intent.request and not (shared and shared.reason == intent.reason))


@dataclass(eq=False)
class DraftQueries:
    _tree: Tree
    _consent: CaptureConsent
    _publisher: Publisher
    _decisions: Decisions
    _stories: StoryQueries

    def source_of(self, history: FileHistory, line: int) -> DraftSource:
        story = self._stories.tell_of(history, [line], _WALK_SECONDS).ranges[0].story
        if not (story.intent or story.commit):
            raise CtxError(f"No prompt and no commit is recorded for {history.path}:{line + 1}.")
        intents = {story.intent.id: story.intent} if story.intent else {}
        parts = self._publisher.shared_parts(intents, committed=False) if intents else {}
        return DraftSource(history.path, story, next(iter(parts.values()), None))

    def drafted_before(self, source: DraftSource) -> Decision | None:
        return next((each for each in self._decisions.all() if source.id in each.drafted_from), None)

    def draft(self, source: DraftSource, *, quote_private: bool = False) -> Draft:
        """Without `quote_private`, nothing local-only reaches the text, the title or the file's name."""
        story, policy = source.story, self._consent.policy()
        part = SharedPart(story.intent, None) if story.intent and quote_private else source.shared
        intent, commit = part.intent if part and part.intent.request else None, story.commit
        summary = story.summary if story.summary and story.summary.source == source.id else None
        leading = summary.text if summary and intent and part and part.holds(summary.text) else ""
        texts = [intent.summary or "", leading, intent.request, intent.reason or ""] if intent else []
        texts.append(without_commit_type(commit.subject) if commit else "")

        def clean(text: str) -> str:
            return policy.masked(text, _MAX_QUOTED)[0]

        others = filter(self._tree.holds, intent.files if intent else [])
        files = [path for path in dict.fromkeys([source.path, *others]) if not policy.is_sensitive(path)]
        return Draft(
            title_from([*map(clean, texts)]) or f"Design of {posixpath.basename(source.path)}",
            context="\n\n".join(map(clean, _context(intent, commit))),
            decision=clean(intent.reason or "") if intent else "",
            files=list(map(_as_glob, files[:_MAX_FILES])),
            drafted_from=[source.id],
        )


def _context(intent: Intent | None, commit: CommitDetails | None) -> list[str]:
    if intent:
        return [intent.request, f"Drafted from the intent {intent.id} ({byline(intent)})."]
    return [commit.body or commit.subject, f"Drafted from the commit {commit.sha[:12]}."] if commit else []


def _as_glob(path: str) -> str:
    """At the start of a glob, marks such as `!` and `#` have a meaning."""
    return path if path[0].isalnum() or path[0] in "._" else f"/{path}"
