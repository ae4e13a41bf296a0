"""Findings that a conversation was told of. One that was mended is news again if it comes back."""

from collections.abc import Iterable

from ctx_ls.briefing.hooks.scene import Scene
from ctx_ls.findings.model import Observed
from ctx_ls.text import digest, file_stamp

_OCCASIONS = ("finding", "deferred")
_MAX_RECHECKED = 3


def _told(scene: Scene) -> dict[str, str]:
    """Their files, by their keys."""
    return {key: path for key, path in scene.said.items() if path and key.partition(" ")[0] in _OCCASIONS}


def forget_mended(scene: Scene, path: str, quick: Iterable[Observed]) -> None:
    """`quick` is what the quick checkers find in the file now."""
    if keys := [key for key, file in _told(scene).items() if file == path]:
        present = {
            digest(each.id)
            for each in (*quick, *scene.project.findings.table.of_file(path, "slow", "added", "forwarded"))
        }
        scene.marks |= {key: "" for key in keys if key.partition(" ")[2] not in present}
    scene.marks[f"edited {path}"] = str(file_stamp(scene.project.root / path))


def forget_mended_elsewhere(scene: Scene) -> None:
    """By the person, or by git: in files that have changed since a hook last checked them."""
    stamps = {path: str(file_stamp(scene.project.root / path)) for path in _told(scene).values()}
    changed = [path for path, stamp in stamps.items() if scene.said.get(f"edited {path}", stamp) != stamp]
    for path in changed[:_MAX_RECHECKED]:
        inspection = scene.project.findings.inspector.inspect(path, scene.text(path) or "", with_style=False)
        if inspection.complete:
            forget_mended(scene, path, inspection.findings)
