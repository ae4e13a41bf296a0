"""Adds context to a person's prompt: their editor, failed commands, findings, decisions and revival."""

import re
from collections.abc import Iterator
from functools import partial

from ctx_ls.base.text import count, digest
from ctx_ls.briefing.budget import Item, Section
from ctx_ls.briefing.wording import decision_line, plain, quoted
from ctx_ls.history.capture.shell_edits import prompt_hash
from ctx_ls.hooks.context import HookContext
from ctx_ls.hooks.on_start import brief

_MAX_READ = 100_000
_MAX_DECISIONS = 3
_MAX_REVIVAL_BYTES = 5000
# These tiers of old findings are sent, by whether the prompt asks for findings or only wraps up a change.
_TIERS_SENT = {True: ("immediate", "relevant"), False: ("immediate",)}
_COMPLETION = re.compile(
    r"\b(?:ship it|looks good|lgtm|ready (?:to|for) (?:commit|ship|merge|push|review)|wrap (?:it |this )?up|"
    r"(?:let's|please|now|and|then|ok,?|should (?:i|we)|can (?:i|we|you)) commit|"
    r"commit (?:this|that|it|these|the changes)|what(?:'s| is) (?:next|left)|what else|anything else|"
    r"that's (?:it|all)|(?:open|create) (?:a|the) (?:pr|pull request))\b|"
    r"(?:^\W*|\b(?:i'm|i am|we're|we are|are we|all|ok,?) )(?:done|finished|commit)\s*(?:[.!?,]|$|here|now|for)",
    re.I,
)
_QUESTION = re.compile(
    r"\b(?:any|show(?: me)?|list|what|which|remaining|outstanding|open|deferred)(?: \w+){0,3} "
    r"(?:issues|problems|errors|warnings|findings|lint\w*|coverage)\b|\bwhy\b.{0,30}\b(?:build|tests?|ci)\b.{0,20}\bfail",
    re.I,
)
_POINTS_AT_FAILURE = re.compile(
    r"\b(?:that|this|the|those|these|last|same) (?:\w+ )?(?:errors?|failures?|exception|traceback|crash)\b|"
    r"\bfailing tests?\b|\bwhy did (?:it|that|this) fail|\bwhat went wrong\b|^\W*(?:please )?fix (?:it|that)\W*$",
    re.I,
)
# A prompt such as "the error in the README" names its own error.
_NAMES_ITS_OWN = re.compile(
    r"\b(?:errors?|failures?|exception|crash) (?:in|on|of|at|when|message|handl\w+|page|code)s?\b", re.I
)


def on_prompt(hook: HookContext) -> list[Section]:
    text, settings = hook.event.prompt[:_MAX_READ].replace("\u2019", "'"), hook.settings
    if not text.strip():
        return []
    if settings.shell_edits and hook.may_capture:
        hook.attempt(lambda: hook.pending.update(prompt=prompt_hash(hook.policy.storable(hook.event.prompt))))
    parts = [
        (settings.brief, _due_brief),
        (settings.editor, _editor),
        (hook.remembers, _failures),
        (settings.deferred, _deferred),
        (settings.decisions, _decisions),
        (settings.revival, _revived),
    ]
    return [section for is_on, part in parts if is_on for section in hook.attempt(partial(part, hook, text))]


def _due_brief(hook: HookContext, text: str) -> Iterator[Section]:
    if hook.sent.get("brief", "due" if "start" in hook.dialect.unheard else "") == "due":
        yield from brief(hook)


def _editor(hook: HookContext, text: str) -> Iterator[Section]:
    editor = max(hook.project.editors.states(), key=lambda each: each.active_at, default=None)
    if editor and editor.active:
        path, span = plain(editor.active, 200), editor.selection
        is_selection = span is not None and (span.line, span.column) != (span.end_line, span.end_column)
        where = "" if span is None else f", at line {span.line}"
        if span and is_selection:
            first, last = span.line, span.end_line
            where = f", with lines {first}-{last} selected" if first < last else f", with line {last} selected"
        where += f" (cell {span.cell}, line {span.cell_line})" if span and span.cell else ""
        unsaved = " It has unsaved changes." if editor.active in hook.unsaved else ""
        # The item is sent again when the selection changes, but not when only the cursor moves.
        state = digest(path, where if is_selection else "", unsaved)
        yield Section("", [Item(f"The person has {path} open in their editor{where}.{unsaved}", "editor", state)])


def _failures(hook: HookContext, text: str) -> Iterator[Section]:
    if len(text) < 400 and _POINTS_AT_FAILURE.search(text):
        failures = hook.project.memory.open_failures(hook.event.conversation, or_others=not _NAMES_ITS_OWN.search(text))
        notes = [
            Item(
                f"- {quoted(each.name, 200)} {f'exited with {each.exit_code}' if each.exit_code else 'failed'}: "
                + quoted(each.detail, 500),
                f"failure {digest(each.name, each.detail)}",
            )
            for each in failures[:2]
        ]
        yield Section("Commands that failed lately, the latest first:", notes)


def _deferred(hook: HookContext, text: str) -> Iterator[Section]:
    opening = text if len(text) < 600 else f"{text[:300]}\n{text[-300:]}"
    is_asked = bool(_QUESTION.search(opening))
    if is_asked or _COMPLETION.search(opening):
        found = hook.project.finding_queries.for_agent()
        names = set(re.findall(r"[\w.-]*\w\.\w+", opening)) if is_asked else set()
        named = [each for each in found if each.file.rpartition("/")[2] in names]
        wanted = [each for each in found if each.is_new or each.tier in _TIERS_SENT[is_asked]]
        yield hook.findings_section("ctx-ls findings that are still open:", named or wanted, "deferred")
        if earlier := [each for each in named or wanted if hook.sent.get(f"deferred {digest(each.id)}")]:
            blocking = sum(each.blocking for each in earlier)
            amount = count(len(earlier), "ctx-ls finding") + (f" ({blocking:,} blocking)" if blocking else "")
            yield Section("", [Item(f"Still open, as told before: {amount}. `ctx findings` lists them.")])


def _decisions(hook: HookContext, text: str) -> Iterator[Section]:
    triggered = hook.project.decision_queries.triggered_by(text)
    fresh = [each for each in triggered if f"decision {each.id}" not in hook.sent]
    notes = [Item(decision_line(each), f"decision {each.id}") for each in fresh[:_MAX_DECISIONS]]
    yield Section("Decisions that bear on this:", notes, "search_decisions finds them", len(fresh) - len(notes))


def _revived(hook: HookContext, text: str) -> Iterator[Section]:
    if hook.project.layout.initialised:
        hook.catch_up()
    sent = {key.removeprefix("intent ") for key in hook.sent if key.startswith("intent ")}
    most = hook.event.max_tokens
    revived = hook.project.revival.revive(
        text,
        session=hook.event.session,
        told=sent,
        max_tokens=None if most is None else most * 3 // 4,
        max_bytes=_MAX_REVIVAL_BYTES,
    )
    if revived.text:
        hook.pending |= {f"intent {each.intent.id}": "" for each in revived.recalled}
        hook.pending |= {f"intent {revived.fix.sha}": ""} if revived.fix else {}
        yield Section("", [Item(revived.text)])
