"""Writes the page of one intent, with its conversation, and that of one commit, with its diff."""

from collections.abc import Iterator, Sequence

from ctx_ls.base import markdown
from ctx_ls.base.clock import from_iso
from ctx_ls.base.text import count, one_line, printable
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.lsp.hover_styles import in_a_row
from ctx_ls.lsp.pages.places import code_today
from ctx_ls.lsp.pages.styles import Page, PageStyle, fenced, when
from ctx_ls.queries.labels import byline, commit_label, makers_of
from ctx_ls.queries.passages import unwrapped
from ctx_ls.store.layout import CONTEXT, INTENTS
from ctx_ls.store.rows import Intent

_WALK_SECONDS = 5
_MAX_PLACES = 12
_MAX_FILES = 40
_MAX_DIFF_LINES = 200
_TURNS_AROUND = 10


def intent_page(intent: Intent, style: PageStyle) -> Page:
    project = style.project
    (intent,) = project.intents.with_outcomes([intent])
    title = one_line(intent.headline, 78)
    parts = [
        f"## {markdown.literal(title, 80)}",
        f"By {markdown.literal(makers_of(intent), 160)}, {when(from_iso(intent.timestamp))}",
    ]
    if intent.files:
        parts += [style.section("Its code today"), *code_today(project.records.of_intent(intent), style, _MAX_PLACES)]
    if words := [*words_of_intent(intent, title, project.records.replies_of(intent), style)]:
        parts += [style.section("What was said"), *words]
    facts = (f"- {label}: {text}" for label, text in _facts(intent, style) if text)
    parts += [style.section("Details"), "\n".join(facts)]
    parts += _conversation(intent, style)
    reason = f" Agent: {one_line(intent.reason, 300)}" if intent.reason else ""
    return Page(title, parts, f"{one_line(intent.headline, 600)} ({one_line(byline(intent), 160)}){reason}")


def words_of_intent(
    intent: Intent, title: str, replies: Sequence[str], style: PageStyle, limit: int | None = None
) -> Iterator[str]:
    """Quotes what was said in a turn, but not a request that its title already gives whole."""
    kind = "Note" if intent.agent == "manual" else "Plan" if intent.plan else "Request"
    # Some editors show a heading's escapes, or hide its brackets.
    is_told = intent.request == markdown.literal(title, len(title)) and "[" not in title
    texts = {kind: "" if is_told else intent.request, "Then": intent.follow_up, "Agent": "\n\n".join(replies)}
    for label, text in texts.items():
        if text:
            yield style.quoted(text[:limit] + "…" * (len(text[:limit]) < len(text)), label)


def _facts(intent: Intent, style: PageStyle) -> Iterator[tuple[str, str]]:
    def literal(text: str | None) -> str:
        return markdown.literal(text or "", 200)

    for commit, by, _ in style.project.intents.commits_of([intent])[intent.id].commits:
        label = "Probably commit" if by == "weights" else "Commit"
        yield label, f"{style.commit_link(commit.sha)} {literal(commit.subject)}"
    rest = f" and {count(len(intent.files) - _MAX_FILES, 'more file')}" if intent.files[_MAX_FILES:] else ""
    yield "Files that it changed", ", ".join(map(markdown.code, intent.files[:_MAX_FILES])) + rest
    yield "Branch", literal(intent.branch)
    if intent.category != "other":
        yield "Category", literal(intent.category)
    if intent.outcome != "unknown":
        yield "Outcome", literal(intent.outcome + (f" ({intent.outcome_reason})" if intent.outcome_reason else ""))
    yield "Intent", literal(intent.id)


def _conversation(intent: Intent, style: PageStyle) -> Iterator[str]:
    """Lists the turns around this one. Notes and pastes share a session's name, but are no conversation."""
    turns = [] if intent.agent in ("manual", "clipboard") else style.project.index.session(intent.session)
    at = next((at for at, each in enumerate(turns) if each.id == intent.id), None)
    if at is None or len(turns) < 2:
        return
    first = max(0, at - _TURNS_AROUND)
    yield style.section(f"The conversation, of {count(len(turns), 'turn')}")
    rows = []
    for number, turn in enumerate(turns[first : at + _TURNS_AROUND + 1], first + 1):
        words = one_line(turn.prompt or turn.headline, 100)
        if turn.id == intent.id:
            rows.append(f"{number}. **This one:** {markdown.literal(words, 100)}")
        else:
            # Quotation marks keep a prompt that begins with `#` or `>` from starting a block.
            rows.append(f"{number}. {style.intent_link(f'“{words}”', turn.id)}")
    yield "\n".join(rows)


def commit_page(commit: CommitDetails, style: PageStyle) -> Page:
    project = style.project
    parts = [
        f"## {markdown.literal(commit.subject, 200)}",
        in_a_row(f"By {markdown.literal(commit.author, 80)}, {when(commit.time)}", *style.commit_links(commit)[1:]),
        style.quoted(unwrapped(commit.body)) if commit.body else "",
        style.section("Its code today"),
        *code_today(project.records.of_commit(commit, _WALK_SECONDS), style, _MAX_PLACES),
        style.section(f"What {commit.sha[:7]} changed"),
        *_diffs(commit, style),
    ]
    message = f"{commit.sha[:7]} {commit_label(commit)} ({one_line(commit.author, 60)}) {one_line(commit.body, 400)}"
    return Page(f"Commit {commit.sha[:7]}", parts, message.strip())


def _diffs(commit: CommitDetails, style: PageStyle) -> Iterator[str]:
    """Gives the diff of each file that may be shown. Our own records are no reading matter."""
    git, policy = style.project.git, style.project.consent.policy()
    changed = None
    with git.unless_partial():
        changed = [file for each in git.patches("--no-walk", commit.sha) for file in each.files]
    if changed is None:
        yield "This partial clone lacks the commit's files."
        return
    files = [each for each in changed if not (policy.is_sensitive(each.path) or each.path.startswith(f"{INTENTS}/"))]
    files.sort(key=lambda each: each.path.startswith(f"{CONTEXT}/"))
    for file in files[:_MAX_FILES]:
        lines = [line for hunk in file.hunks for line in (f"@@ {hunk.start}", *hunk.lines)]
        rest = [f"@@ and {count(len(lines) - _MAX_DIFF_LINES, 'more line')}"] if lines[_MAX_DIFF_LINES:] else []
        diff = [printable(line.rstrip().expandtabs(4)[:400]) for line in (*lines[:_MAX_DIFF_LINES], *rest)]
        yield f"{markdown.code(file.path)}\n{fenced(diff, 'diff')}"
    if hidden := len(changed) - len(files[:_MAX_FILES]):
        yield f"`git show {commit.sha[:7]}` has {count(hidden, 'more file')}."
    elif not changed:
        yield "It has no changed lines of its own."
