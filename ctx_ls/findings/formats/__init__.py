"""Reads other tools' reports, and detects their format from their content."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from ctx_ls.base.text import decode, printable, split_lines
from ctx_ls.findings.formats import coverage, junit, native, sarif
from ctx_ls.findings.formats.report import Report
from ctx_ls.findings.model import Severity
from ctx_ls.findings.spans import FileLocator


def read_report(
    data: bytes, files: FileLocator, max_severity: Severity = "warning", folders: Sequence[str] = ()
) -> Report:
    """Raises ValueError if the format is unknown. `max_severity` caps SARIF's lint findings.

    A report's paths start where its tool ran, which few reports say. `folders` are the places where it may have, the
    likeliest first, and the one in which most of its files exist is taken.
    """
    text = decode(data).strip()

    def placed(read: Callable[[FileLocator], Report]) -> Report:
        best: tuple[int, Report] | None = None
        for report in map(read, map(files.in_folder, folders) if folders else [files]):
            if not (lost := report.outside + sum(not files.exists(entry.path) for entry in report.entries)):
                return report
            best = best if best and best[0] <= lost else (lost, report)
        assert best
        return best[1]

    try:
        if text.startswith("<"):
            # Test runners copy control characters from the output, which XML forbids.
            root = ElementTree.fromstring(printable(text.replace("\r\n", "\n")))
            if root.tag != "coverage":
                return placed(partial(junit.read, root))
            return placed(partial(coverage.cobertura if root.find("project") is None else coverage.clover, root))
        if text.startswith(("TN:", "SF:")):
            return placed(partial(coverage.lcov, text))
        document = _json(text)
        if isinstance(document, dict) and "runs" in document:
            return placed(partial(sarif.read, document, max_severity=max_severity))
        listed = document.get("findings", [document]) if isinstance(document, dict) else document
        return Report([native.entry(each, files) for each in listed])
    except ElementTree.ParseError as error:
        raise ValueError(f"it is not well-formed XML ({error})") from None
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"it lacks something that its format requires ({error})") from None


def folders_around(*paths: str) -> list[str]:
    """Returns the folders that hold these files, each from the innermost, and the root last."""
    inner = (str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1])
    return [*dict.fromkeys(inner), "."]


def _json(text: str) -> Any:
    """Parses JSON or JSON Lines."""
    try:
        return json.loads(text)
    except ValueError as error:
        try:
            return [json.loads(line) for line in split_lines(text) or [""] if line.strip() or not text]
        except ValueError:
            raise ValueError(f"it is not SARIF, JUnit XML, Cobertura, LCOV or JSON ({error})") from None
