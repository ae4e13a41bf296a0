"""Forgets that a finding was sent once it is fixed, so that it is reported again if it comes back."""

from collections.abc import Iterable

from ctx_ls.base.text import digest, file_stamp
from ctx_ls.findings.model import Observed
from ctx_ls.hooks.context import HookContext

_OCCASIONS = ("finding", "deferred")
_MAX_RECHECKED = 3


def _sent_findings(hook: HookContext) -> dict[str, str]:
    """Returns the file of each finding that was sent to this conversation, by key."""
    return {key: path for key, path in hook.sent.items() if path and key.partition(" ")[0] in _OCCASIONS}


def forget_fixed(hook: HookContext, path: str, quick: Iterable[Observed]) -> None:
    """`quick` is what the quick checkers find in the file now."""
    if keys := [key for key, file in _sent_findings(hook).items() if file == path]:
        others = hook.project.findings.table.of_file(path, "slow", "added", "forwarded")
        present = {digest(each.id) for each in (*quick, *others)}
        hook.pending |= {key: "" for key in keys if key.partition(" ")[2] not in present}
    hook.pending[f"edited {path}"] = str(file_stamp(hook.project.root / path))


def forget_fixed_elsewhere(hook: HookContext) -> None:
    """Rechecks files that the person or git changed since a hook last checked them."""
    stamps = {path: str(file_stamp(hook.project.root / path)) for path in _sent_findings(hook).values()}
    changed = [path for path, stamp in stamps.items() if hook.sent.get(f"edited {path}", stamp) != stamp]
    for path in changed[:_MAX_RECHECKED]:
        inspection = hook.project.findings.inspector.inspect(path, hook.text(path) or "", with_style=False)
        if inspection.complete:
            forget_fixed(hook, path, inspection.findings)
