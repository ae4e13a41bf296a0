"""Reads package manifests, such as `package.json` and `pyproject.toml`."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from ctx_ls.base.errors import CtxError

CATALOGUE_PREFIX = "libs."
"""A name with this prefix is looked up in Gradle's version catalogue."""


@dataclass
class Package:
    manager: str
    name: str = ""
    description: str = ""
    repository: str = ""
    runtime: str = ""
    dependencies: dict[str, str] = field(default_factory=dict)
    development: dict[str, str] = field(default_factory=dict)
    scripts: dict[str, str] = field(default_factory=dict)
    """The command for each script, in which `{}` stands for the package manager."""
    path: str = ""

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


def _at(data: Any, path: str) -> Any:
    """Returns the value at a dotted path, or None."""
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _first(*values: object) -> str:
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), "")


def _text(data: Any, *paths: str) -> str:
    return _first(*(_at(data, path) for path in paths))


def _versions(*tables: object) -> dict[str, str]:
    pairs = (pair for table in tables if isinstance(table, dict) for pair in table.items())
    return {name: _first(value, _at(value, "version")) for name, value in pairs}


def _split_optional(table: object, details: Any) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the needed dependencies, and the optional ones: a library that can work with React is not built on it."""
    every = _versions(table)
    optional = {name: every[name] for name in every if isinstance(details, dict) and _at(details.get(name), "optional")}
    return {name: every[name] for name in every if name not in optional}, optional


def _requirements(*lists: object) -> dict[str, str]:
    lines = (line for each in lists if isinstance(each, list) for line in each if isinstance(line, str))
    found = (re.match(r"\s*([A-Za-z][\w.-]*)(?![\w.+:/-])\s*(?:\[.*?\])?\s*([<>=!~][^;#\\]*)?", line) for line in lines)
    return {each[1].lower().replace("_", "-"): (each[2] or "").strip() for each in found if each}


def _found(pattern: str, text: str) -> str:
    return found[1].strip() if (found := re.search(pattern, text, re.M)) else ""


def _runtime(name: str, version: str) -> str:
    return f"{name} {version}" if version and version[0] not in "$@" else ""


def _node(text: str) -> Package:
    data = json.loads(text)
    peers, optional = _split_optional(_at(data, "peerDependencies"), _at(data, "peerDependenciesMeta"))
    return Package(
        _text(data, "packageManager").partition("@")[0] or "npm",
        _text(data, "name"),
        _text(data, "description"),
        _text(data, "repository", "repository.url"),
        _runtime("Node.js", _text(data, "engines.node")),
        _versions(_at(data, "dependencies")) | peers,
        optional | _versions(_at(data, "devDependencies")),
        {name: f"{{}} run {name}" for name in _versions(_at(data, "scripts"))},
    )


def _pyproject(text: str) -> Package:
    data = tomllib.loads(text)
    own, poetry = data.get("project"), _at(data, "tool.poetry")
    urls = {name.lower(): url for name, url in _versions(_at(own, "urls")).items()}
    needed = _requirements(_at(own, "dependencies")) | _versions(_at(poetry, "dependencies"))
    groups = [*(_at(own, "optional-dependencies") or {}).values(), *data.get("dependency-groups", {}).values()]
    tables = [_at(group, "dependencies") for group in (_at(poetry, "group") or {}).values()]
    return Package(
        "poetry" if poetry else "pip",
        _text(data, "project.name", "tool.poetry.name"),
        _text(data, "project.description", "tool.poetry.description"),
        _text(urls, "repository", "source", "source code") or _text(poetry, "repository"),
        _runtime("Python", needed.pop("python", "") or _text(own, "requires-python")),
        needed,
        dict.fromkeys(data.get("tool", {}), "")
        | _requirements(*groups, _at(data, "tool.uv.dev-dependencies"))
        | _versions(_at(poetry, "dev-dependencies"), *tables),
        {name: name for name in _versions(_at(own, "scripts"), _at(poetry, "scripts"))},
    )


def _setup_cfg(text: str) -> Package:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    config.read_string(text)
    name, description = (config.get("metadata", key, fallback="") for key in ("name", "description"))
    python, needed = (config.get("options", key, fallback="") for key in ("python_requires", "install_requires"))
    return Package("pip", name, description, "", _runtime("Python", python), _requirements(needed.split("\n")))


def _setup_py(text: str) -> Package:
    call = text[text.rfind("setup(") :]
    name, description, python = (
        _found(rf"""\b{key} ?= ?["']([^"'\n]+)["']\s*[,)]""", call)
        for key in ("name", "description", "python_requires")
    )
    listed = _found(r"(?s)\b(?:install_)?requires ?= ?\[((?:[^\[\]]|\[\w+\])*)\]", text)
    needed = _requirements(re.findall(r"""(?m)(?:^|,)\s*["']([^"'\n]+)""", listed))
    return Package("pip", name, description, "", _runtime("Python", python), needed)


def _go(text: str) -> Package:
    module = _found(r"^module\s+(\S+)", text)
    required = re.sub(r"(?ms)^(?:replace|exclude|retract) \(.*?^\)", "", text)
    return Package(
        "go",
        re.sub(r"/v\d+$", "", module).rpartition("/")[2],
        repository=module if "." in module.partition("/")[0] else "",
        runtime=_runtime("Go", _found(r"^go\s+(\S+)", text)),
        dependencies=dict(re.findall(r"(?m)^(?:require)?[ \t]+(\S+) (v\S+)(?!.*// indirect)", required)),
        scripts={"build": "go build ./...", "test": "go test ./..."},
    )


def _cargo(text: str) -> Package:
    data = tomllib.loads(text)
    needed, optional = _split_optional(data.get("dependencies"), data.get("dependencies"))
    return Package(
        "cargo",
        _text(data, "package.name"),
        _text(data, "package.description", "workspace.package.description"),
        _text(data, "package.repository", "workspace.package.repository"),
        _runtime("Rust", _text(data, "package.rust-version", "workspace.package.rust-version")),
        needed,
        optional | _versions(data.get("dev-dependencies")),
        {"build": "cargo build", "test": "cargo test" + " --workspace" * ("workspace" in data)},
    )


def _xml(text: str) -> ElementTree.Element:
    if "<!ENTITY" in text:
        raise ValueError("it declares entities")
    return ElementTree.fromstring(text.strip())


def _maven(text: str) -> Package:
    root = _xml(text)

    def value(node: ElementTree.Element, *names: str) -> str:
        found = _first(*(node.findtext("{*}" + name.replace("/", "/{*}")) for name in names))
        return "" if "${" in found else found

    properties = ("java.version", "maven.compiler.release", "maven.compiler.source")
    java = value(root, *(f"properties/{name}" for name in properties))
    package = Package("maven", value(root, "artifactId"), value(root, "description"), value(root, "scm/url"))
    package.runtime, package.scripts = _runtime("Java", java), {"build": "{} package", "test": "{} test"}
    for node in root.iterfind("{*}dependencies/{*}dependency"):
        is_needed = value(node, "scope") != "test" and value(node, "optional") != "true"
        group = package.dependencies if is_needed else package.development
        group[value(node, "artifactId")] = value(node, "version")
    return package


def _gradle(text: str) -> Package:
    package = Package("gradle", scripts={"build": "{} build", "test": "{} test"})
    declared = r"""(?m)^\s*(\w*(?:[iI]mplementation|[aA]pi|Only))[ (]+"""
    declared += r"""(?:["'][\w.-]+:([\w.-]+)(?::(\d[\w.-]*))?|(libs\.[\w.]+))"""
    for scope, name, version, alias in re.findall(declared, text):
        (package.development if scope.startswith(("test", "dev")) else package.dependencies)[name or alias] = version
    java = _found(r"""\b(?:release|sourceCompatibility)(?:\.set)?[ =("']+(?:JavaVersion.VERSION_)?([\d._]+)""", text)
    java = java or _found(r"(?:JavaLanguageVersion\.of|jvmToolchain)\((\d+)", text)
    package.runtime = _runtime("Java", java.replace("_", "."))
    return package


def _dotnet(text: str) -> Package:
    root = _xml(text)
    references = root.iterfind(".//{*}PackageReference")
    web = {"Microsoft.AspNetCore.App": ""} if root.get("Sdk", "").startswith("Microsoft.NET.Sdk.Web") else {}
    return Package(
        "dotnet",
        description=_first(root.findtext(".//{*}Description")),
        runtime=_runtime(".NET", _found(r"^net(\d+\.\d+)$", _first(root.findtext(".//{*}TargetFramework")))),
        dependencies=web | {name: each.get("Version", "") for each in references if (name := each.get("Include"))},
    )


def _solution(text: str) -> Package:
    return Package("dotnet", scripts={"build": "dotnet build", "test": "dotnet test"})


def _gemspec(text: str) -> Package:
    needed = re.findall(r"""\.add_(?:runtime_)?dependency[ (]+["']([\w-]+)["'](?:, *["']([^"'#]+)["'])?""", text)
    return Package(
        "bundler",
        _found(r"""(?:\.name\s*=|Specification\.new)[ (]*["']([\w-]+)["']""", text),
        _found(r"""\.summary\s*=\s*["']([^#\n]*)["']$""", text),
        runtime=_runtime("Ruby", _found(r"""required_ruby_version\s*=.*?["']([^"']+)""", text)),
        dependencies=dict(needed),
    )


def _gemfile(text: str) -> Package:
    gem = r"""(?m)^\s*gem[ (]+["']([\w-]+)["'](?:, *["']([^"']+)["'])?"""
    # A library's own dependencies are in its gemspec.
    always = "" if re.search(r"(?m)^gemspec", text) else re.sub(r"(?ms)^group .*?^end|^gem [^\n]*group.*?$", "", text)
    runtime = _runtime("Ruby", _found(r"""^ruby ["']([^"']+)""", text))
    needed, every = (dict(re.findall(gem, part)) for part in (always, text))
    scripts = {"test": "bundle exec rspec"} if every.keys() & {"rspec", "rspec-rails"} else {}
    return Package("bundler", runtime=runtime, dependencies=needed, development=every, scripts=scripts)


def _composer(text: str) -> Package:
    data = json.loads(text)
    needed = _versions(_at(data, "require"))
    return Package(
        "composer",
        _text(data, "name"),
        _text(data, "description"),
        _text(data, "support.source"),
        _runtime("PHP", needed.get("php", "")),
        {name: version for name, version in needed.items() if "/" in name},
        _versions(_at(data, "require-dev")),
        {name: f"composer run {name}" for name in _versions(_at(data, "scripts"))},
    )


def _make(text: str) -> Package:
    return Package("make", scripts={name: f"make {name}" for name in re.findall(r"(?m)^([a-z][\w-]*) ?:(?!=)", text)})


_READERS: dict[str, Callable[[str], Package]] = {
    "pyproject.toml": _pyproject,
    "Cargo.toml": _cargo,
    "go.mod": _go,
    "composer.json": _composer,
    "pom.xml": _maven,
    ".gemspec": _gemspec,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "package.json": _node,
    "requirements.txt": lambda text: Package("pip", dependencies=_requirements(text.split("\n"))),
    "requirements-dev.txt": lambda text: Package("pip", development=_requirements(text.split("\n"))),
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
    ".csproj": _dotnet,
    ".sln": _solution,
    ".slnx": _solution,
    "Gemfile": _gemfile,
    "CMakeLists.txt": lambda text: Package("cmake", _found(r"(?i)^\s*project\s*\(\s*([\w-]+)", text)),
    "Makefile": _make,
}


def _reader_of(path: str) -> str | None:
    name = path.rpartition("/")[2]
    return next((key for key in (name, f".{name.rpartition('.')[2]}") if key in _READERS), None)


def is_manifest(path: str) -> bool:
    return _reader_of(path) is not None


def manifests_among(paths: Iterable[str]) -> list[str]:
    """Returns the manifests among the paths, those most likely to describe the whole project first."""
    found = ((path.count("/"), list(_READERS).index(key), path) for path in paths if (key := _reader_of(path)))
    return [path for _, _, path in sorted(found)]


def read_manifest(path: str, text: str) -> Package:
    try:
        package = _READERS[_reader_of(path) or ""](text.replace("\r\n", "\n"))
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error, ElementTree.ParseError) as error:
        raise CtxError(f"{path} is left out of the scan, as it is not valid ({str(error).splitlines()[0]}).") from None
    package.path = path
    return package
