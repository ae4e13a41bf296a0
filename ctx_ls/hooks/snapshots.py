"""Records the state of files before a tool runs. It stores no text, only a two-byte hash of each line."""

import time
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ctx_ls.agents.common.hook_events import FileEdit
from ctx_ls.agents.common.shell.effects import named_paths, only_reads
from ctx_ls.base.text import digest, file_stamp, matching_lines, split_lines
from ctx_ls.history.attribution.tokens import normalised
from ctx_ls.history.guard.undone_intents import FormerText, short_hashes
from ctx_ls.hooks.context import HookContext

_MAX_FILES = 100
_MAX_BYTES = 1_000_000


@dataclass
class Snapshot:
    time: float
    is_whole: bool = True
    """Whether every named file was recorded, so that one missing from `files` did not exist."""
    files: dict[str, tuple[str, str, str]] = field(default_factory=dict)
    """Each file's stamp, token digest and line hashes."""
    unsaved: list[str] = field(default_factory=list)
    cwd: str = ""
    """The folder in which the tool started. Afterwards, Claude Code reports the one that a `cd` led to."""
    head: str | None = None
    """The commit at HEAD, if the command may commit."""
    removed: list[str] = field(default_factory=list)
    """The files that the command deletes, not counting those that it moves."""

    @property
    def since(self) -> float:
        """The earliest modification time of a file written afterwards, allowing for a coarse file system clock."""
        return self.time - 0.05


def token_digest(text: str) -> str:
    """Returns a digest that ignores formatting."""
    return digest(" ".join(filter(None, map(normalised, split_lines(text)))))


def named_files(hook: HookContext) -> Iterator[str]:
    """Yields the files that the call names, and then those in the folders that it names."""
    event, project = hook.event, hook.project
    names: list[str | Path] = [edit.path for edit in event.edits] or list(named_paths(event.command, event.cwd))
    paths = [path for path in dict.fromkeys(map(hook.relative, names)) if path and path != "."]
    yield from (path for path in paths if (project.root / path).is_file())
    if any(word in event.command for word in ("find ", "xargs", "$(")):
        folders = (path for path in paths if (project.root / path).is_dir())
        yield from (file for folder in islice(folders, 3) for file in project.tree.files(folder))


def take(hook: HookContext, edits: list[tuple[str, FileEdit]]) -> None:
    event, settings = hook.event, hook.settings
    is_needed = settings.guard or settings.shell_edits or settings.findings
    if not is_needed or (not event.edits and only_reads(event.command)):
        return
    snapshot, room = Snapshot(time.time(), unsaved=sorted(hook.unsaved), cwd=event.cwd), _MAX_BYTES
    if event.command:
        moved = {edit.moved_from for _, edit in edits}
        snapshot.removed = [path for path, edit in edits if edit.deletes and edit.path not in moved][:_MAX_FILES]
        snapshot.head = hook.project.git.head() if "commit" in event.command else None
    for path in dict.fromkeys([*named_files(hook), *snapshot.removed]):
        stamp = file_stamp(hook.project.root / path)
        if len(snapshot.files) >= _MAX_FILES or not stamp or stamp[1] > room:
            snapshot.is_whole = False
        elif not hook.policy.is_sensitive(path) and (text := hook.text(path)) is not None:
            hashes = b64encode(array("H", short_hashes(split_lines(text))).tobytes()).decode()
            snapshot.files[path], room = (str(stamp), token_digest(text), hashes), room - stamp[1]
    hook.memory.keep_snapshot(event.call_key, vars(snapshot))


def recall(hook: HookContext) -> Snapshot | None:
    kept = hook.memory.take_snapshot(hook.event.call_key)
    return Snapshot(**kept) if kept else None


def before_of(
    hook: HookContext, snapshot: Snapshot, path: str, text: str, quoted: str = "", likely: str | None = None
) -> FormerText:
    """Rebuilds the former text. A removed line is looked up in `quoted` and the commit, or gets a placeholder."""
    hashes, lines = list(array("H", b64decode(snapshot.files[path][2]))), split_lines(text)
    # The hashes ignore brackets and indentation, so a whole text that fits them says more.
    for candidate in (likely, hook.project.findings.context.committed(path)):
        if candidate is not None and (known_text := FormerText.of(candidate)).hashes == hashes:
            return known_text
    kept = {was: lines[now] for now, was in matching_lines(hashes, short_hashes(lines)).items()}
    gone = {line_hash for number, line_hash in enumerate(hashes) if line_hash and number not in kept}
    others = [*split_lines(hook.project.findings.context.committed(path) or ""), *split_lines(quoted)] if gone else []
    known = {0: "", **dict(zip(short_hashes(others), others, strict=True))}
    former = [kept[at] if at in kept else known.get(each, f"gone{each}") for at, each in enumerate(hashes)]
    return FormerText(former, hashes)
