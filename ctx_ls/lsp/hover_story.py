"""Writes the part of a hover that tells a line's story: its summary and what adds to it, then who and when."""

from collections.abc import Iterator
from dataclasses import dataclass

from ctx_ls.base.clock import from_iso, how_long_ago, local_date
from ctx_ls.base.text import count
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.history.commits.messages import only_tidies
from ctx_ls.lsp import names
from ctx_ls.lsp.hover_styles import Block, HoverStyle, in_a_row
from ctx_ls.lsp.workspace import BufferView
from ctx_ls.queries.labels import makers_of, supporting
from ctx_ls.queries.why import Story
from ctx_ls.store.rows import Intent
from ctx_ls.syntax.symbols import Definition

_MAX_HISTORY = 4


@dataclass(eq=False)
class HoverStory:
    _file: BufferView
    _uri: str
    _line: int
    _style: HoverStyle

    def of_line(self) -> list[Block]:
        file = self._file
        is_pending = file.origins.known(file.history.path)[1]
        story = file.stories([self._line])[0].story
        if story.intent:
            return [[*self._words(story)], [*self._prompt_facts(story, story.intent, is_pending=is_pending)]]
        if story.summary is None:
            return [["This file's history is still being read."]] if is_pending else []
        # These are four lines at most, because nearly every line of a repository has such a story.
        return [[*self._words(story)], [*self._commit_facts(story)]] if story.summary.is_telling else []

    def of_definition(self, definition: Definition) -> Block:
        """Lists the prompts behind a whole definition, unless the prompt of its own line is the only one."""
        history, style = self._file.history, self._style
        (own,) = history.ranges_near(definition.line, definition.line)
        contributions = history.contributions(definition.first, definition.last)
        if all(each.intent == own.intent for each in contributions):
            return []
        lines = [
            style.labelled("History", f"{count(len(contributions), 'prompt')} behind {style.code(definition.name)}")
        ]
        # The oldest is always shown, because it explains why the definition exists at all.
        *latest, oldest = contributions
        shown = [*latest[: _MAX_HISTORY - 1], oldest]
        for intent, size in shown:
            if intent is oldest.intent and len(shown) < len(contributions):
                lines.append(f"… and {len(contributions) - len(shown)} more")
            extent = count(size, "line") if size else "since rewritten"
            more = self._intent_link(extent, intent) or extent
            age = how_long_ago(from_iso(intent.timestamp))
            lines.append(style.labelled(age.capitalize(), in_a_row(style.quote(intent.headline, 120), more)))
        return lines

    def _words(self, story: Story) -> Iterator[str]:
        """A remark says whose words the summary is, unless they are the person's own or the only ones."""
        summary, style = story.summary, self._style
        assert summary
        whose = {"plan": "from the plan", "reason": "the agent's words", "commit": "from the commit"}.get(summary.lead)
        remarks = ", ".join(filter(None, [whose if story.intent else "", "a guess" * summary.is_guess]))
        headline = style.headline("Why", style.quote(summary.text, 200))
        yield f"{headline} {style.faint(f'({remarks})')}" if remarks else headline
        yield from (style.labelled(label, style.quote(text, 240)) for label, text in supporting(story, 240))

    def _prompt_facts(self, story: Story, intent: Intent, *, is_pending: bool) -> Iterator[str]:
        style = self._style
        conversation = self._intent_link("Note" if intent.agent == "manual" else "Conversation", intent)
        by = self._who_and_when(makers_of(intent), from_iso(intent.timestamp), story.caveat)
        yield style.labelled("By", in_a_row(by, conversation, self._story_link()))
        if commit := story.commit:
            is_quoted = story.summary and commit.subject.startswith(story.summary.text.rstrip("…"))
            title = commit.subject.removesuffix(f" (#{commit.pull_request})")
            parts = style.commit_parts(commit, self._uri, "" if is_quoted else style.quote(title, 72))
            yield style.labelled("Committed", in_a_row(*parts))
        elif self._file.project.git.dirs and not (is_pending or story.unseen):
            yield style.labelled("Committed", style.faint("not yet"))
        if earlier := next((each for each in story.earlier if each.headline != intent.headline), None):
            age = how_long_ago(from_iso(earlier.timestamp))
            link = self._intent_link(age, earlier) or age
            yield style.labelled("Earlier", in_a_row(style.quote(earlier.headline, 100), link))

    def _commit_facts(self, story: Story) -> Iterator[str]:
        commit, style = story.commit or story.origin, self._style
        assert commit
        links = [*style.commit_parts(commit, self._uri), self._story_link()]
        yield style.labelled("By", in_a_row(self._who_and_when(commit.author, commit.time), *links))
        if story.unseen:
            yield style.faint(style.quote(story.unseen, 200))
        elif story.is_edited:
            yield style.labelled("Changed", "since the last commit")
        elif (changes := [each for each in story.changes if not only_tidies(each.subject)]) and changes[0] != commit:
            yield style.labelled("Changed", self._latest_change(changes))

    def _latest_change(self, changes: list[CommitDetails]) -> str:
        latest, style = changes[0], self._style
        age = how_long_ago(latest.time) + (f", the last of {len(changes)}" if changes[1:] else "")
        return in_a_row(style.quote(latest.subject, 100), style.faint(age), style.commit_link(latest, self._uri))

    def _who_and_when(self, who: str, time: float, caveat: str | None = None) -> str:
        style = self._style
        text = f"{style.quote(who, 100)}, {how_long_ago(time)} {style.faint(f'({local_date(time)})')}"
        return f"{text}, {style.quote(caveat, 60)}" if caveat else text

    def _intent_link(self, text: str, intent: Intent) -> str | None:
        return self._style.command_link(text, names.OPEN_INTENT, self._uri, intent.id)

    def _story_link(self) -> str | None:
        return self._style.command_link("Whole story", names.WHY, self._uri, self._line)
