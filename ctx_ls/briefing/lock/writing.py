"""Brings the tracked summaries up to date. A file that is right already is not touched."""

from pathlib import Path
from typing import Any

from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.briefing.lock.sections import Lock
from ctx_ls.briefing.sources import Sources
from ctx_ls.knowledge.decisions.markup import lowered
from ctx_ls.knowledge.decisions.places import INDEX
from ctx_ls.problems import CtxError
from ctx_ls.store.files import replace_file, writing
from ctx_ls.text import encode, read_text
from ctx_ls.yaml_text import edited, parse_yaml
from ctx_ls.yaml_writing import dumped, styled, without_blanks

_INDEX_HEADER = (
    "# Written by `ctx lock`. You may add `triggers`, `files` and `symbols` to a record here; they are kept.\n"
)


def write_file(path: Path, data: bytes) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
    replace_file(path, data, mode=mode, durable=True)


def write_lock(project: Sources, lock: Lock) -> list[str]:
    """Returns the files that changed."""
    if lock.is_changed:
        write_file(project.layout.inside(LOCK_FILE), encode(lock.text))
    return [LOCK_FILE] * lock.is_changed + write_index(project)


def write_index(project: Sources) -> list[str]:
    path = project.layout.inside(INDEX)
    before = read_text(path, INDEX) if path.exists() else ""
    try:
        data = parse_yaml(before, INDEX)
    except CtxError as error:
        project.notice(str(error))
        return []
    old: Any = data.get("decisions") if isinstance(data, dict) else data
    if not isinstance(old or [], list) or (data and old is None):
        return []
    # An entry without a path is a person's own, and may be all that gives its record a title or a status.
    theirs = [entry for entry in old or [] if not lowered(entry).get("path")]
    described = {found.path for entry in theirs if (found := project.decisions.named(str(lowered(entry).get("id"))))}
    by_path = {str(lowered(entry).get("path")): entry for entry in old or []}
    entries = theirs + [
        without_blanks(
            by_path.get(each.path, {})
            | {"id": each.id, "title": each.title, "status": each.status, "date": each.date, "path": each.path}
        )
        for each in project.decisions.all()
        if each.path not in described
    ]
    if before and entries == (old or []):
        return []

    def update(document: Any) -> None:
        if isinstance(document, list):
            document[:] = map(styled, entries)
        else:
            document["decisions"] = styled(entries)

    write_file(
        path, encode(edited(before, update) if before else _INDEX_HEADER + dumped({"version": 1, "decisions": entries}))
    )
    return [INDEX]
