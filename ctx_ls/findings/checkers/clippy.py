"""Runs `cargo clippy`, which also reports compiler errors."""

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from ctx_ls.findings.checkers.base import Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.programs import failure, parsing_output, run_program
from ctx_ls.findings.checkers.tool_settings import listed, section
from ctx_ls.findings.model import Fix, Point, Replacement

UNDEFINED = ("E0412", "E0422", "E0425", "E0432", "E0433")
_OPTIONS = ("--workspace", "--all-targets", "--keep-going", "--quiet", "--message-format=json")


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
        # A separate folder keeps this run from blocking the user's own build.
        env = {"CARGO_TARGET_DIR": str(self.context.layout.cache() / "cargo")}
        command = ["cargo", "clippy", *_OPTIONS]
        result = run_program(self, command, unit, env=env, ok_statuses=(0, 101), optional_flag="--keep-going")
        found, seen, has_error = RunCollector(self, unit), set(), False
        with parsing_output(self, result):
            for record in (json.loads(line) for line in result.stdout.splitlines() if line.startswith(b"{")):
                item = record["message"] if record["reason"] == "compiler-message" else {"spans": []}
                main = next((each for each in item["spans"] if each["is_primary"]), None)
                # An error inside another crate's macro is shown where the macro is used.
                while main and main.get("expansion") and not found.relative(main["file_name"]):
                    main = main["expansion"]["span"] | {"label": main["label"]}
                # A file is compiled once more for its tests.
                if main and (path := found.relative(main["file_name"])) and item["rendered"] not in seen:
                    seen.add(item["rendered"])
                    has_error |= item["level"] == "error"
                    _add(found, path, item, main)
        # Warnings may come before a build script or a dependency fails.
        if result.returncode and not has_error:
            raise failure(self, result)
        return found.finish([unit])


def _ends(span: Any) -> tuple[Point, Point]:
    return (span["line_start"] - 1, span["column_start"] - 1), (span["line_end"] - 1, span["column_end"] - 1)


def _add(found: RunCollector, path: str, item: Any, main: Any) -> None:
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
    )
    found.add(path, problem, next(_fixes(item, main["file_name"]), None))


def _fixes(item: Any, file: str) -> Iterator[Fix]:
    for child in item["children"]:
        spans = [each for each in child["spans"] if each["suggested_replacement"] is not None]
        kinds = {each["suggestion_applicability"] for each in spans}
        edits = sorted(Replacement(*_ends(each), each["suggested_replacement"]) for each in spans)
        # Several suggestions for one place are alternatives.
        is_single = len({edit.start for edit in edits}) == len(edits)
        is_here = all(each["file_name"] == file for each in spans)
        if edits and is_single and is_here and kinds <= {"MachineApplicable", "MaybeIncorrect"}:
            yield Fix(child["message"][:1].upper() + child["message"][1:], edits, safe=kinds == {"MachineApplicable"})
