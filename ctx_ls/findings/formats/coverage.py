"""Reads coverage reports, as one finding for each file with lines that no test ran."""

from collections.abc import Iterable
from itertools import groupby
from xml.etree.ElementTree import Element

from ctx_ls.base.text import one_line, split_lines
from ctx_ls.findings.formats.report import Entry, Report
from ctx_ls.findings.spans import FileLocator

SOURCE = "coverage"


def cobertura(root: Element, files: FileLocator) -> Report:
    folders = [each.text.strip() for each in root.iter("source") if each.text]
    hits: dict[str | None, dict[int, bool]] = {}
    for unit in root.iter("class"):
        names = (f"{folder}/{unit.attrib['filename']}" for folder in (*folders, "."))
        lines = hits.setdefault(next(filter(None, map(files.located, names)), None), {})
        # A line with a lambda or an inner class belongs to several classes.
        for line in unit.iter("line"):
            number = int(line.attrib["number"])
            lines[number] = lines.get(number) or line.attrib["hits"] != "0"
    return _report(hits.items(), files)


def clover(root: Element, files: FileLocator) -> Report:
    hits = []
    for file in root.iter("file"):
        path = files.located(file.get("path") or file.attrib["name"])
        hits.append((path, {int(line.attrib["num"]): line.get("count") != "0" for line in file.iter("line")}))
    return _report(hits, files)


def lcov(text: str, files: FileLocator) -> Report:
    hits: dict[str | None, dict[int, bool]] = {}
    lines: dict[int, bool] = {}
    for kind, _, value in (line.strip().partition(":") for line in split_lines(text)):
        if kind == "SF":
            lines = hits.setdefault(files.located(value), {})
        elif kind == "DA":
            number, times = value.split(",")[:2]
            lines[int(number)] = lines.get(int(number)) or times != "0"
    return _report(hits.items(), files)


def _report(hits: Iterable[tuple[str | None, dict[int, bool]]], files: FileLocator) -> Report:
    report = Report()
    for path, lines in hits:
        runs = [list(run) for was_run, run in groupby(sorted(lines), key=lines.__getitem__) if not was_run]
        if path is None:
            report.outside += 1
        elif not runs:
            report.cleared.append((SOURCE, path))
        else:
            missed = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
            share = 100 * sum(lines.values()) // len(lines)
            problem = files.problem(
                path,
                (runs[0][0] - 1, None),
                code="coverage",
                message=f"The tests ran {share}% of this file's lines, but not this one",
                detail=one_line(f"Not run: {missed}", 300),
                severity="info",
                category="coverage",
            )
            report.entries.append(Entry(SOURCE, path, problem, key=path, is_new=False))
    return report
