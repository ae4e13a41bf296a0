"""Reads other tools' reports, and detects their format from their content."""

import json
from typing import Any
from xml.etree import ElementTree

from ctx_ls.base.text import decode, printable, split_lines
from ctx_ls.findings.formats import coverage, junit, native, sarif
from ctx_ls.findings.formats.report import Report
from ctx_ls.findings.model import Severity
from ctx_ls.findings.spans import FileLocator


def read_report(data: bytes, files: FileLocator, max_severity: Severity = "warning") -> Report:
    """Raises ValueError if the format is unknown. `max_severity` caps SARIF's lint findings."""
    text = decode(data).strip()
    try:
        if text.startswith("<"):
            # Test runners copy control characters from the output, which XML forbids.
            root = ElementTree.fromstring(printable(text.replace("\r\n", "\n")))
            if root.tag != "coverage":
                return junit.read(root, files)
            return (coverage.cobertura if root.find("project") is None else coverage.clover)(root, files)
        if text.startswith(("TN:", "SF:")):
            return coverage.lcov(text, files)
        document = _json(text)
        if isinstance(document, dict) and "runs" in document:
            return sarif.read(document, files, max_severity)
        listed = document.get("findings", [document]) if isinstance(document, dict) else document
        return Report([native.entry(each, files) for each in listed])
    except ElementTree.ParseError as error:
        raise ValueError(f"it is not well-formed XML ({error})") from None
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"it lacks something that its format requires ({error})") from None


def _json(text: str) -> Any:
    """Parses JSON or JSON Lines."""
    try:
        return json.loads(text)
    except ValueError as error:
        try:
            return [json.loads(line) for line in split_lines(text) or [""] if line.strip() or not text]
        except ValueError:
            raise ValueError(f"it is not SARIF, JUnit XML, Cobertura, LCOV or JSON ({error})") from None
