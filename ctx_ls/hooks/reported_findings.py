"""Findings that a conversation was told of. One that was mended is news again if it comes back."""

from collections.abc import Iterable

from ctx_ls.base.text import digest, file_stamp
from ctx_ls.findings.model import Observed
from ctx_ls.hooks.context import HookContext

_OCCASIONS = ("finding", "deferred")
_MAX_RECHECKED = 3


def _told(hook: HookContext) -> dict[str, str]:
    """Their files, by their keys."""
    return {key: path for key, path in hook.said.items() if path and key.partition(" ")[0] in _OCCASIONS}


def forget_mended(hook: HookContext, path: str, quick: Iterable[Observed]) -> None:
    """`quick` is what the quick checkers find in the file now."""
    if keys := [key for key, file in _told(hook).items() if file == path]:
        present = {
            digest(each.id)
            for each in (*quick, *hook.project.findings.table.of_file(path, "slow", "added", "forwarded"))
        }
        hook.marks |= {key: "" for key in keys if key.partition(" ")[2] not in present}
    hook.marks[f"edited {path}"] = str(file_stamp(hook.project.root / path))


def forget_mended_elsewhere(hook: HookContext) -> None:
    """By the person, or by git: in files that have changed since a hook last checked them."""
    stamps = {path: str(file_stamp(hook.project.root / path)) for path in _told(hook).values()}
    changed = [path for path, stamp in stamps.items() if hook.said.get(f"edited {path}", stamp) != stamp]
    for path in changed[:_MAX_RECHECKED]:
        inspection = hook.project.findings.inspector.inspect(path, hook.text(path) or "", with_style=False)
        if inspection.complete:
            forget_mended(hook, path, inspection.findings)
