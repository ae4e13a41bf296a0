"""Drafts a decision from the prompt or the commit behind a line. The draft is a file that is meant to be committed."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.history.capture.consent import CaptureConsent
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.history.sharing.publisher import Publisher
from ctx_ls.history.sharing.shared_parts import SharedPart
from ctx_ls.knowledge.add_decision import Draft
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.titles import order_in, statement_in, subject_as_title
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.labels import byline
from ctx_ls.queries.stories import StoryQueries
from ctx_ls.queries.summary import Summary
from ctx_ls.queries.why import Story
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import Tree
from ctx_ls.syntax.symbols import definitions

LEFT_OUT = "What was said about this line is local-only, so the draft leaves it out."
_MAX_QUOTED, _MAX_FILES = 4000, 10
_WALK_SECONDS = 5


class DraftSource(NamedTuple):
    path: str
    definition: str
    """The name of the function or class around the line, if there is one."""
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
        defined = definitions(history.language, history.text) if history.language else []
        around = [each.name for each in defined if each.first <= line <= each.last and each.kind != "variable"]
        return DraftSource(history.path, "".join(around[-1:]), story, next(iter(parts.values()), None))

    def drafted_before(self, source: DraftSource) -> Decision | None:
        return next((each for each in self._decisions.all() if source.id in each.drafted_from), None)

    def draft(self, source: DraftSource, *, quote_private: bool = False) -> Draft:
        """Without `quote_private`, nothing local-only reaches the text, the title or the file's name."""
        story, policy = source.story, self._consent.policy()
        part = SharedPart(story.intent, None) if story.intent and quote_private else source.shared
        intent, commit = part.intent if part and part.intent.request else None, story.commit
        is_own = story.summary and story.summary.source == source.id
        leading = story.summary if story.summary and is_own and part and part.holds(story.summary.text) else None

        def clean(text: str) -> str:
            return policy.masked(text, _MAX_QUOTED)[0]

        others = filter(self._tree.holds, intent.files if intent else [])
        files = [path for path in dict.fromkeys([source.path, *others]) if not policy.is_sensitive(path)]
        title = next(filter(None, _titles(intent, leading, commit, clean)), None)
        return Draft(
            title or f"Design of {source.definition or posixpath.basename(source.path)}",
            context="\n\n".join(map(clean, _context(intent, commit))),
            decision=clean(intent.reason or "") if intent else "",
            files=list(map(_as_glob, files[:_MAX_FILES])),
            drafted_from=[source.id],
            definition=source.definition,
        )


def _titles(
    intent: Intent | None, leading: Summary | None, commit: CommitDetails | None, clean: Callable[[str], str]
) -> Iterator[str | None]:
    """Yields the best first. `leading` is the part of the conversation that fits the line."""
    if intent and intent.summary:
        yield subject_as_title(clean(intent.summary))
    if leading:
        yield order_in(clean(leading.text), is_report=leading.lead == "reason")
        yield statement_in(clean(leading.text)) if leading.lead == "note" else None
    if commit:
        yield subject_as_title(clean(commit.subject))
    if intent:
        yield order_in(clean(intent.request))
        yield order_in(clean(intent.reason or ""), is_report=True)
        yield statement_in(clean(intent.request))


def _context(intent: Intent | None, commit: CommitDetails | None) -> list[str]:
    if intent:
        return [intent.request, f"Drafted from the intent {intent.id} ({byline(intent)})."]
    return [commit.body or commit.subject, f"Drafted from the commit {commit.sha[:12]}."] if commit else []


def _as_glob(path: str) -> str:
    """At the start of a glob, marks such as `!` and `#` have a meaning."""
    return path if path[0].isalnum() or path[0] in "._" else f"/{path}"
