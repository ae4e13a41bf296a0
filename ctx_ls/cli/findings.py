"""`ctx findings` shows the stored findings; its `add` and `clear` store and remove other tools' reports."""

import os
import sys
from argparse import SUPPRESS, Namespace
from contextlib import nullcontext

from ctx_ls.base.errors import CtxError, cause
from ctx_ls.base.text import count, one_line, read_limited
from ctx_ls.cli.arguments import argument, command, flag, paths, repeatable
from ctx_ls.cli.findings_output import DETAIL_ARGUMENTS, print_findings
from ctx_ls.cli.locations import open_project, open_store, relative_paths
from ctx_ls.cli.terminal import print_json, say, warn
from ctx_ls.findings.formats import folders_around, read_report
from ctx_ls.findings.model import SEVERITIES, TIERS
from ctx_ls.findings.ranking import scoring
from ctx_ls.project import Project
from ctx_ls.queries.findings import FindingFilter
from ctx_ls.store.layout import path_within

_OFF = "Findings are turned off, by findings.enabled in project.yaml or enabled in your settings."


@command(
    paths("only in these files or folders"),
    repeatable("--file", "PATH", SUPPRESS),
    argument("--tier", choices=TIERS, help="only this tier"),
    argument("--severity", choices=SEVERITIES, help="only this severity"),
    repeatable("--category", "NAME", "only this category, which asking raises"),
    argument("--source", metavar="NAME", help="only from this checker"),
    flag("--new", "only those that HEAD does not have"),
    argument("--explain", metavar="ID", help="show the parts of one finding's score"),
    *DETAIL_ARGUMENTS,
    examples=("", "--level 2", "--new --severity error --json", "--explain ruff_3f9a2c1e7b6d"),
)
def findings(args: Namespace) -> None:
    project = open_project()
    if not project.layout.initialised:
        warn("This repository has no store yet; run `ctx init`, or `ctx check` for a single look.")
    if args.explain:
        _explain(project, args)
        return
    targets, service = relative_paths(project, [*args.paths, *args.file], must_exist=False), project.findings
    categories = [category.lower() for category in args.category]
    wanted = project.finding_queries.for_person(
        FindingFilter(targets, args.tier, args.severity, categories, args.source, args.new)
    )
    unsaved_files = project.finding_queries.unsaved_files() if service.publisher.is_on else []
    if not service.publisher.is_on:
        warn(_OFF)
    elif not args.json:
        shown = print_findings(wanted, args.level, everything=args.all)
        service.table.disclose([each.id for each in shown], args.level)
    service.publisher.write_agent_files()
    if args.json:
        print_json({"findings": [finding.model_dump() for finding in wanted], "unsaved_files": unsaved_files})
    elif unsaved_files and args.level > 1:
        say(("Unsaved in an editor, so the buffer may differ: ", "yellow"), one_line(", ".join(unsaved_files), 400))


def _explain(project: Project, args: Namespace) -> None:
    finding, situation = project.finding_queries.named(args.explain), project.findings.publisher.snapshot().situation
    parts = {name: points / 100 for name, points in scoring.parts(finding, situation).items()}
    points, tier, reason = scoring.verdict(finding, situation)
    is_hidden = situation.adjustments.hides(finding)
    if args.json:
        scored = scoring.score(finding, situation).model_dump()
        details = {"parts": parts, "score": points / 100, "tier": tier, "reason": reason, "dismissed": is_hidden}
        print_json({"finding": scored, "mode": situation.rules.mode, "phase": situation.phase, **details})
        return
    say((f"{one_line(finding.file, 400)}:{finding.line} ", "cyan"), one_line(finding.message, 300))
    about = {
        "file": {0.5: "being edited", 0.3: "open, or changed lately", 0.2: "related"}.get(parts["file"], "elsewhere"),
        "severity": "blocking" if finding.blocking else finding.severity,
        "novelty": "new" if finding.is_new else "already at HEAD",
        "request": f"{finding.category} was {'' if parts['request'] else 'not '}asked for",
        "phase": situation.phase,
        "learned": f"from how you have treated {finding.code}",
    }
    for name, value in parts.items():
        say(f"{value:+.2f} {name:9}", (about[name], "dim"), indent=2)
    say((f" {points / 100:.2f} ", "bold"), f"in {situation.rules.mode} mode it is {tier}: {reason}", indent=2)
    if is_hidden:
        say("You dismissed it; `ctx findings restore` brings it back.")


@command(
    argument("reports", nargs="*", metavar="FILE", help="a report; without one, or with -, stdin"),
    flag("--replace", "first remove what the same sources added before"),
    examples=("semgrep.sarif", "junit.xml coverage.xml", "< findings.json"),
)
def add(args: Namespace) -> None:
    project = open_store()
    service = project.findings
    if not service.publisher.is_on:
        raise CtxError(_OFF)
    files, reports = service.added.locator(), []
    for name in args.reports or ["-"]:
        try:
            if name == "-" and sys.stdin.isatty():
                raise CtxError("Name a report, or pipe one in; see `ctx findings add --help`.")
            with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
                data = read_limited(file, "The input" if name == "-" else name)
            reports.append(read_report(data, files, folders=_where_written(project, name)))
        except OSError as error:
            raise CtxError(f"Cannot read {name}: {cause(error)}.") from error
        except ValueError as error:
            raise CtxError(f"Nothing was added from {'the input' if name == '-' else name}: {error}.") from None
    merged = reports[0]
    for report in reports[1:]:
        merged.merge(report)
    if args.replace:
        merged.whole.update(entry.source for entry in merged.entries)
    ids, left_out = service.added.add(merged, files)
    service.publisher.write_agent_files()
    if left_out:
        number = count(left_out, "finding")
        warn(f"Left out {number} about files that are excluded, sensitive or outside the repository.")
    if args.json:
        print_json({"added": len(ids), "ids": ids, "left_out": left_out})
    else:
        say(("Added ", "green"), f"{count(len(ids), 'finding')}.")


def _where_written(project: Project, name: str) -> list[str]:
    """A tool usually runs in or above its report's folder, or here, or at the top of the checkout."""
    places = (path_within(project.root, each) for each in (name, "-"))
    top = [os.path.relpath(project.git.dirs.top, project.root)] if project.git.dirs and project.git.prefix else []
    return [*folders_around(*(each.as_posix() for each in places if each)), *top]


@command(argument("source", metavar="SOURCE", help="the findings' `agent`"), examples=("tests",), json=False)
def clear(args: Namespace) -> None:
    service = open_store().findings
    if args.source not in (sources := {source for source, _ in service.table.sources("added")}):
        known = ", ".join(sorted(sources)) or "none"
        raise CtxError(f"No added findings come from {args.source!r}; there are {known}.")
    service.table.put("added", [], {}, scopes=[(args.source, ".")])
    service.publisher.write_agent_files()
    say(f"Cleared the findings of {args.source}.")
