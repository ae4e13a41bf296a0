"""Splits a shell command into the simple commands that it runs. It accepts any input without raising."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from ctx_ls.base import lazy

MAX_COMMAND = 1_000_000
_MAX_STEPS = 1000
_MAX_DEPTH = 3
_SUBSTITUTION = r"\$\((?>(?:[^()]|\((?>(?:[^()]|\([^()]*+\))*)\))*)\)|`[^`]*+`"
_TOKEN = lazy.regex(
    r"(?>(?:[ \t\r]|\\\n|#[^\n]*)*)(?:(?P<redirect>(?:\d|&)?(?:<<<|<<-?|>>|>\||[<>]&?))|(?P<joint>&&|\|[|&]?|[;&()\n])|"
    rf"""(?P<word>(?>(?:{_SUBSTITUTION}|'[^']*+'?|"(?>(?:[^"\\]|\\.)*)"?|\\.?|[^ \t\r\n;&|<>()'"\\])+)))""",
    re.S,
)
_QUOTING = lazy.regex(r"""'([^']*)'?|"((?>(?:[^"\\]|\\.)*))"?|\\(.)""", re.S)
_NESTED = lazy.regex(rf"""'[^']*+'|\\.|"((?>(?:[^"\\]|\\.)*))"|({_SUBSTITUTION})""", re.S)
# The text in `git commit -m "$(cat <<'END' ...)"` is prose, so its quotes and brackets must not be parsed.
_INNER_HEREDOC = lazy.regex(r"""\$\(\s*+cat +<<-? *['"\\]?(\w++)['"]?[ \t]*\n.*?(?:^[ \t]*\1\s*\)|\Z)""", re.S | re.M)
_BRANCHES = {"if", "for", "while", "until", "case", "function", "{"}
_KEYWORDS = {"if", "while", "until", "then", "do", "else", "elif", "!", "{", "}", "fi", "done", "esac"}
_SHELLS = {"sh", "bash", "zsh", "dash"}
# These programs run the rest of their arguments.
_WRAPPER = lazy.regex(
    r"(?:sudo|env|time|exec|command(?! -[vV])|nice(?: -n \d+)?|nohup|timeout(?: -\S+)* \S+|npx|bunx|uvx|"
    r"xargs(?: -[InPLd] \S+| -\S+)*|(?:uv|poetry|pipenv|pdm|hatch|pipx) run(?: --(?:with|extra|group|python) \S+)*|"
    r"(?:bundle|pnpm|npm|yarn) (?:exec|dlx)|python[\d.]* -m)(?: -\S+)* "
)


@dataclass
class Step:
    words: list[str] = field(default_factory=list)
    """The program and its arguments, without variables, redirections, and wrappers such as `sudo` and `uv run`."""
    folder: str | None = None
    """The working folder, or None if it is unknown."""
    outputs: list[tuple[str, bool]] = field(default_factory=list)
    """The files that its standard output goes to, each with whether it is appended."""
    heredoc: str | None = None
    operator: str = ""
    """The operator that leads to it, such as `&&` or `|`."""
    is_certain: bool = True
    """Whether it must have run if the command succeeded, because it comes before any branch or loop."""
    is_fed: bool = False
    """Whether `xargs` or `find` gives it arguments that are not among its words."""

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2].removesuffix(".exe") if self.words else ""

    @property
    def line(self) -> str:
        """The first words, for matching. A word with a space in it becomes `_`, so it cannot look like an option."""
        return " ".join([self.program, *("_" if not word or " " in word else word for word in self.words[1:40])])

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if word and not word.startswith("-")]


def is_literal_path(path: str) -> bool:
    return bool(path) and not re.search(r"[$`*?~\0]|^-", path)


def native_path(word: str) -> str:
    """Agents on Windows use Git Bash, which spells `C:/work` as `/c/work`."""
    if sys.platform == "win32" and (drive := re.match(r"/([a-zA-Z])(?:/|$)", word)):
        return f"{drive[1].upper()}:/{word[drive.end() :]}"
    return word


@lru_cache(8)
def steps_of(command: str, folder: str | None = "", depth: int = 0) -> tuple[Step, ...]:
    """A `folder` of "" gives folders relative to where the command starts."""
    found: list[Step] = []
    outer: list[str | None] = []
    is_certain = True
    for step, nested in _split(_INNER_HEREDOC.sub("$(cat)", command) if len(command) <= MAX_COMMAND else ""):
        opens_branch = step.operator in ("||", "(") or not _BRANCHES.isdisjoint(step.words[:1])
        step.is_certain = is_certain = is_certain and not opens_branch and not depth
        if step.operator == "(":
            outer.append(folder)
        elif step.operator == ")" and outer:
            folder = outer.pop()
        step.folder = folder
        _unwrap(step)
        if step.program in ("cd", "pushd", "popd"):
            folder = _entered(folder, step.words[1:])
        inner = [*nested, *_take_scripts(step)] if depth < _MAX_DEPTH else []
        if step.words or step.outputs:
            found += [step, *_find_exec_steps(step)]
        found += [each for script in inner for each in steps_of(script, step.folder, depth + 1)]
    return tuple(found)


def _entered(folder: str | None, arguments: list[str]) -> str | None:
    if len(arguments) != 1 or not is_literal_path(arguments[0]) or (folder is None and not os.path.isabs(arguments[0])):
        return None
    return os.path.join(folder or "", native_path(arguments[0]))


def _unwrap(step: Step) -> None:
    words, start = step.words, 0
    while start < len(words):
        if words[start] in _KEYWORDS or re.match(r"\w+=", words[start]):
            start += 1
        elif wrapper := _WRAPPER.match(Step(words[start : start + 12]).line):
            step.is_fed |= wrapper[0].startswith("xargs")
            start += wrapper[0].count(" ")
        else:
            break
    step.words = words[start:]


def _take_scripts(step: Step) -> list[str]:
    """Takes the script out of a step such as `sh -c SCRIPT` or `sh <<END`, and leaves the step empty."""
    if step.program not in _SHELLS:
        return []
    script = step.operands[0] if step.operands and re.search(r" -[a-z]*c\b", step.line) else step.heredoc
    if script is None:
        return []
    step.words, step.heredoc = [], None
    return [script]


def _find_exec_steps(step: Step) -> list[Step]:
    flag = next((at for at, word in enumerate(step.words) if word in ("-exec", "-execdir")), None)
    if step.program != "find" or flag is None:
        return []
    step.words, inner = step.words[:flag], Step(step.words[flag + 1 :], step.folder, is_certain=False, is_fed=True)
    _unwrap(inner)
    return [inner]


def _split(command: str) -> list[tuple[Step, list[str]]]:
    """Returns each step as it is written, with the scripts of its `$(...)` substitutions."""
    found: list[tuple[Step, list[str]]] = [(Step(), [])]
    awaited: list[tuple[Step, str]] = []
    at, redirect = 0, ""
    while len(found) <= _MAX_STEPS and (token := _TOKEN.match(command, at)):
        at, (step, nested) = token.end(), found[-1]
        if operator := token["joint"]:
            for reader, end in awaited if operator == "\n" else ():
                last = re.compile(rf"(?m)^\t*{re.escape(end)}[ \t\r]*$").search(command, at)
                reader.heredoc, at = (command[at : last.start()], last.end()) if last else (command[at:], len(command))
            awaited, redirect = [] if operator == "\n" else awaited, ""
            # A line may end with `&&` or `|`.
            if operator != "\n" or step.words or step.outputs:
                found.append((Step(operator=operator), []))
        elif token["redirect"]:
            redirect = token["redirect"]
        else:
            word = _QUOTING.sub(_unquoted, token["word"])
            nested += _substitutions(token["word"])
            if not redirect:
                step.words.append(word)
            elif redirect in ("<<", "<<-"):
                awaited.append((step, word))
            elif redirect.lstrip("1&") in (">", ">>", ">|") and not word.startswith("/dev/"):
                step.outputs.append((native_path(word), redirect.endswith(">>")))
            redirect = ""
    return found


def _unquoted(quoting: re.Match[str]) -> str:
    if quoting[2] is not None:
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", quoting[2])
    return quoting[1] if quoting[1] is not None else quoting[3].strip("\n")


def _substitutions(word: str) -> Iterator[str]:
    for quoted, bare in _NESTED.findall(word) if "$(" in word or "`" in word else ():
        for script in [bare] if bare else re.findall(_SUBSTITUTION, re.sub(r"\\.", "", quoted)):
            yield script.removeprefix("$")[1:-1]
