"""Works out from a shell command's text what it may do to files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.common.shell.results import TEST_RUN, looks_failed
from ctx_ls.agents.common.shell.steps import Step, native_path, steps_of

Role = Literal["reads", "runs", "copies", "replaces", "authors"]
_MAX_WORDS = 300
_MAX_MATCHES = 200
_QUOTED = re.compile(r"""'([^'\n]*)'|"([^"\n]*)\"""")
_WORD = re.compile(r"[\w./@+*?\[\]~-]+")
_GIT = r"git (?:-[Cc] \S+ |--\S+ )*"
_REWRITES_TREE = "checkout|switch|stash|reset|merge|rebase|pull|cherry-pick|revert|apply|am|bisect|clone|submodule"
_ROLES: dict[Role, str] = {
    "reads": r"cat|head|tail|less|wc|ls|tree|pwd|cd|pushd|popd|echo|printf|grep|rg|diff|cmp|stat|file|which|jq|nl|"
    r"cut|tr|true|false|sleep|test|\[\[?|for|uniq|export|set|sort(?!.* -o)|sed(?!.* (?:-\w*i|--in-place))|"
    r"find(?!.* -(?:delete|fprint))|(?i:(?:Get|Select|Test|Measure)-\w+|Set-Location)|"
    rf"{_GIT}(?:status|diff|log|show|blame|grep|ls-files|ls-tree|cat-file|rev-parse|merge-base|branch|add|push|fetch)",
    # These are tests, builds, checkers and formatters. The agent did not write what they change.
    "runs": rf"{TEST_RUN}|make|just|mise|cmake|ninja|bazel|mvnw?|gradlew?|npm|yarn|pnpm|bun (?:run|install|add)|"
    r"cargo|dotnet|mix|terraform|pip[\d.]*|uv|poetry|docker|go(?! run)|(?:deno|dart) (?:fmt|format|lint|check|fix)|"
    r"tsc|mypy|pyright|pylint|flake8|shellcheck|golangci-lint|gcc|g\+\+|cc|clang|javac|rustc|coverage|py_compile|"
    r"black|isort|yapf|autopep8|prettier|biome|dprint|gofmt|gofumpt|goimports|rustfmt|shfmt|clang-format|stylua|ktlint|"
    r"rubocop|pre-commit|ruff|eslint|dos2unix|unix2dos|chmod|mkdir|ctx|"
    rf"{_GIT}(?:commit|tag|(?:checkout -b|switch -c) \S+$)|.* --fix",
    # These bring in someone else's text: "copies" to the files that they name, "replaces" to any file.
    "copies": rf"cp|mv|rsync|install|ln|curl|wget|(?i:(?:Copy|Move|Rename)-Item|Invoke-WebRequest)|"
    rf"{_GIT}(?:mv|rm|restore|checkout(?=.* -- ))",
    "replaces": rf"{_GIT}(?:{_REWRITES_TREE})|gh pr checkout|jj|hg|svn|tar|unzip|Expand-Archive",
}
_PATTERNS = {role: re.compile(f"(?:{pattern})(?: |$)") for role, pattern in _ROLES.items()}
# For these commands, exit status 1 only means "no".
_QUESTIONS = re.compile(rf"(?:grep|rg|which|diff|cmp|test|\[\[?|{_GIT}(?:diff|grep|merge-base))(?: |$)")
_INTERPRETER = re.compile(r"(?:python[\d.]*|node|ruby|php|bash|sh|zsh|tsx|ts-node|go run|bun|deno run) [^-\s]")


def roles_in(command: str, cwd: str = "") -> list[tuple[Step, Role]]:
    """Returns each step with its role. A step that saves a pipe's text takes its role from the pipe's first step."""
    found: list[tuple[Step, Role]] = []
    source: Role = "authors"
    own_files: set[str] = set()
    for step in steps_of(command, cwd):
        otherwise: Role = "copies" if step.program in ("git", "gh") else "authors"
        role = next((role for role, pattern in _PATTERNS.items() if pattern.match(step.line)), otherwise)
        if step.operator != "|":
            is_copy = step.program == "git" or (step.program in ("cat", "head", "tail") and step.operands)
            source = "copies" if role == "reads" and is_copy else "authors" if role == "reads" else role
        if step.program == "tee" or (role == "reads" and step.outputs):
            role = source
        elif step.program in ("mv", "cp") and own_files.issuperset(step.operands[:-1] or [""]):
            role = "authors"  # An example is `sed ... a > tmp && mv tmp a`.
        own_files.update(path for path, _ in step.outputs if role == "authors")
        found.append((step, role))
    return found


def only_reads(command: str) -> bool:
    return all(role == "reads" and not step.outputs for step, role in roles_in(command))


def has_failed(event: HookEvent) -> bool:
    """Goes by the exit status, unless that is unknown, only means "no", or is a later step's (`pytest | tail`)."""
    steps, reads = steps_of(event.command), only_reads(event.command)
    if event.failed:
        return not (reads and event.exit_code == 1 and steps and _QUESTIONS.match(steps[-1].line))
    is_hidden = not reads and any(step.operator != "&&" for step in steps[1:])
    return (event.exit_code is None or is_hidden) and looks_failed(event.output, reads)


def named_paths(command: str, cwd: str) -> Iterator[Path]:
    """Yields the existing paths that the command, or a script in it, names. Targets of `cd` do not count."""
    return _paths((step for step in steps_of(command, cwd) if step.program not in ("cd", "pushd")), cwd)


def authored_paths(command: str, cwd: str) -> tuple[list[Path], list[Path]]:
    """Returns the paths under which a change is the agent's own writing, and the exceptions to them."""
    roles = roles_in(command, cwd)
    authors = [step for step, role in roles if role == "authors"]
    if any(role == "replaces" for _, role in roles):
        return [], []
    # In a loop or after `xargs`, it is another step that names the files.
    if any(step.is_fed or any("$" in word for word in _words(step)) for step in authors):
        authors += [step for step, role in roles if role == "reads" and step.program not in ("cd", "pushd")]
    scripts = [
        Step([step.program, step.words[2 if step.words[1] == "run" else 1]], step.folder)
        for step in authors
        if _INTERPRETER.match(step.line) and step.words[1:] != ["run"]
    ]
    # Only a copy's target is someone else's text. Its source may have been written by the same command.
    copies = [
        Step(["", *(step.operands[-1:] if step.program == "cp" else step.operands)], step.folder, step.outputs)
        for step, role in roles
        if role == "copies"
    ]
    named = [path for path in _paths(authors, cwd) if path != Path(cwd)]  # Any script may contain a lone dot.
    return named, list(_paths([*copies, *scripts], cwd))


def _words(step: Step) -> list[str]:
    return [*step.words[1:], *(path for path, _ in step.outputs)]


def _paths(steps: Iterable[Step], cwd: str) -> Iterator[Path]:
    names: dict[tuple[str, str], None] = {}
    for step in steps:
        text = " ".join([*_words(step), step.heredoc or ""])
        quoted = (single or double for single, double in _QUOTED.findall(text))
        names |= {(step.folder or cwd, word): None for word in (*_words(step), *_WORD.findall(text), *quoted)}
    likely = (name for name in sorted(names, key=lambda name: "." not in name[1]) if 0 < len(name[1]) < 250)
    for folder, word in islice((name for name in likely if name[1] == "." or name[1].strip("./*")), _MAX_WORDS):
        yield from existing_paths(word, folder)


def existing_paths(word: str, folder: str) -> Iterator[Path]:
    if os.path.lexists(path := os.path.join(folder, native_path(word))):
        yield Path(path)
    elif re.search(r"[*?]", word) and not word.startswith(("/", "~")) and "\0" not in path:
        yield from (Path(folder, each) for each in islice(glob.iglob(word, root_dir=folder), _MAX_MATCHES))
