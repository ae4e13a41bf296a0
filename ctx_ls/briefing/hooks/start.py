"""The project's brief, at a conversation's start and after its compaction."""

from collections.abc import Iterator

from ctx_ls.briefing.budget import Note, Section
from ctx_ls.briefing.hooks.scene import Scene
from ctx_ls.briefing.lock.file import stored_facts
from ctx_ls.briefing.overview import current_findings, recent_work, summary_lines
from ctx_ls.briefing.wording import AS_DATA, FAULTY_RULES, constraint_line, plain, quoted

_MAX_LISTED = 60
_MAX_FACTS = 8


def at_start(scene: Scene) -> list[Section]:
    memory = scene.project.memory
    scene.attempt(memory.forget_old)
    if scene.event.source in ("compact", "clear"):
        scene.attempt(lambda: memory.unsay(scene.event.conversation))
    return scene.attempt(lambda: brief(scene) if scene.said.get("brief") != "given" else None)


def brief(scene: Scene) -> Iterator[Section]:
    if not scene.settings.brief:
        return
    project = scene.project
    scene.marks["brief"] = "given"
    opening = (
        f"ctx-ls keeps the context of {plain(project.root.name, 80)}. Before you change code that you did not write, "
        "ask why it is there: the get_intent_for_file tool, or `ctx blame FILE:LINE`."
    )
    yield Section("", [Note(opening)])
    yield from scene.attempt(lambda: _findings(scene))
    rules = sorted(project.constraints.active(), key=lambda each: not each.is_enforced)
    warning = [Note(FAULTY_RULES)] if project.constraints.rulebook.faults else []
    notes = [*warning, *(Note(constraint_line(each)) for each in rules)]
    yield Section("Constraints:", notes, "`ctx constraints` lists them")
    decisions = [each for each in reversed(project.decisions.all()) if each.binds]
    titles = [Note(f"- {plain(each.id, 40)} {plain(each.title, 100)}") for each in decisions[:_MAX_LISTED]]
    yield Section("Decisions:", titles, "search_decisions finds them", len(decisions) - len(titles))
    yield from scene.attempt(lambda: _work(scene))
    lines = [line for line in summary_lines(stored_facts(project.layout)) if line]
    yield Section("The project:", list(map(Note, lines[:_MAX_FACTS])))


def _findings(scene: Scene) -> Iterator[Section]:
    if not scene.alone and (desk := scene.project.findings).board.is_on:
        # The worker may not have seen the last moment's changes.
        desk.disk.check({each.file for each in desk.table.findings() if each.is_new} & {*desk.disk.stale()})
    urgent = [each for each in current_findings(scene.project, refresh=scene.alone) if each.tier == "immediate"]
    yield scene.listing("Needs attention now:", urgent)


def _work(scene: Scene) -> Iterator[Section]:
    scene.catch_up()
    notes = [
        Note(f"- {each.timestamp[:10]} {quoted(each.headline, 140)} ({plain(', '.join(each.files), 100)})")
        for each in recent_work(scene.project)
    ]
    yield Section(f"Recent work. {AS_DATA}", notes)
