"""Brings the tracked summaries up to date. A file that is right already is not touched."""

from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.briefing.lock.sections import Lock, shared_decisions
from ctx_ls.briefing.sources import Sources
from ctx_ls.knowledge.decisions.index_file import IndexFile
from ctx_ls.knowledge.decisions.places import INDEX
from ctx_ls.store.files import rewrite_text


def write_lock(project: Sources, lock: Lock) -> list[str]:
    """Returns the files that changed."""
    if lock.is_changed:
        rewrite_text(project.layout.inside(LOCK_FILE), LOCK_FILE, lock.text)
    return [LOCK_FILE] * lock.is_changed + write_index(project)


def write_index(project: Sources) -> list[str]:
    index = IndexFile(project.layout, {each.path for each in project.decisions.all()})
    if (text := index.updated(shared_decisions(project), project.scan.policy.redact)) == index.on_disk:
        return []
    rewrite_text(project.layout.inside(INDEX), INDEX, text)
    return [INDEX]
