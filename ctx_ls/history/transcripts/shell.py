"""Edits that a shell command shows in full: heredocs, `echo` into a file, and literal `sed` substitutions."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from ctx_ls.history.transcripts.events import Change

_MAY_WRITE = re.compile(r"<<|\bsed\b|\b(?:echo|printf)\b.*>", re.S)
_HEREDOC = re.compile(r"""(?<!<)<<(?!<)-?[ \t]*(['"\\]?)([\w.-]+)['"]?([^\n]*)\n(.*?)^\t*\2[ \t]*$""", re.S | re.M)
_BODY = "__heredoc_"
_BACK_REFERENCE = re.compile(r"(?<!\\)&|\\[\dULEul]")
_CONTROL_FLOW = {"if", "for", "while", "until", "case", "function", "||", "(", "{"}


def shell_changes(command: str, key: str, time: float, cwd: str | None) -> list[Change]:
    """The command must have succeeded."""
    if not _MAY_WRITE.search(command):
        return []
    bodies: dict[str, str] = {}

    def lift(heredoc: re.Match[str]) -> str:
        name = f"{_BODY}{len(bodies)}"
        bodies[name] = heredoc[4]
        return f" {name} {heredoc[3]}"

    changes: list[Change] = []
    for words in _simple_commands(_HEREDOC.sub(lift, command)):
        if words[0] in ("cd", "pushd", "popd"):
            if len(words) != 2 or not _is_literal_path(words[1]) or not (cwd or os.path.isabs(words[1])):
                break  # from here on, we cannot tell where a relative path leads
            cwd = os.path.join(cwd or "", words[1])
        for path, parts, blind in _writes(words, bodies):
            if _is_literal_path(path):
                changes.append(Change(f"{key}#{len(changes)}", time, path, cwd, parts, "inferred", blind))
    return changes


def _simple_commands(script: str) -> Iterator[list[str]]:
    """Those that certainly ran: everything before the first branch or loop."""
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars=";&|<>()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    try:
        for word in [*lexer, ";"]:
            if word and not word.strip(";&\n"):
                if words and not words[0].startswith("#"):
                    yield words
                words = []
            elif word in _CONTROL_FLOW and (word == "||" or not words):
                return
            else:
                words.append(word)
    except ValueError:
        return


def _is_literal_path(path: str) -> bool:
    return bool(path) and not re.search(r"[$`*?~]|^-", path)


def _writes(words: list[str], bodies: dict[str, str]) -> Iterator[tuple[str, list[tuple[str, str]], bool]]:
    body = next((bodies[word] for word in words if word in bodies), None)
    words = [word for word in words if word not in bodies]
    if body is not None and words[:3] == ["cat", "|", "tee"]:
        words = words[2:]
    if not words or "|" in words:
        return
    if words[0] == "sed":
        yield from _sed(words[1:])
    elif words[0] == "tee" and body is not None:
        targets = words[1 : words.index(">") if ">" in words else None]
        yield from ((path, [("", body)], "-a" not in words) for path in targets)
    elif len(words) >= 3 and words[-2] in (">", ">>"):
        text = body if words[:-2] == ["cat"] else _printed(words[:-2])
        if text is not None:
            yield words[-1], [("", text)], words[-2] == ">"


def _printed(words: list[str]) -> str | None:
    program, *arguments = words
    if program == "echo" and arguments[:1] != ["-e"]:
        return " ".join(arguments) + "\n"
    if program == "printf" and arguments[:1] == ["%s\\n"]:
        return "\n".join(arguments[1:]) + "\n"
    if program == "echo" or (program == "printf" and len(arguments) == 1):
        return arguments[-1].replace("\\n", "\n").replace("\\t", "\t")
    return None


def _sed(arguments: list[str]) -> Iterator[tuple[str, list[tuple[str, str]], bool]]:
    if not any(re.match(r"-[Er]?i|--in-place", word) for word in arguments):
        return
    scripts = [word for flag, word in pairwise(arguments) if flag == "-e"]
    operands = [word for word in arguments if word and not word.startswith("-") and word not in scripts]
    if not scripts:
        scripts, operands = operands[:1], operands[1:]
    substitution = re.compile(r"(?:^|[;\n])\s*(?:\d+(?:,\d+)?)?s([^\w\s\\])((?:\\.|(?!\1).)*)\1((?:\\.|(?!\1).)*)\1")
    parts = [
        (_unescaped(old.removeprefix("^").removesuffix("$")), _unescaped(new))
        for script in scripts
        for _, old, new in substitution.findall(script)
        if not _BACK_REFERENCE.search(new)
    ]
    if parts:
        yield from ((path, parts, False) for path in operands)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)
