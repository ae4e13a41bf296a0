"""Edits that a shell command shows in full: heredocs, `echo` into a file, and literal `sed` substitutions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctx_ls.agents.common.log_events import Change
from ctx_ls.agents.common.shell.sed import sed_in_place
from ctx_ls.agents.common.shell.steps import Step, is_literal_path, steps_of
from ctx_ls.base import lazy

_MAY_WRITE = lazy.regex(r"<<|\b(?:sed|echo|printf)\b")


class Written(NamedTuple):
    path: str
    text: str
    is_appended: bool


def shell_changes(command: str, key: str, time: float, cwd: str | None) -> list[Change]:
    """The command must have succeeded."""
    changes: list[Change] = []
    steps = steps_of(command, cwd or "") if _MAY_WRITE.search(command) else ()
    for number, step in enumerate(steps):
        if not step.is_certain or step.folder is None or step.is_fed:
            continue
        writes = [(path, [("", text)], not is_appended) for path, text, is_appended in written_by(steps, number)]
        if step.program == "sed" and (sed := sed_in_place(step.words[1:])) and sed.substitutions:
            writes = [(path, [each[:2] for each in sed.substitutions], False) for path in sed.files]
        for path, parts, blind in writes:
            if is_literal_path(path):
                changes.append(
                    Change(f"{key}#{len(changes)}", time, path, step.folder or None, parts, "inferred", blind)
                )
    return changes


def patch_folder(command: str, cwd: str) -> str:
    """Where the paths of the command's `apply_patch` start."""
    patching = (step for step in steps_of(command, cwd) if step.program in ("apply_patch", "applypatch"))
    return next((step.folder for step in patching if step.folder), cwd)


def written_by(steps: Sequence[Step], number: int) -> Iterator[Written]:
    """The files that one of the steps fills with text which the command holds."""
    step = steps[number]
    if step.program == "tee":
        text = _printed(steps[number - 1]) if number and step.before == "|" else step.body
        targets = [(path, not {"-a", "--append"}.isdisjoint(step.words)) for path in step.operands]
    else:
        text, targets = _printed(step), step.outputs[-1:]
    yield from (Written(path, text, is_appended) for path, is_appended in targets if text is not None)


def _printed(step: Step) -> str | None:
    program, arguments = step.program, step.words[1:]
    if program == "cat" and not arguments:
        return step.body
    if program == "echo" and arguments[:1] == ["-n"]:
        return " ".join(arguments[1:])
    if program == "echo" and arguments[:1] != ["-e"]:
        return " ".join(arguments) + "\n"
    if program == "printf" and arguments[:1] == ["%s\\n"]:
        return "\n".join(arguments[1:]) + "\n"
    if program == "echo" or (program == "printf" and len(arguments) == 1):
        return arguments[-1].replace("\\n", "\n").replace("\\t", "\t") + "\n" * (program == "echo")
    return None
