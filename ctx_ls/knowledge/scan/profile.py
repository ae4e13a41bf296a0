"""Describes a scanned project: its name, stack, commands and modules."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import Any

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.progress import Advance, unreported
from ctx_ls.base.text import one_line
from ctx_ls.base.yaml_writing import without_blanks
from ctx_ls.knowledge.scan.imported import import_line
from ctx_ls.knowledge.scan.inherited import inherit
from ctx_ls.knowledge.scan.kinds import LANGUAGE_NAMES, kind_of, suffix_of
from ctx_ls.knowledge.scan.main_code import MainCode
from ctx_ls.knowledge.scan.manifests import Package, manifests_among, read_manifest
from ctx_ls.knowledge.scan.prose import first_sentence, module_comment, readme_sentence
from ctx_ls.knowledge.scan.scan import Scan, Scanned
from ctx_ls.knowledge.scan.technologies import ECOSYSTEMS, LOCK_FILES, SERVERS, technologies_for, technology

_MAIN_LANGUAGE_SHARE, _MAIN_ECOSYSTEM_SHARE = 0.1, 0.05
_MAX_MANIFESTS, _MAX_MODULES = 500, 60
_USUAL_SCRIPTS = ("build", "test", "lint", "format", "fmt", "typecheck", "dev", "start")
_WRAPPERS = {"maven": ("mvnw", "mvn"), "gradle": ("gradlew", "gradle")}
_NOT_A_NAME = re.compile(r"(?i)(?:@.*/)?(?:root|monorepo|workspace)|app|cli|main|project")
TOOL_PURPOSES = ("testing", "linting", "building")
_NAMES_MANAGER = re.compile(r'"packageManager"\s*:\s*"')
_SERVICE_FILE = re.compile(r"(?:^|-)compose\.ya?ml$|schema\.prisma$")
_SERVICE = re.compile(r"""(?m)^\s*(?:image:|provider\s*=)\s*["']?([\w-]+)["':\s]""")
_NOT_A_MODULE = re.compile(
    r"(?:^|/)(?:\.|fuzz/|templates?/|resources/|migrations/)|^(?:scripts?|ci|support|build|hack|\w+-tasks)/"
)


def profile_of(scan: Scan, notice: Notices, report: Advance = unreported) -> "Profile":
    return Profile(scan, scan.refresh(report), notice)


class Profile:
    def __init__(self, scan: Scan, files: Sequence[Scanned], notice: Notices) -> None:
        self.scan = scan
        self.files = files
        self.paths = {each.path for each in files}
        self._notice = notice
        self._policy = scan.policy

    def shareable(self, text: str, limit: int = 200) -> str:
        """Returns text from a file as one redacted line that is safe to share."""
        return one_line(self._policy.redact(text[:2000]), limit)

    @cached_property
    def main_code(self) -> MainCode:
        sources = [each.path for each in self.files if each.kind == "source"]
        return MainCode(self._manifests, sources, self.scan.text(".gitattributes"))

    @cached_property
    def main_files(self) -> list[Scanned]:
        return [each for each in self.files if each.kind not in ("test", "example") and self.main_code.holds(each.path)]

    @cached_property
    def sources(self) -> list[Scanned]:
        """Returns the main code's source files."""
        return [each for each in self.main_files if each.kind == "source"]

    def is_main(self, path: str) -> bool:
        """Returns whether a file of any kind lies among the main code, and not in the manual or beside the code."""
        return kind_of(f"{path.rpartition('/')[0]}/a.c".lstrip("/")) == "source" and self.main_code.holds(path)

    @cached_property
    def _manifests(self) -> list[Package]:
        found = []
        own = (path for path in manifests_among(self.paths) if kind_of(f"{path}.c") == "source")
        for path in [path for path in own if not _NOT_A_MODULE.search(path)][:_MAX_MANIFESTS]:
            try:
                found.append(read_manifest(path, self.scan.text(path)))
            except CtxError as error:
                self._notice(str(error))
        return found

    @cached_property
    def packages(self) -> list[Package]:
        """Returns the main code's packages."""
        found = []
        for package in (each for each in self._manifests if self.main_code.holds(each.path)):
            inherit(package, partial(self._nearest, package.path))
            package.manager = self._manager(package)
            is_helper = package.manager in ("make", "cmake") and package.folder
            is_settings = package.path.endswith(("setup.cfg", "setup.py", "/package.json")) and not (
                package.name or package.dependencies or package.development or package.scripts
            )
            if not (is_helper or is_settings):
                found.append(package)
        # Beside another language, a package.json is most often for assets or tooling.
        if self.languages and self.languages[0] not in ECOSYSTEMS["package.json"]:
            found.sort(key=lambda each: (each.path.count("/"), each.path.endswith("package.json")))
        return found

    def _nearest(self, path: str, name: str) -> str:
        above = (str(folder / name) for folder in PurePosixPath(path).parents)
        return next((self.scan.text(each) for each in above if each in self.paths), "")

    def _manager(self, package: Package) -> str:
        """The nearest folder that names a manager, or has a lock file, decides."""
        locks = LOCK_FILES.get(package.manager, {})
        for folder in PurePosixPath(package.path).parents if locks else ():
            named = self._named_managers.get(str(folder / PurePosixPath(package.path).name))
            if found := named or next((locks[name] for name in locks if str(folder / name) in self.paths), None):
                return found
        return package.manager

    @cached_property
    def _named_managers(self) -> dict[str, str]:
        manifests = (each for each in self._manifests if each.path.endswith("package.json"))
        return {each.path: each.manager for each in manifests if _NAMES_MANAGER.search(self.scan.text(each.path))}

    @cached_property
    def _lines(self) -> Counter[str]:
        """Counts the main code's lines in each language."""
        lines = Counter[str]()
        for each in self.sources or [each for each in self.files if each.kind != "generated"]:
            lines[LANGUAGE_NAMES.get(suffix_of(each.path), "")] += each.lines
        del lines[""]
        if headers := lines.pop("C/C++", 0):
            lines["C" if lines["C"] >= lines["C++"] else "C++"] += headers
        return lines

    @cached_property
    def languages(self) -> list[str]:
        least = max(1, _MAIN_LANGUAGE_SHARE * self._lines.total())
        return [name for name, size in self._lines.most_common() if size >= least]

    @cached_property
    def stack_packages(self) -> list[Package]:
        """Leaves out small parts in another language, such as an editor's plug-in or the manual's tools."""
        kept = {"package.json", *(each.path for each in self._weighty)}
        return [each for each in self.packages if each.path in kept]

    @cached_property
    def _weighty(self) -> list[Package]:
        def counts(package: Package) -> bool:
            languages = next((each for name, each in ECOSYSTEMS.items() if package.path.endswith(name)), self._lines)
            return sum(self._lines[name] for name in languages) >= _MAIN_ECOSYSTEM_SHARE * self._lines.total()

        found = list(filter(counts, self.packages))
        is_built = any(each.manager != "make" for each in found)
        return found if is_built else [each for each in self.packages if not each.folder]

    def identity(self) -> dict[str, Any]:
        top = [each for each in self._weighty if not each.folder]
        name = next((each.name for each in top if each.name and not _NOT_A_NAME.fullmatch(each.name)), "")
        address = next((each.repository for each in top if each.repository), "")
        identity = {
            "name": self.shareable(name, 80),
            "description": self._description("", top),
            "repository": self.shareable(re.sub(r"^[\w+]+://|[^/@]*@|\.git$|/$", "", address)),
            "type": "monorepo" if len(self._members) > 1 else "",
        }
        return without_blanks(identity)

    @cached_property
    def dependencies(self) -> dict[str, str]:
        """Returns the outside runtime dependencies with their versions, the most widely used first."""
        own = {name for each in self.packages for name in (each.name, each.repository)}
        packages = self.stack_packages
        versions = {name: version for each in reversed(packages) for name, version in each.dependencies.items()}
        users = Counter(name for each in packages for name in each.dependencies if name and name not in own)
        return {name: versions[name] for name, _ in users.most_common() if not self._serves_only_mocks(name)}

    def _serves_only_mocks(self, dependency: str) -> bool:
        """A manifest may list a web framework among the real dependencies for a test's server or a demo."""
        if technology(dependency)[0] not in SERVERS:
            return False
        main, is_imported = {each.path for each in self.sources}, False
        for path in self.scan.holding(dependency):
            is_wanted = path in main or (not is_imported and path in self.paths and suffix_of(path) in LANGUAGE_NAMES)
            if is_wanted and import_line(dependency, self.scan.text(path)):
                if path in main:
                    return False
                is_imported = True
        return is_imported

    def stack(self) -> dict[str, Any]:
        packages = self.stack_packages
        services = [path for path in sorted(self.paths) if _SERVICE_FILE.search(path) and self.is_main(path)]
        images = [name for path in services for name in _SERVICE.findall(self.scan.text(path))]
        tools = [*self.dependencies, *(name for each in packages for name in each.development)]
        runtimes = {each.runtime.split()[0]: each.runtime for each in reversed(packages) if each.runtime}
        managers = (self.shareable(each.manager, 20) for each in packages if each.manager != "make")
        purposes = {name: technology(name)[1] for name in self.dependencies}
        key_dependencies = [
            without_blanks(
                {"name": self.shareable(name, 80), "version": self._version(name), "purpose": purposes[name]}
            )
            for name in sorted(purposes, key=lambda name: not purposes[name])
            if purposes[name] not in TOOL_PURPOSES
        ]
        stack = {
            "detected_from": [each.path for each in packages][:6],
            "language": self.languages,
            "runtime": [self.shareable(runtime, 40) for runtime in reversed(runtimes.values())],
            "package_manager": list(dict.fromkeys(managers)),
            "framework": technologies_for(self.dependencies, "framework"),
            "database": technologies_for([*self.dependencies, *images], "database"),
            "tools": technologies_for(tools, *TOOL_PURPOSES),
            "commands": [self.shareable(line, 80) for name, line in self.scripts("").items() if name in _USUAL_SCRIPTS],
            "key_dependencies": key_dependencies[:12],
        }
        return without_blanks(stack)

    def _version(self, name: str) -> str:
        version = self.dependencies[name]
        return version if re.fullmatch(r"[v^~<>=! ]*\d[\w.,*^~<>=!| +-]{0,40}", version) else ""

    def scripts(self, folder: str) -> dict[str, str]:
        """Returns the folder's commands by name. A Makefile's targets win over the tools that it calls."""
        found: dict[str, str] = {}
        packages = [each for each in self.packages if each.folder == folder]
        for each in sorted(packages, key=lambda each: each.manager != "make"):
            wrapper, program = _WRAPPERS.get(each.manager, ("", each.manager))
            for name, command in each.scripts.items():
                found.setdefault(name, command.replace("{}", f"./{wrapper}" if wrapper in self.paths else program, 1))
        return found

    @cached_property
    def _members(self) -> dict[str, list[Package]]:
        """Returns the packages of each subfolder that has source files."""
        folders = map(PurePosixPath, {each.path.rpartition("/")[0] for each in self.sources})
        holding = {str(above) for folder in folders for above in (folder, *folder.parents)}
        found = defaultdict(list)
        for each in self.packages:
            if each.folder and each.folder in holding:
                found[each.folder].append(each)
        return found

    def modules(self) -> list[dict[str, Any]]:
        """Lists the largest first. A folder with most of the code is split up, unless it is a monorepo's package."""
        members = self._members if len(self._members) > 1 else {}
        paths = [each.path for each in self.sources if not _NOT_A_MODULE.search(each.path)]
        groups, opened = {"": paths}, set()
        while True:
            wide = (
                folder
                for folder, held in groups.items()
                if folder not in opened and folder not in members
                if len(held) > len(paths) / 2 or any(member.startswith(f"{folder}/") for member in members)
            )
            if (folder := next(wide, None)) is None:
                break
            opened.add(folder)
            for path in groups.pop(folder):
                inner, slash, _ = path[len(folder) + bool(folder) :].partition("/")
                groups.setdefault(f"{folder}/{inner}".lstrip("/") if slash else folder, []).append(path)
        largest = sorted(groups, key=lambda folder: (-len(groups[folder]).bit_length(), folder))
        return [
            without_blanks({"path": f"{folder or '.'}/", "purpose": folder and self._purpose(folder, members)})
            for folder in largest[:_MAX_MODULES]
            if folder in members or len(groups) == 1 or len(groups[folder]) > (1 if folder else len(paths) / 5)
        ]

    def top_folders(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for kind, label in (("test", "tests"), ("example", "examples"), ("docs", "docs")):
            tops = {each.path.partition("/")[0] for each in self.files if each.kind == kind and "/" in each.path}
            names = {"tests": "test|spec|e2e", "examples": "example|sample|demo", "docs": "doc"}[label]
            found[label] = [f"{top}/" for top in sorted(tops) if re.search(rf"(?i)\b(?:{names})(?:s|ing)?\b", top)][:4]
        return without_blanks(found)

    def _purpose(self, folder: str, members: dict[str, list[Package]]) -> str:
        own = ("__init__.py", "doc.go", f"{folder.rpartition('/')[2]}.go", "mod.rs", "src/lib.rs")
        comments = (module_comment(self.scan.text(path)) for name in own if (path := f"{folder}/{name}") in self.paths)
        description = self._description(f"{folder}/", members.get(folder, []))
        return description or self.shareable(next(filter(None, comments), ""), 160)

    def _description(self, prefix: str, packages: Sequence[Package]) -> str:
        names, suffixes = ("README", "readme", "Readme"), (".md", ".rst", ".adoc", "")
        readmes = (f"{prefix}{name}{suffix}" for name in names for suffix in suffixes)
        sentences = (readme_sentence(path, self.scan.text(path)) for path in readmes if path in self.paths)
        given = next((each.description for each in packages if each.description.count(" ") > 1), "")
        return self.shareable(first_sentence(given) or given or next(sentences, ""), 160 if prefix else 300)
