"""`ctx show` opens an intent, a commit, a decision, a constraint or a finding, and says where its code is today."""

from argparse import Namespace
from itertools import groupby
from typing import NamedTuple

from ctx_ls.base.clock import local_date
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line, split_lines
from ctx_ls.cli.arguments import argument, command
from ctx_ls.cli.locations import open_history
from ctx_ls.cli.terminal import print_json, say, say_field
from ctx_ls.cli.why import commit_json
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.project import Project
from ctx_ls.queries.labels import byline, line_numbers
from ctx_ls.queries.records import Place, Whereabouts
from ctx_ls.store.rows import Intent

_MAX_FILES_SHOWN = 30


class _Shown(NamedTuple):
    kind: str
    id: str
    title: str
    text: str
    facts: list[tuple[str, str | None]]
    whereabouts: Whereabouts
    more_json: dict[str, object] = {}


@command(
    argument("id", help="an id that ctx printed, or its first characters; also a name such as HEAD~2"),
    examples=("dadce967", "ADR-004", "HEAD --json"),
)
def show(args: Namespace) -> None:
    project, id = open_history(), args.id.strip()
    match project.records.named(id) if id else None:
        case Intent() as intent:
            shown = _intent(project, intent)
        case CommitDetails() as commit:
            shown = _commit(project, commit)
        case Decision() as decision:
            facts = [("Status", decision.status), ("Date", decision.date), ("File", decision.path)]
            shown = _Shown(
                "decision", decision.id, decision.title, decision.text, facts, project.records.of_decision(decision)
            )
        case _:
            shown = _rule_or_finding(project, id)
    if args.json:
        places, is_complete = shown.whereabouts
        fields = {name: getattr(shown, name) for name in ("kind", "id", "title", "text")}
        print_json(fields | {"lines": [each._asdict() for each in places], "complete": is_complete} | shown.more_json)
    else:
        _say(shown)


def _intent(project: Project, intent: Intent) -> _Shown:
    parts = [
        intent.request,
        intent.follow_up and f"Then: {intent.follow_up}",
        *(f"Agent: {each}" for each in project.records.replies_of(intent)),
    ]
    links = project.intents.commits_of([intent])[intent.id]
    facts = [("By", byline(intent)), ("Branch", intent.branch), ("Outcome", intent.outcome.replace("unknown", ""))]
    facts += [("Probably commit" if by == "weights" else "Commit", commit.label) for commit, by, _ in links.commits]
    text, whereabouts = "\n\n".join(filter(None, parts)), project.records.of_intent(intent)
    return _Shown(
        "intent", intent.id, one_line(intent.headline, 200), text, facts, whereabouts, {"intent": vars(intent)}
    )


def _commit(project: Project, commit: CommitDetails) -> _Shown:
    facts = [("By", f"{commit.author}, {local_date(commit.time)}"), ("Link", commit.url)]
    for number, (label, url) in enumerate(commit.references()):
        facts.append(("Pull request" if commit.pull_request and not number else "Issue", f"{label} {url or ''}"))
    text, whereabouts = f"{commit.subject}\n\n{commit.body}".strip(), project.records.of_commit(commit)
    return _Shown("commit", commit.sha, commit.subject, text, facts, whereabouts, {"commit": commit_json(commit)})


def _rule_or_finding(project: Project, id: str) -> _Shown:
    if rule := next((each for each in project.constraints.active() if each.id.lower() == id.lower()), None):
        facts = [("Scope", ", ".join(rule.scope)), ("Decision", rule.decision)]
        return _Shown(
            "constraint", rule.id, one_line(rule.rule, 200), rule.rule, facts, project.records.bound_by(rule.binds)
        )
    findings = [each for each in project.findings.table.findings() if len(id) >= 4 and each.id.startswith(id)]
    if len(findings) == 1:
        found = findings[0]
        text, place = f"{found.message}\n\n{found.detail or ''}".strip(), Place(found.file, found.line, found.end_line)
        return _Shown("finding", found.id, found.message, text, [("Rule", found.code)], Whereabouts([place]))
    raise CtxError(f"Nothing here has the id {one_line(id, 80)!r}, or several do; `ctx why` and `ctx log` print ids.")


def _say(shown: _Shown) -> None:
    say((f"{shown.kind.capitalize()} ", "dim"), (shown.id, "yellow"))
    for label, text in shown.facts:
        if text:
            say_field(label, text, 300)
    say()
    for number, line in enumerate(split_lines(shown.text.strip() or shown.title)):
        say((line.expandtabs(4), "" if number else "bold"), indent=2 * bool(line))
    say()
    places, is_complete = shown.whereabouts
    files = [(path, list(each)) for path, each in groupby(places, key=lambda place: place.path)]
    say(("Its code today:" if files else "No line of today's files is traced to it.", "bold"))
    for path, spans in files[:_MAX_FILES_SHOWN]:
        say((f"{path}:", "cyan"), line_numbers(spans, 100), indent=2, wrap=False)
    if rest := files[_MAX_FILES_SHOWN:]:
        say((f"and {count(len(rest), 'more file')}, which --json lists", "dim"), indent=2)
    if not is_complete:
        say(("There may be more: not all of the files, or of their history, could be read.", "yellow"), indent=2)
