"""`cargo clippy`, which also reports what the compiler does."""

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from ctx_ls.findings.checkers.base import Reported, Run, SlowChecker
from ctx_ls.findings.checkers.limits import limited_run
from ctx_ls.findings.checkers.programs import failure, run_program, understanding
from ctx_ls.findings.checkers.python_config import listed, section
from ctx_ls.findings.model import Fix, Replacement
from ctx_ls.findings.spans import Collector

UNDEFINED = ("E0412", "E0422", "E0425", "E0432", "E0433")


class Clippy(SlowChecker):
    name = "clippy"
    program = "cargo"
    configuration_files = ("Cargo.toml", "clippy.toml", ".clippy.toml")

    def unit(self, path: str, language: str | None) -> str | None:
        if language != "rust":
            return None
        # cargo names files from the workspace's root.
        if workspace := self.nearest(path, {"Cargo.toml": "[workspace"}):
            settings = section(self, workspace, {"Cargo.toml": "workspace"})
            is_member, is_excluded = (
                any(PurePosixPath(path).is_relative_to(f"{workspace}/{each}") for each in listed(settings.get(key)))
                for key in ("members", "exclude")
            )
            if is_member or not is_excluded:
                return workspace
        return self.configured_in(path, {"Cargo.toml": ""})

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        # A folder of our own, so that we never hold the lock that the person's own build waits for.
        env = {"CARGO_TARGET_DIR": str(self.context.layout.cache() / "cargo")}
        command = [
            "cargo",
            "clippy",
            "--workspace",
            "--all-targets",
            "--keep-going",
            "--quiet",
            "--message-format=json",
        ]
        result = run_program(self, command, unit, env=env, fine=(0, 101), newer="--keep-going")
        found, seen, is_explained = Collector(self.root, unit, self.text), set(), False
        with understanding(self, result):
            for record in (json.loads(line) for line in result.stdout.splitlines() if line.startswith(b"{")):
                item = record["message"] if record["reason"] == "compiler-message" else {"spans": []}
                main = next((each for each in item["spans"] if each["is_primary"]), None)
                # A fault inside another crate's macro is shown where the macro is used.
                while main and main.get("expansion") and not found.relative(main["file_name"]):
                    main = main["expansion"]["span"] | {"label": main["label"]}
                # A file is compiled once more for its tests.
                if main and (path := found.relative(main["file_name"])) and item["rendered"] not in seen:
                    seen.add(item["rendered"])
                    is_explained |= item["level"] == "error"
                    found.found[path].append(_reported(found, path, item, main))
        # Warnings may come before a build script or a dependency fails.
        if result.returncode and not is_explained:
            raise failure(self, result)
        return limited_run(self.name, [unit], found.found)


def _ends(place: Any) -> tuple[tuple[int, int], tuple[int, int]]:
    return (place["line_start"] - 1, place["column_start"] - 1), (place["line_end"] - 1, place["column_end"] - 1)


def _reported(found: Collector, path: str, item: Any, main: Any) -> Reported:
    code = (item["code"] or {}).get("code", "compile")
    is_error = item["level"] == "error" and (code == "compile" or code[1:].isdigit())
    problem = found.problem(
        path,
        *_ends(main),
        code=code,
        message=item["message"],
        detail=main["label"],
        severity="error" if is_error else "warning",
        category="undefined_name" if code in UNDEFINED else "type_error" if is_error else "lint",
        blocking=code in UNDEFINED,
    )
    return Reported(problem, next(_fixes(item, main["file_name"]), None))


def _fixes(item: Any, file: str) -> Iterator[Fix]:
    for child in item["children"]:
        places = [each for each in child["spans"] if each["suggested_replacement"] is not None]
        kinds = {each["suggestion_applicability"] for each in places}
        edits = sorted(Replacement(*_ends(each), each["suggested_replacement"]) for each in places)
        # Several suggestions for one place are alternatives.
        is_one = len({edit.start for edit in edits}) == len(edits) and all(each["file_name"] == file for each in places)
        if edits and is_one and kinds <= {"MachineApplicable", "MaybeIncorrect"}:
            yield Fix(child["message"][:1].upper() + child["message"][1:], edits, safe=kinds == {"MachineApplicable"})
