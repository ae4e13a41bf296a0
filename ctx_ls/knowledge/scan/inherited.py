"""Fills in the versions and runtime that a package takes from files beside or above its manifest."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress

from ctx_ls.knowledge.scan.manifests import CATALOGUE_PREFIX, Package

Nearest = Callable[[str], str]
"""Reads the named file from the package's folder or the nearest one above. It returns "" if there is none."""

_PINS = {
    "bundler": ("Ruby", ".ruby-version"),
    "npm": ("Node.js", ".nvmrc", ".node-version"),
    "pip": ("Python", ".python-version"),
}


def inherit(package: Package, nearest: Nearest) -> None:
    if package.manager == "dotnet":
        _from_props(package, nearest)
    elif package.manager == "gradle":
        _from_catalogue(package, nearest("gradle/libs.versions.toml"))
    elif package.manager in _PINS and not package.runtime:
        runtime, *names = _PINS[package.manager]
        if pinned := re.match(r"\s*(?:ruby-|v)?(\d[\d.]*)\s*$", next(filter(None, map(nearest, names)), "")):
            package.runtime = f"{runtime} {pinned[1]}"


def _from_props(package: Package, nearest: Nearest) -> None:
    target = re.search(r"<TargetFramework>net(\d+\.\d+)<", nearest("Directory.Build.props"))
    if target and not package.runtime:
        package.runtime = f".NET {target[1]}"
    central = dict(re.findall(r'Include="([^"]+)"\s+Version="([^"]+)"', nearest("Directory.Packages.props")))
    package.dependencies = {name: version or central.get(name, "") for name, version in package.dependencies.items()}


def _from_catalogue(package: Package, text: str) -> None:
    known: dict[str, dict[str, str]] = {}
    with suppress(ValueError, TypeError, AttributeError, LookupError, RecursionError):
        known = _catalogue(text)
    for group in (package.dependencies, package.development):
        for alias in [name for name in group if name.startswith(CATALOGUE_PREFIX)]:
            del group[alias]
            group.update(known.get(alias.removeprefix(CATALOGUE_PREFIX), {}))


def _catalogue(text: str) -> dict[str, dict[str, str]]:
    """Maps each alias, as a build script spells it, to its libraries and their versions."""
    data, known = tomllib.loads(text), {}
    for alias, given in data.get("libraries", {}).items():
        entry = {"module": given} if isinstance(given, str) else given
        _, name, *written = (entry.get("module") or f":{entry.get('name')}").split(":")
        version = written[0] if written else entry.get("version")
        if isinstance(version, dict):
            version = data.get("versions", {}).get(version.get("ref"))
        known[_spelled(alias)] = {name: version if isinstance(version, str) else ""}
    for alias, members in data.get("bundles", {}).items():
        known[f"bundles.{_spelled(alias)}"] = dict(pair for each in members for pair in known[_spelled(each)].items())
    return known


def _spelled(alias: str) -> str:
    return re.sub(r"[-_]", ".", alias)
