"""SARIF 2.1.0, in and out."""

import re
from typing import Any
from urllib.parse import quote, unquote, urljoin

from ctx_ls import __version__
from ctx_ls.base.text import file_path
from ctx_ls.findings.formats.regions import ends, unit_of
from ctx_ls.findings.formats.report import Entry, Report, severity_of
from ctx_ls.findings.model import SEVERITIES, Finding, Fix, Replacement, Severity
from ctx_ls.findings.spans import Collector, Unit

_LEVELS = {"error": "error", "warning": "warning", "info": "note", "style": "note"}
# To another of the result's locations, by its number.
_LINK = re.compile(r"\[((?:\\.|[^][\\])+)\]\(\d+\)")


def read(document: Any, files: Collector, most: Severity) -> Report:
    report = Report()
    for run in document["runs"]:
        driver = run["tool"]["driver"]
        source, rules = "-".join(driver["name"].lower().split()), driver.get("rules") or []
        by_id = {
            rule.get("id"): rule
            for tool in (driver, *run["tool"].get("extensions", []))
            for rule in tool.get("rules") or []
        }
        if not run.get("results") and any(
            each.get("executionSuccessful") is False for each in run.get("invocations", [])
        ):
            raise ValueError(f"it says that {source} did not finish")
        report.whole.add(source)
        for result in run.get("results") or []:
            is_open = (
                result.get("kind", "fail") in ("fail", "open", "review") and result.get("baselineState") != "absent"
            )
            statuses = {each.get("status", "accepted") for each in result.get("suppressions") or []}
            if is_open and statuses != {"accepted"}:
                named = result.get("rule", {})
                id, index = result.get("ruleId") or named.get("id"), result.get("ruleIndex", named.get("index", -1))
                rule = by_id.get(id) or (rules[index] if 0 <= index < len(rules) else None)
                rule = rule or by_id.get(str(id).rpartition("/")[0], {"id": id})
                entry = _entry(source, run, result, rule, files, most)
                report.entries += [entry] if entry else []
                report.outside += entry is None
    return report


def _path(run: Any, artifact: Any, files: Collector) -> str | None:
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    uri, base = artifact.get("uri", "."), run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {})
    for spelling in (urljoin(base.get("uri", ""), uri), uri):  # the base may be another machine's
        if path := files.relative(file_path(spelling) if spelling.startswith("file:") else unquote(spelling)):
            return path
    return files.located(file_path(uri)) if uri.startswith("file:") else None


def _entry(source: str, run: Any, result: Any, rule: Any, files: Collector, most: Severity) -> Entry | None:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    if (path := _path(run, place.get("artifactLocation", {}), files)) is None:
        return None
    said, region, properties = result["message"], place.get("region", {}), rule.get("properties", {})
    strings = run["tool"]["driver"].get("globalMessageStrings", {}) | rule.get("messageStrings", {})
    template = _LINK.sub(r"\1", said.get("text") or strings.get(said.get("id"), {}).get("text") or said["markdown"])
    arguments = dict(enumerate(said.get("arguments", [])))
    is_security = "security" in map(str.lower, properties.get("tags", [])) or "security-severity" in properties
    usual = (
        rule.get("defaultConfiguration", {}).get("level", "warning") if result.get("kind", "fail") == "fail" else "none"
    )
    severity, unit = severity_of(result.get("level") or usual), unit_of(run, source)
    start, end = ends(region, path, files, unit) or ((0, 0), None)
    problem = files.problem(
        path,
        # Whole lines are shown without their indentation.
        start if region.keys() & {"startColumn", "charOffset"} else (start[0], None),
        end,
        code=result.get("ruleId") or rule.get("id") or source,
        message=_filled(template, arguments) if arguments else template,
        severity=severity if is_security else max(severity, most, key=SEVERITIES.index),
        category="security" if is_security else "lint",
        documentation_url=rule.get("helpUri"),
    )
    is_new = {"new": True, "unchanged": False}.get(result.get("baselineState"))
    return Entry(source, path, problem, _fix(run, result, path, files, unit), is_new=is_new)


def _filled(template: str, arguments: dict[int, str]) -> str:
    return re.sub(
        r"\{\{|\}\}|\{(\d+)\}", lambda slot: arguments.get(int(slot[1]), slot[0]) if slot[1] else slot[0][0], template
    )


def _fix(run: Any, result: Any, path: str, files: Collector, unit: Unit) -> Fix | None:
    try:
        fix = result["fixes"][0]
        (change,) = fix["artifactChanges"]
        edits = []
        for each in change["replacements"]:
            if (place := ends(each["deletedRegion"], path, files, unit)) is None:
                return None
            edits.append(Replacement(*place, each.get("insertedContent", {}).get("text", "")))
    except (LookupError, ValueError):
        return None
    title = fix.get("description", {}).get("text") or "Apply the tool's fix"
    return Fix(title, edits, safe=False) if edits and _path(run, change["artifactLocation"], files) == path else None


def write(findings: list[Finding], *, complete: bool) -> dict[str, Any]:
    rules: dict[str, dict[str, Any]] = {}
    for finding in findings:
        rule = rules.setdefault(finding.code, {"id": finding.code, "properties": {"tags": [finding.category]}})
        if (url := finding.context.documentation_url or "").startswith("https:"):
            rule["helpUri"] = url
    results = [
        {
            "ruleId": each.code,
            "level": _LEVELS[each.severity],
            "message": {"text": each.message},
            "baselineState": "new" if each.is_new else "unchanged",
            "partialFingerprints": {"ctxId/v1": each.id},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(each.file), "uriBaseId": "%SRCROOT%"},
                        "region": {
                            "startLine": each.line,
                            "startColumn": each.column,
                            "endLine": each.end_line,
                            "endColumn": each.end_column + 1,
                        },
                    }
                }
            ],
        }
        for each in findings
    ]
    run = {
        "tool": {"driver": {"name": "ctx-ls", "version": __version__, "rules": list(rules.values())}},
        "invocations": [{"executionSuccessful": complete}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
