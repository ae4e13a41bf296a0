"""Finds the edits whose text is in a shell command: heredocs, `echo` into a file, and literal `sed` substitutions."""

from collections.abc import Iterator, Sequence

from ctx_ls.agents.common.log_events import Change
from ctx_ls.agents.common.shell.sed import sed_in_place
from ctx_ls.agents.common.shell.steps import Step, is_literal_path, native_path, steps_of
from ctx_ls.base import lazy

_MAY_WRITE = lazy.regex(r"<<|\b(?:sed|echo|printf)\b")


def shell_changes(command: str, key: str, time: float, cwd: str | None) -> list[Change]:
    """Returns the changes made by a command that succeeded."""
    changes: list[Change] = []
    steps = steps_of(command, cwd or "") if _MAY_WRITE.search(command) else ()
    for number, step in enumerate(steps):
        if not step.is_certain or step.folder is None or step.is_fed:
            continue
        writes = [(path, [("", text)], not is_appended) for path, text, is_appended in written_by(steps, number)]
        if step.program == "sed" and (sed := sed_in_place(step.words[1:])) and sed.substitutions:
            writes = [(native_path(path), [each[:2] for each in sed.substitutions], False) for path in sed.files]
        for path, parts, blind in writes:
            if is_literal_path(path):
                numbered = f"{key}#{len(changes)}"
                changes.append(Change(numbered, time, path, step.folder or None, parts, "inferred", blind))
    return changes


def patch_folder(command: str, cwd: str) -> str:
    """Returns the folder in which the command runs `apply_patch`."""
    patching = (step for step in steps_of(command, cwd) if step.program in ("apply_patch", "applypatch"))
    return next((step.folder for step in patching if step.folder), cwd)


def written_by(steps: Sequence[Step], number: int) -> Iterator[tuple[str, str, bool]]:
    """Yields (path, text, is_appended) for each file to which a step writes text that is in the command."""
    step = steps[number]
    if step.program == "tee":
        text = _printed(steps[number - 1]) if number and step.operator == "|" else step.heredoc
        targets = [(native_path(path), not {"-a", "--append"}.isdisjoint(step.words)) for path in step.operands]
    else:
        text, targets = _printed(step), step.outputs[-1:]
    yield from ((path, text, is_appended) for path, is_appended in targets if text is not None)


def _printed(step: Step) -> str | None:
    program, arguments = step.program, step.words[1:]
    if program == "cat" and not arguments:
        return step.heredoc
    if program == "echo" and arguments[:1] == ["-n"]:
        return " ".join(arguments[1:])
    if program == "echo" and arguments[:1] != ["-e"]:
        return " ".join(arguments) + "\n"
    if program == "printf" and arguments[:1] == ["%s\\n"]:
        return "\n".join(arguments[1:]) + "\n"
    if program == "echo" or (program == "printf" and len(arguments) == 1):
        return arguments[-1].replace("\\n", "\n").replace("\\t", "\t") + "\n" * (program == "echo")
    return None
