"""Asks an agent, once, whether it meant to take back an earlier fix."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from ctx_ls.agents.common.shell.effects import only_reads
from ctx_ls.briefing.budget import Item, Section
from ctx_ls.briefing.wording import AS_DATA, intent_line, plain, quoted
from ctx_ls.hooks.context import HookContext
from ctx_ls.queries.labels import commit_reference
from ctx_ls.queries.undone import FileEditText, UndoneFix

_MAX_LISTED = 3
_WAIT_SECONDS = 0.8
_MAX_OWN_COMMITS = 20
_TITLE = (
    "ctx-ls: this change removed or reversed lines that were written on purpose. Is that meant? "
    f"Make sure that their need is still met, or tell the person. {AS_DATA}"
)


def prepare(hook: HookContext, names: Iterable[str]) -> None:
    """Only a worker lives long enough to gain from reading ahead."""
    if hook.settings.guard and not hook.without_worker:
        paths = [*filter(None, map(hook.relative, names))]
        is_edit = hook.event.kind == "before" and bool(paths or not only_reads(hook.event.command))
        hook.project.undone.prepare(paths, is_edit=is_edit)


def note_own_commits(hook: HookContext, former_head: str) -> None:
    """An agent knows what it has just committed. A commit that its command only pulled in is older than the call."""
    made = hook.project.git.log(f"--max-count={_MAX_OWN_COMMITS}", "--since=2.minutes", f"{former_head}..HEAD")
    hook.pending |= {f"guard {each.commit.sha}": "" for each in made}


def questions(hook: HookContext, edits: Sequence[FileEditText], authored: Collection[str]) -> Iterator[Section]:
    own = [each for each in edits if each.path in authored]
    if hook.project.layout.initialised and any(each.before.has_lost(each.text) for each in own):
        hook.catch_up()
    items: list[Item] = []
    for fix in hook.project.undone.in_edits(own, _WAIT_SECONDS, hook.event.session, edits):
        keys = {f"guard {fix.source}", *([f"guard {fix.intent.id}"] if fix.intent and fix.purpose else [])}
        if keys.isdisjoint((*hook.sent, *hook.pending)) and len(items) < _MAX_LISTED:
            hook.pending |= dict.fromkeys(keys, "")
            items.append(Item(_line(fix)))
    if items:
        hook.memory.forget_old()  # Without a store, no other event does this.
    yield Section(_TITLE, items)


def _line(fix: UndoneFix) -> str:
    where = f"- At {plain(fix.path, 200)}:{fix.line}"
    commit = f"It takes back {commit_reference(fix.commit)}: " if fix.commit else ""
    if fix.intent and fix.purpose:
        subject = f" {commit}{quoted(fix.commit.subject, 200)}" if fix.commit else ""
        return f"{where}, to {plain(fix.purpose, 80)}: {intent_line(fix.intent)}{subject}"
    body = f" Its message says: {quoted(fix.commit.body, 300)}" if fix.commit and fix.commit.body else ""
    return f"{where}. {commit}{quoted(fix.summary, 200)}.{body}"
