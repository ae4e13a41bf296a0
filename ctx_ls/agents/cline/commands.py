"""Spells out a command of Cline's `run_commands`, which is either text or a program with arguments."""

import shlex


def command_line(given: object) -> str:
    if not isinstance(given, dict):
        return str(given)
    words = given.get("args") or []
    return f"{given.get('command')} {shlex.join(map(str, words if isinstance(words, list) else [words]))}".rstrip()
