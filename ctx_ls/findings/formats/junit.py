"""Reads JUnit XML, which has no standard field for a test's location."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from ctx_ls.base.text import file_path, one_line
from ctx_ls.findings.formats.report import Entry, Report
from ctx_ls.findings.spans import FileLocator

SOURCE = "tests"
_FRAME = re.compile(r"""((?:file://|[A-Za-z]:)?[^"':\n]{1,300}?\.[A-Za-z]\w{0,4})(?:", line |:)(\d+)""")
_NUMBER = re.compile(r"(?:, line |:)\d")
_BEFORE_NAME = re.compile(r"[\s(]+")
_LIBRARY = re.compile(r"node_modules|site-packages")


def read(root: Element, files: FileLocator) -> Report:
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError(f"its root element is <{root.tag}>, where JUnit has <testsuites> and Cobertura <coverage>")
    report = Report()
    for suite in root.iter():
        for case in suite.findall("testcase"):
            name = case.get("name", "")
            key = f"{case.get('classname') or suite.get('name', '')}::{name}"
            failure = next((each for each in case if each.tag in ("failure", "error")), None)
            # Node's runner marks a test that is expected to fail as both.
            if failure is None or case.find("skipped") is not None:
                report.cleared.append((SOURCE, key))
                continue
            message = failure.get("message") or failure.text or failure.get("type") or "failed"
            causes = re.findall(r"(?m)^E +(\S.*)", failure.text or "") if message == "collection failure" else []
            summary = causes[-1] if causes else next(iter(message.strip().splitlines()), "")
            path, line = _location(suite, case, failure.text or "", files)
            problem = files.problem(
                path,
                (line - 1, None),
                code="test-failure",
                message=one_line(f"{name} failed: {summary}", 300),
                detail=one_line(message, 400) if "\n" in message.strip() else None,
                severity="error",
                category="test_failure",
            )
            report.entries.append(Entry(SOURCE, path, problem, key=key))
    return report


def _location(suite: Element, case: Element, trace: str, files: FileLocator) -> tuple[str, int]:
    """Prefers the failing line in the test's own file, then the test's first line, then any project frame."""
    ours = "\n".join(line[:1000] for line in trace.split("\n") if _NUMBER.search(line) and not _LIBRARY.search(line))
    frames = [(path, int(line)) for words, line in _FRAME.findall(ours) if (path := _file_in(words, files))]
    own = next(filter(None, map(files.located, _names(suite, case))), None)
    if own is None:
        in_tests = [frame for frame in frames if re.search("test|spec", frame[0], re.I)]
        return (in_tests or frames or [(".", 1)])[0]
    if lines := [line for path, line in frames if path == own]:
        return own, lines[0]
    title = re.split(r"[\[(/]", case.get("name", ""))[0].rpartition(" > ")[2]
    whole = re.compile(rf"(?<!\w){re.escape(title.strip())}(?!\w)")
    return own, next((number for number, line in enumerate(files.lines(own), 1) if title and whole.search(line)), 1)


def _file_in(words: str, files: FileLocator) -> str | None:
    """A path may contain spaces and brackets, so each possible start is tried against the disk."""
    starts = [0, *(gap.end() for gap in _BEFORE_NAME.finditer(words))][-8:]
    names = [words[start:] for start in starts if start == starts[-1] or re.search(r"[/\\]", words[start:])]
    return next(filter(None, (files.located(file_path(name)) for name in names)), None)


def _names(suite: Element, case: Element) -> Iterator[str]:
    named = case.get("classname") or case.get("name", "")
    yield from filter(None, (case.get("file"), suite.get("file"), named, suite.get("name")))
    parts = named.partition("$")[0].split(".")
    for end in range(len(parts), 0, -1):
        yield from ("/".join(parts[:end]) + suffix for suffix in (".py", ".java", ".kt", ".rb", ".cs", ".php"))
