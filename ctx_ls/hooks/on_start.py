"""Sends the project's brief when a conversation starts, and again after its compaction."""

from collections.abc import Iterator

from ctx_ls.briefing.budget import Item, Section
from ctx_ls.briefing.lock.file import stored_facts
from ctx_ls.briefing.wording import AS_DATA, FAULTY_RULES, constraint_line, plain, quoted, summary_lines
from ctx_ls.hooks.context import HookContext

_MAX_LISTED = 60
_MAX_FACTS = 8


def on_start(hook: HookContext) -> list[Section]:
    memory = hook.memory
    hook.attempt(memory.forget_old)
    if hook.event.source in ("compact", "clear"):
        hook.attempt(lambda: memory.forget_sent(hook.event.conversation))
    return hook.attempt(lambda: brief(hook) if hook.sent.get("brief") != "given" else None)


def brief(hook: HookContext) -> Iterator[Section]:
    if not hook.settings.brief:
        return
    project = hook.project
    hook.pending["brief"] = "given"
    opening = (
        f"ctx-ls keeps the context of {plain(project.root.name, 80)}. Before you change code that you did not write, "
        "ask why it is there: the get_intent_for_file tool, or `ctx why FILE:LINE`."
    )
    yield Section("", [Item(opening)])
    yield from hook.attempt(lambda: _findings(hook))
    rules = sorted(project.constraints.active(), key=lambda each: not each.is_enforced)
    warning = [Item(FAULTY_RULES)] if project.constraints.rulebook.faults else []
    notes = [*warning, *(Item(constraint_line(each)) for each in rules)]
    yield Section("Constraints:", notes, "`ctx constraints` lists them")
    decisions = [each for each in reversed(project.decisions.all()) if each.binds]
    titles = [Item(f"- {plain(each.id, 40)} {plain(each.title, 100)}") for each in decisions[:_MAX_LISTED]]
    yield Section("Decisions:", titles, "search_decisions finds them", len(decisions) - len(titles))
    yield from hook.attempt(lambda: _work(hook))
    lines = [line for line in summary_lines(stored_facts(project.layout)) if line]
    yield Section("The project:", list(map(Item, lines[:_MAX_FACTS])))


def _findings(hook: HookContext) -> Iterator[Section]:
    if not hook.without_worker and (service := hook.project.findings).publisher.is_on:
        # The worker may not have seen the last moment's changes.
        service.disk.check({each.file for each in service.table.findings() if each.is_new} & {*service.disk.stale()})
    found = hook.project.finding_queries.for_agent(refresh=hook.without_worker)
    yield hook.findings_section("Needs attention now:", [each for each in found if each.tier == "immediate"])


def _work(hook: HookContext) -> Iterator[Section]:
    hook.catch_up()
    notes = [
        Item(f"- {each.timestamp[:10]} {quoted(each.headline, 140)} ({plain(', '.join(each.files), 100)})")
        for each in hook.project.intents.recent_work()
    ]
    yield Section(f"Recent work. {AS_DATA}", notes)
