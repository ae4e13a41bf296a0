"""Tells when the bundled ruff stands in for another version, which the project pins."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import PurePosixPath

from ctx_ls.findings.checkers.base import CheckerContext
from ctx_ls.store.tree import saved_text
from ctx_ls.syntax.languages import language_of

_VERSION = r"\d[\w.*]*"
_LIMIT = rf"(?:[<>=!~]=|[<>=^~]) *{_VERSION}"
_REQUIREMENT = rf"(?<![\w.-])ruff *\(? *({_LIMIT}(?: *, *{_LIMIT})*)"
_TABLE_ENTRY = r"""^ *"?(?:\w+:(?:astral-sh/)?)?ruff"? *= *(?:\{[^}\n]*?version *= *)?["']([^"'\n]+)"""
_LOCKED = r"""^name = ["']ruff["']\r?\nversion = ["']([^"'\n]+)"""
_HOOK = r"repo: *\S*/ruff-pre-commit\S*"
# `pre-commit autoupdate --freeze` writes a commit, and keeps the version in a comment.
_REVISION = r"""rev: *["']?(?:[0-9a-f]{40}["']? *# *frozen: *)?v?(\d+\.[\d.]+)["']?"""
_BETWEEN = r"(?: *#.*)?\r?\n(?: *#.*\n)* *"
# Locks come first, since they say which version a range means.
_PLACES = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), (_LOCKED,)),
    "Pipfile.lock": (r'"ruff": *\{[^{}]*?"version": *"([^"]+)',),
    ".pre-commit-config.y*ml": (_HOOK + _BETWEEN + _REVISION, _REVISION + _BETWEEN + _HOOK, _REQUIREMENT),
    **dict.fromkeys(("pyproject.toml", "Pipfile", "pixi.toml", "*mise.toml"), (_REQUIREMENT, _TABLE_ENTRY)),
    **dict.fromkeys(("*requirements*.txt", "*requirements*.in", "requirements/*", "constraints*.txt"), (_REQUIREMENT,)),
    **dict.fromkeys(("setup.cfg", "setup.py", "tox.ini", "tox.toml", "hatch.toml", "noxfile.py"), (_REQUIREMENT,)),
    "environment*.y*ml": (_REQUIREMENT,),
    ".tool-versions": (rf"^ruff +({_VERSION})",),
    ".github/workflows/*": (
        _REQUIREMENT,
        rf"""ruff-action@.*\n(?: +\w.*\n){{0,5}}? +version: *["']?v?((?:{_LIMIT}|{_VERSION})[^"'#\n]*)""",
    ),
}


@cache
def bundled_version() -> str:
    from importlib.metadata import version

    return version("ruff")


def stand_ins(context: CheckerContext, paths: Iterable[str]) -> Iterator[str]:
    """Yields a message for the first pin, beside or above these files, that the bundled ruff does not meet."""
    if "ruff" in context.settings.disabled_checkers:
        return
    folders = {folder for path in paths if language_of(path) == "python" for folder in PurePosixPath(path).parents}
    for folder in sorted(folders):
        for path, pin in _pins_in(context, folder):
            if not _is_met(pin):
                yield (
                    f"{path} pins ruff {pin}, but ctx-ls checks with its own ruff {bundled_version()}, "
                    "whose findings may differ. To run yours too, list it under findings.tools."
                )
                return


def _pins_in(context: CheckerContext, folder: PurePosixPath) -> Iterator[tuple[str, str]]:
    root = context.layout.root
    for glob, patterns in _PLACES.items():
        for file in sorted((root / folder).glob(glob)):
            path = file.relative_to(root).as_posix()
            text = re.sub(r"(?m)^ *#.*\n", "", saved_text(context.layout, path) or "")
            found = (pin for pattern in patterns for pin in re.findall(pattern, text, re.M)) if "ruff" in text else ()
            yield from ((path, pin.strip()) for pin in found)


def _is_met(pin: str) -> bool:
    """What is no version at all, such as `latest` or a path, pins nothing."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    # For a 0.x version, Poetry's ^ and ~ and conda's = allow only patches. A short bare version is a prefix.
    pin = re.sub(r"^[\^~] *(0\.\d+)((?:\.\d+)?)$", r">=\1\2,==\1.*", pin)
    pin = re.sub(r"^=? *(\d+(?:\.\d+)*)(?:\.\*)?$", r"==\1.*", pin)
    try:
        return SpecifierSet(pin).contains(bundled_version(), prereleases=True)
    except InvalidSpecifier:
        return True
