"""Drafts a decision from a line, and asks before anything local-only is copied into it."""

from contextlib import suppress

from ctx_ls.base.errors import CtxError
from ctx_ls.knowledge.add_decision import add_decision
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.hover_styles import HoverStyle
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import BufferView
from ctx_ls.project import Project
from ctx_ls.queries.drafts import LEFT_OUT
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.why import Story

_QUESTION = "This line's prompt is local-only, and a decision record is meant to be committed. Quote it anyway?"
_LEAVE_OUT, _QUOTE = "Leave it out", "Quote it"


async def draft_decision(project: Project, history: FileHistory, line: int, client: Client, pool: Pool) -> None:
    """Opens the new draft, or the one that was made from the same prompt or commit before."""
    source = await pool.run(project.drafts.source_of, history, line)
    if not (decision := await pool.run(project.drafts.drafted_before, source)):
        answer = await _ask(client) if source.is_private else _LEAVE_OUT
        draft = await pool.run(lambda: project.drafts.draft(source, quote_private=answer == _QUOTE))
        # The command may have been run again while the question was open.
        decision = await pool.run(
            lambda: project.drafts.drafted_before(source) or add_decision(project.layout, project.decisions, draft)
        )
        if answer is None:
            client.show_message(LEFT_OUT)
    if not await client.show(project.root / decision.path):
        client.inform(f"Drafted {decision.path}. It binds no one until it is accepted.")


async def _ask(client: Client) -> str | None:
    """Returns None if the editor cannot ask, or the person closed the question."""
    with suppress(CtxError):
        return await client.ask(_QUESTION, _LEAVE_OUT, _QUOTE) if client.can_ask else None
    return None


def drafted_from(file: BufferView, line: int) -> list[Decision]:
    """Returns the decisions in force that were drafted from this line's prompt, or from one of its commits."""
    if not any(each.drafted_from for each in file.project.decisions.all()):
        return []
    story = _story(file, line)
    ids = {each.id for each in (story.intent, *story.earlier) if each} | {each.sha for each in story.commits}
    return file.project.decisions.drafted_from(ids)


def has_commit(file: BufferView, line: int) -> bool:
    """A commit such as "wip" is not worth a draft."""
    story = _story(file, line)
    return bool(story.commit and story.summary and story.summary.is_telling)


def offer(file: BufferView, uri: str, line: int, style: HoverStyle) -> list[str]:
    """Returns the hover's link, if the line has a prompt and the editor can follow a link to a command."""
    link = file.project.layout.initialised and style.command_link("Draft a decision", names.DRAFT_DECISION, uri, line)
    return [style.labelled("Decision", link)] if link and file.history.origins_near(line, line)[0].intent else []


def _story(file: BufferView, line: int) -> Story:
    return file.stories([line])[0].story if 0 <= line < len(file.history.lines) else Story()
