"""`ctx findings`, and its commands for adding to the store and for dismissing."""

import sys
import time
from argparse import Namespace
from contextlib import nullcontext

from ctx_ls.base.clock import parse_age
from ctx_ls.base.errors import CtxError, cause
from ctx_ls.base.text import count, one_line, read_limited
from ctx_ls.cli.findings_output import disclose
from ctx_ls.cli.locations import open_project, relative_path, require_store
from ctx_ls.cli.terminal import print_json, say, warn
from ctx_ls.findings.formats import read_report
from ctx_ls.findings.model import Finding, Observed, with_id
from ctx_ls.findings.ranking import scoring
from ctx_ls.findings.service import FindingsService
from ctx_ls.project import Project
from ctx_ls.store.layout import is_within

_OFF = "Findings are turned off, by findings.enabled in project.yaml or enabled in your settings."


def _refreshed(project: Project) -> FindingsService:
    """A finding is never served at a place that its file has left. In a read-only store, changed files stand in."""
    service = project.findings
    in_progress = [] if project.layout.writable or not project.layout.initialised else project.git.status().changed
    service.disk.check([*service.disk.stale(), *project.tree.kept(in_progress)])
    return service


def findings(args: Namespace) -> None:
    project = open_project()
    if not project.layout.initialised:
        warn("This repository has no store yet; run `ctx init`, or `ctx check` for a single look.")
    if args.explain:
        _explain(_refreshed(project), args)
        return
    targets = [relative_path(project, path, must_exist=False) for path in [*args.paths, *args.file]] or ["."]
    publisher, wanted, unsaved_files = project.findings.publisher, [], []
    if publisher.is_on:
        service, categories = _refreshed(project), [category.lower() for category in args.category]
        snapshot = publisher.snapshot(categories)
        unsaved_files = snapshot.unsaved_files
        wanted = [
            finding
            for finding in snapshot.findings
            if is_within(finding.file, targets)
            and args.tier in (None, finding.tier)
            and args.severity in (None, finding.severity)
            and (not categories or finding.category in categories)
            and args.source in (None, finding.agent)
            and (finding.is_new or not args.new)
        ]
        if not args.json:
            service.table.disclose(
                [finding.id for finding in disclose(wanted, args.level, everything=args.all)], args.level
            )
    else:
        warn(_OFF)
    publisher.post()
    if args.json:
        print_json({"findings": [finding.model_dump() for finding in wanted], "unsaved_files": unsaved_files})
    elif unsaved_files and args.level > 1:
        say(("Unsaved in an editor, so the buffer may differ: ", "yellow"), one_line(", ".join(unsaved_files), 400))


def _named(service: FindingsService, id: str) -> Observed:
    return with_id(service.table.findings(), id, "`ctx findings --level 4` shows ids")


def _explain(service: FindingsService, args: Namespace) -> None:
    finding, situation = _named(service, args.explain), service.publisher.snapshot().situation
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


def add(args: Namespace) -> None:
    service = require_store(open_project()).findings
    if not service.publisher.is_on:
        raise CtxError(_OFF)
    files, reports = service.added.collector(), []
    for name in args.reports or ["-"]:
        try:
            if name == "-" and sys.stdin.isatty():
                raise CtxError("Name a report, or pipe one in; see `ctx findings add --help`.")
            with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
                reports.append(read_report(read_limited(file, "The input" if name == "-" else name), files))
        except OSError as error:
            raise CtxError(f"Cannot read {name}: {cause(error)}.") from error
        except ValueError as error:
            raise CtxError(f"Nothing was added from {'the input' if name == '-' else name}: {error}.") from None
    whole = reports[0]
    for report in reports[1:]:
        whole.merge(report)
    if args.replace:
        whole.whole.update(entry.source for entry in whole.entries)
    ids, left_out = service.added.add(whole, files)
    service.publisher.post()
    if left_out:
        warn(
            f"Left out {count(left_out, 'finding')} about files that are excluded, sensitive or outside the repository."
        )
    if args.json:
        print_json({"added": len(ids), "ids": ids, "left_out": left_out})
    else:
        say(("Added ", "green"), f"{count(len(ids), 'finding')}.")


def clear(args: Namespace) -> None:
    service = require_store(open_project()).findings
    if args.source not in (sources := {source for source, _ in service.table.sources("added")}):
        raise CtxError(
            f"No added findings come from {args.source!r}; there are {', '.join(sorted(sources)) or 'none'}."
        )
    service.table.put("added", [], {}, scopes=[(args.source, ".")])
    service.publisher.post()
    say(f"Cleared the findings of {args.source}.")


def _until(age: str | None) -> float | None:
    try:
        return None if age is None else min(time.time() + parse_age(age), 1e11)
    except ValueError as error:
        raise CtxError(f"--for {error}.") from None


def dismiss(args: Namespace) -> None:
    if not (args.ids or args.rule):
        raise CtxError("Give a finding's id, or --rule CODE; `ctx findings --level 4` shows both.")
    service, until = _refreshed(require_store(open_project())), _until(args.duration)
    found: list[Finding] = [scoring.score(_named(service, id), scoring.Situation()) for id in args.ids]
    security = {"secret", *(each.code for each in service.table.findings() if each.category == "security")}
    if refused := security.intersection(args.rule):
        raise CtxError(f"{min(refused)} is a security rule, which cannot be turned off; dismiss single findings by id.")
    for finding in found:
        service.habits.dismiss(finding, until)
    for code in args.rule:
        service.habits.dismiss_rule(code, until)
    service.publisher.post()
    names = ", ".join([*(finding.id for finding in found), *args.rule])
    say(f"{f'Snoozed for {args.duration}' if until else 'Dismissed'}: {names}. `ctx findings restore` undoes it.")


def restore(args: Namespace) -> None:
    service = open_project().findings
    if not args.names:
        hidden = service.habits.adjustments().dismissed
        for key, each in service.habits.kept.dismissed.items():
            if key in hidden:
                say((key.removeprefix("rule:"), "yellow"), f" {one_line(each.label, 200)}", wrap=False)
        say("Name one of these to restore it." if hidden else "Nothing is dismissed.")
    for name in args.names:
        if not service.habits.restore(name):
            raise CtxError(f"{name!r} is not dismissed; `ctx findings restore` lists what is.")
        say(f"Restored {name}.")
    service.publisher.post()


def raise_category(args: Namespace) -> None:
    service = require_store(open_project()).findings
    service.habits.request(args.category.lower(), _until(args.duration) or 0)
    service.publisher.post()
    say(f"Findings of the category {args.category} score 0.5 more for {args.duration}.")
