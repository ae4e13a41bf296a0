"""Predicts the edits that a shell command will make to the files that it names."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from ctx_ls.agents.common.hook_events import FileEdit, TextReplacement
from ctx_ls.agents.common.shell.effects import existing_paths
from ctx_ls.agents.common.shell.sed import sed_in_place
from ctx_ls.agents.common.shell.steps import Step, is_literal_path, native_path, steps_of
from ctx_ls.agents.common.shell.written_text import written_by

FilesIn = Callable[[Path], list[Path]]
_MAX_EDITS = 500
_REMOVES = re.compile(r"(?:rm|unlink|git rm(?!.* (?:--cached|-n|--dry-run)\b)) ")
_MOVES = re.compile(r"(?:mv|git mv(?!.* (?:-n|--dry-run)\b)) ")
_SHOWS_COMMITTED = re.compile(r"git show (?:HEAD|@):(.+)")
_OVERWRITES = re.compile(r"(?:tee|truncate|perl(?=.* -\w*i)) ")


def planned_edits(command: str, cwd: str, files_in: FilesIn) -> list[FileEdit]:
    """Returns the edits. One without text says only that its file changes. `files_in` lists a folder."""
    steps, edits = steps_of(command, cwd), list[FileEdit]()
    for number, step in enumerate(steps):
        if step.folder is not None:
            shown = {path: (text, is_appended) for path, text, is_appended in written_by(steps, number)}
            edits += islice(_edits_of(step, step.folder, shown, files_in), _MAX_EDITS - len(edits))
    return edits


def _edits_of(step: Step, folder: str, shown: dict[str, tuple[str, bool]], files_in: FilesIn) -> Iterator[FileEdit]:
    operands = step.operands[1:] if step.program == "git" else step.operands

    def existing(words: list[str]) -> list[Path]:
        return [path for word in words for path in existing_paths(word, folder)]

    def within(path: Path) -> list[Path]:
        return [] if path.is_symlink() else files_in(path) if path.is_dir() else [path]

    for path, (text, is_appended) in shown.items():
        if is_literal_path(path):
            yield FileEdit(os.path.join(folder, path), [TextReplacement("", text)], None if is_appended else text)
    if restored := _SHOWS_COMMITTED.fullmatch(" ".join(step.words)):
        ending = os.sep + os.path.normpath(restored[1])
        if all(
            not is_appended and os.path.abspath(os.path.join(folder, path)).endswith(ending)
            for path, is_appended in step.outputs
        ):
            return  # Like `git restore`, this only discards changes.
    unshown = (path for path, _ in step.outputs if path not in shown and is_literal_path(path))
    yield from (FileEdit(os.path.join(folder, path)) for path in unshown)
    if step.program == "sed" and (sed := sed_in_place(step.words[1:])):
        rewrite = sed.applied if sed.is_complete else None
        yield from (FileEdit(str(path), rewrite=rewrite) for path in existing(sed.files))
    elif _OVERWRITES.match(step.line):
        others = [word for word in operands if native_path(word) not in shown or not is_literal_path(word)]
        yield from (FileEdit(str(path)) for path in existing(others))
    elif _REMOVES.match(step.line):
        yield from (FileEdit(str(file), deletes=True) for path in existing(operands) for file in within(path))
    elif (step.program == "cp" or _MOVES.match(step.line)) and operands and is_literal_path(operands[-1]):
        target = Path(folder, native_path(operands[-1]))
        for source in existing(operands[:-1]):
            destination = target / source.name if os.path.isdir(target) else target
            for file in within(source):
                yield FileEdit(str(destination / os.path.relpath(file, source)), moved_from=str(file))
                if step.program != "cp":
                    yield FileEdit(str(file), deletes=True)
