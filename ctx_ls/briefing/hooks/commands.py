"""What a shell command may do to files, as far as its words tell."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

_MAX_WORDS = 300
_MAX_MATCHES = 200
_SEPARATOR = re.compile(r"[;&|\n]+|\$\(|[()`]")
_QUOTED = re.compile(r"""'([^'\n]*)'|"([^"\n]*)\"""")
_WORD = re.compile(r"(?:\\ |[\w./@+*?\[\]~-])+")
_HARMLESS_REDIRECT = re.compile(r"\d?>&\d|[\d&]?>\s*/dev/null")
_READS = re.compile(
    r"(?:cat|head|tail|less|wc|ls|tree|pwd|cd|echo|printf|grep|rg|diff|stat|file|which|jq|nl|cut|tr|true|sleep|"
    r"sed(?!.* (?:-\w*i|--in-place))|find(?!.* -(?:exec|delete|fprint))|"
    r"git (?:status|diff|log|show|blame|grep|ls-files|rev-parse|branch|add|push|fetch))(?: |$)"
)
_PREFIX = (
    r"(?:^|[;&|(`\n]|\b(?:xargs(?: -\S+)*|exec|sudo|do|then|else|time|env|command|sh -l?c)\s)"
    r"\s*['\"]?(?:\w+=\S* )*(?:\S*/)?"
)
# These bring in text that someone else wrote, or only tidy what is there.
_NOT_AUTHORING = re.compile(
    rf"{_PREFIX}(?:git\s+(?!(?:add|commit|status|diff|log|grep|ls-files)\b[^>;&|\n]*(?:[;&|)\n]|$))|"
    r"(?:cp|mv|rsync|install|ln|tar|unzip|curl|wget|jj|hg|gh|dos2unix|unix2dos)\s)|"
    r"(?<![\w./'\"-])(?:\S*/)?(?:black|isort|yapf|autopep8|prettier|biome|dprint|gofmt|gofumpt|goimports|rustfmt|shfmt|"
    r"clang-format|stylua|ktlint|rubocop|pre-commit|ruff|eslint)(?![\w./'\"-])|"
    r"\b(?:go|cargo|deno|dart|mix|dotnet|terraform|make|just|run|npm|yarn|pnpm|bun) (?:fmt|format|lint|fix)\b|\s--fix\b"
)


def only_reads(command: str) -> bool:
    bare = _HARMLESS_REDIRECT.sub("", _QUOTED.sub(lambda text: text[0] if "$(" in text[0] else "x", command))
    return ">" not in bare and all(_READS.match(part.strip()) for part in _SEPARATOR.split(bare) if part.strip())


def may_author(command: str) -> bool:
    """Whether what it changes is the agent's own writing. Only its first line counts after a heredoc opens."""
    return not _NOT_AUTHORING.search(re.sub(r"(?ms)<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?^\s*\1$", r"\2", command))


def named_paths(command: str, cwd: str) -> Iterator[Path]:
    """Whatever in it, or in a script that it holds, could be a file or folder."""
    quoted = (single or double for single, double in _QUOTED.findall(command))
    words = [*(word.replace("\\ ", " ") for word in _WORD.findall(command)), *(text for text in quoted if " " in text)]
    folders = [cwd]
    for target in re.findall(r"""\b(?:cd|pushd) +(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))""", command)[:3]:
        folders.append(os.path.join(folders[-1], "".join(target)))
    likely = sorted(dict.fromkeys(words), key=lambda word: "." not in word)
    for word in islice((word for word in likely if len(word) < 250 and word.strip("./*")), _MAX_WORDS):
        for folder in folders:
            if os.path.exists(path := os.path.join(folder, word)):
                yield Path(path)
            elif re.search(r"[*?]", word) and not word.startswith(("/", "~")) and re.search(r"\w", word):
                yield from (Path(folder, each) for each in islice(glob.iglob(word, root_dir=folder), _MAX_MATCHES))
