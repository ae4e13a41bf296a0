"""From an event to its reply. The worker and a hook on its own both call this."""

from ctx_ls.briefing.budget import Section, compose
from ctx_ls.briefing.hooks import dialects
from ctx_ls.briefing.hooks.events import HookEvent
from ctx_ls.briefing.hooks.scene import Scene
from ctx_ls.briefing.sources import Sources
from ctx_ls.store.files import impatiently

# Claude Code cuts what a hook says above 10,000 characters, and Codex at about as many bytes.
MAX_BYTES = 9_000
_PATIENCE_SECONDS = 2


def respond(project: Sources, event: HookEvent, *, alone: bool) -> bytes:
    scene = Scene(project, event, alone=alone)
    if not scene.settings.enabled:
        return b""
    with impatiently(_PATIENCE_SECONDS):
        sections, deny = _sections(scene)
        text, notes = compose(sections, _budget(scene), MAX_BYTES)
        marks = scene.marks | {note.key: note.state for note in notes if note.key}
        scene.attempt(lambda: project.memory.mark(event.conversation, marks))
    return dialects.reply(event, text, deny=deny)


def _budget(scene: Scene) -> int:
    # A denial must never be lost for want of room.
    if scene.event.kind == "before":
        return MAX_BYTES
    most = MAX_BYTES if scene.event.max_tokens is None else scene.event.max_tokens
    return min(most, scene.settings.brief_tokens) if scene.event.kind == "start" else most


def _sections(scene: Scene) -> tuple[list[Section], bool]:
    """And whether they are a denial. Each kind's module is imported only for it: a hook on its own pays for that."""
    project, event = scene.project, scene.event
    if event.kind == "start":
        from ctx_ls.briefing.hooks.start import at_start

        return at_start(scene), False
    if event.kind == "prompt":
        from ctx_ls.briefing.hooks.prompt import on_prompt

        return on_prompt(scene), False
    if event.kind == "before":
        from ctx_ls.briefing.hooks.before import before_tool

        return before_tool(scene)
    if event.kind == "after":
        from ctx_ls.briefing.hooks.after import after_tool

        return after_tool(scene), False
    # Gemini CLI announces an automatic compression before nearly every request, so only a manual one counts.
    if event.kind == "compact" and event.source == "manual":
        project.memory.unsay(event.conversation)
        scene.marks["brief"] = "due"
    if event.kind == "stop" and scene.alone and scene.may_capture:
        scene.catch_up()
        project.intake.publish(thorough=False)
    return [], False
