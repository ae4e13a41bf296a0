"""Reads and writes SARIF 2.1.0."""

import re
from typing import Any
from urllib.parse import quote, unquote, urljoin

from ctx_ls import __version__
from ctx_ls.base.text import file_path
from ctx_ls.findings.formats.report import Entry, Report, severity_of
from ctx_ls.findings.model import SEVERITIES, Finding, Fix, Point, Replacement, Severity
from ctx_ls.findings.spans import FileLocator, Unit, character_at, point_at

_LEVELS = {"error": "error", "warning": "warning", "info": "note", "style": "note"}
# A message may link to another of the result's locations by its number.
_LINK = re.compile(r"\[((?:\\.|[^][\\])+)\]\(\d+\)")
# These tools neither count columns in UTF-16 nor say so.
_UNITS: dict[str, Unit] = {"ruff": "characters", "bandit": "utf-8"}


def read(document: Any, files: FileLocator, max_severity: Severity) -> Report:
    report = Report()
    for run in document["runs"]:
        driver = run["tool"]["driver"]
        source, rules = "-".join(driver["name"].lower().split()), driver.get("rules") or []
        tools = (driver, *run["tool"].get("extensions", []))
        by_id = {rule.get("id"): rule for tool in tools for rule in tool.get("rules") or []}
        results = run.get("results") or []
        if any(each.get("executionSuccessful") is False for each in run.get("invocations", [])):
            report.is_unfinished = True
            if not results:
                raise ValueError(f"it says that {source} did not finish")
        report.whole.add(source)
        for result in results:
            is_open = result.get("kind", "fail") in ("fail", "open", "review")
            statuses = {each.get("status", "accepted") for each in result.get("suppressions") or []}
            if is_open and result.get("baselineState") != "absent" and statuses != {"accepted"}:
                named = result.get("rule", {})
                id, index = result.get("ruleId") or named.get("id"), result.get("ruleIndex", named.get("index", -1))
                rule = by_id.get(id) or (rules[index] if 0 <= index < len(rules) else None)
                rule = rule or by_id.get(str(id).rpartition("/")[0], {"id": id})
                if entry := _entry(source, run, result, rule, files, max_severity):
                    report.entries.append(entry)
                else:
                    report.outside += 1
    return report


def _path(run: Any, artifact: Any, files: FileLocator) -> str | None:
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    bases, spellings = run.get("originalUriBaseIds", {}), [uri := artifact.get("uri", ".")]
    # A base may have a base of its own, and the outermost may be another machine's.
    for _ in bases:
        if artifact := bases.get(artifact.get("uriBaseId"), {}):
            spellings.insert(0, urljoin(artifact.get("uri", ""), spellings[0]))
    ran_in = [each.get("workingDirectory", {}).get("uri") for each in run.get("invocations", [])[:1]]
    spellings[-1:-1] = [urljoin(f"{folder.rstrip('/')}/", uri) for folder in ran_in if folder]
    names = (file_path(each) if each.startswith("file:") else unquote(each) for each in spellings)
    paths = list(filter(None, map(files.relative, names)))
    found = next(filter(files.exists, paths), None) or next(iter(paths), None)
    return found or (files.located(file_path(uri)) if uri.startswith("file:") else None)


def _entry(source: str, run: Any, result: Any, rule: Any, files: FileLocator, max_severity: Severity) -> Entry | None:
    location = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    if (path := _path(run, location.get("artifactLocation", {}), files)) is None:
        return None
    message, region, properties = result["message"], location.get("region", {}), rule.get("properties", {})
    strings = run["tool"]["driver"].get("globalMessageStrings", {}) | rule.get("messageStrings", {})
    template = _LINK.sub(
        r"\1", message.get("text") or strings.get(message.get("id"), {}).get("text") or message["markdown"]
    )
    arguments = dict(enumerate(message.get("arguments", [])))
    is_security = "security" in map(str.lower, properties.get("tags", [])) or "security-severity" in properties
    is_failure = result.get("kind", "fail") == "fail"
    default_level = rule.get("defaultConfiguration", {}).get("level", "warning") if is_failure else "none"
    severity, unit = severity_of(result.get("level") or default_level), _unit_of(run, source)
    start, end = _ends(region, path, files, unit) or ((0, 0), None)
    problem = files.problem(
        path,
        # Whole lines are shown without their indentation.
        start if region.keys() & {"startColumn", "charOffset"} else (start[0], None),
        end,
        code=result.get("ruleId") or rule.get("id") or source,
        message=_filled(template, arguments) if arguments else template,
        severity=severity if is_security else max(severity, max_severity, key=SEVERITIES.index),
        category="security" if is_security else "lint",
        documentation_url=rule.get("helpUri"),
    )
    is_new = {"new": True, "unchanged": False}.get(result.get("baselineState"))
    return Entry(source, path, problem, _fix(run, result, path, files, unit), is_new=is_new)


def _unit_of(run: Any, source: str) -> Unit:
    if kind := run.get("columnKind"):
        return "characters" if kind == "unicodeCodePoints" else "utf-16"
    return _UNITS.get(source, "utf-16")


def _ends(region: Any, path: str, files: FileLocator, unit: Unit) -> tuple[Point, Point] | None:

    def at_column(number: int, column: int | None) -> Point:
        line = "".join(files.lines(path)[number - 1 : number])
        return number - 1, len(line) if column is None else character_at(line, max(0, column - 1), unit)

    if (first := region.get("startLine")) is not None:
        last = region.get("endLine") or first
        return at_column(first, region.get("startColumn", 1)), at_column(last, region.get("endColumn"))
    if (offset := region.get("charOffset", -1)) >= 0:
        text = files.read(path)
        return point_at(text, offset, unit), point_at(text, offset + region.get("charLength", 0), unit)
    return None


def _filled(template: str, arguments: dict[int, str]) -> str:
    return re.sub(
        r"\{\{|\}\}|\{(\d+)\}", lambda slot: arguments.get(int(slot[1]), slot[0]) if slot[1] else slot[0][0], template
    )


def _fix(run: Any, result: Any, path: str, files: FileLocator, unit: Unit) -> Fix | None:
    try:
        fix = result["fixes"][0]
        (change,) = fix["artifactChanges"]
        edits = []
        for each in change["replacements"]:
            if (location := _ends(each["deletedRegion"], path, files, unit)) is None:
                return None
            edits.append(Replacement(*location, each.get("insertedContent", {}).get("text", "")))
    except (LookupError, ValueError):
        return None
    title = fix.get("description", {}).get("text") or "Apply the tool's fix"
    return Fix(title, edits, safe=False) if edits and _path(run, change["artifactLocation"], files) == path else None


def write(findings: list[Finding], prefix: str, *, complete: bool) -> dict[str, Any]:
    """`prefix` leads from the checkout's top, where code hosts start a path, to the project's root."""
    rules: dict[str, dict[str, Any]] = {}
    for finding in findings:
        rule = rules.setdefault(finding.code, {"id": finding.code, "properties": {"tags": [finding.category]}})
        if (url := finding.context.documentation_url or "").startswith("https:"):
            rule["helpUri"] = url
    run = {
        "tool": {"driver": {"name": "ctx-ls", "version": __version__, "rules": list(rules.values())}},
        "invocations": [{"executionSuccessful": complete}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, prefix) for finding in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, prefix: str) -> dict[str, Any]:
    artifact = {"uri": quote(prefix + finding.file), "uriBaseId": "%SRCROOT%"}
    start = {"startLine": finding.line, "startColumn": finding.column}
    end = {"endLine": finding.end_line, "endColumn": finding.end_column + 1}
    return {
        "ruleId": finding.code,
        "level": _LEVELS[finding.severity],
        "message": {"text": finding.message},
        "baselineState": "new" if finding.is_new else "unchanged",
        "partialFingerprints": {"ctxId/v1": finding.id},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": start | end}}],
    }
