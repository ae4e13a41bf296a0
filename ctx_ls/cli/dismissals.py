"""`ctx findings dismiss`, `snooze`, `restore` and `raise` adjust what is shown; `ctx stats` shows the effect."""

import time
from argparse import Namespace

from ctx_ls.base.clock import parse_age
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line
from ctx_ls.briefing.handoff import handoff_metrics
from ctx_ls.cli.arguments import Command, argument, command, repeatable
from ctx_ls.cli.locations import open_project, open_store
from ctx_ls.cli.terminal import print_json, say
from ctx_ls.findings.dismissing import anchor_in
from ctx_ls.findings.ranking import scoring
from ctx_ls.store.tree import saved_text


def _until(age: str | None) -> float | None:
    try:
        return None if age is None else min(time.time() + parse_age(age), 1e11)
    except ValueError as error:
        raise CtxError(f"--for {error}.") from None


def _hide(args: Namespace) -> None:
    if not (args.ids or args.rule):
        raise CtxError("Give a finding's id, or --rule CODE; `ctx findings --level 4` shows both.")
    project, until = open_store(), _until(args.duration)
    service = project.findings
    found = [scoring.score(project.finding_queries.named(id), scoring.Situation()) for id in args.ids]
    security = {"secret", *(each.code for each in service.table.findings() if each.category == "security")}
    if refused := security.intersection(args.rule):
        raise CtxError(f"{min(refused)} is a security rule, which cannot be turned off; dismiss single findings by id.")
    for finding in found:
        service.habits.dismiss(finding, until, anchor_in(saved_text(project.layout, finding.file) or "", finding))
    for code in args.rule:
        service.habits.dismiss_rule(code, until)
    service.publisher.write_agent_files()
    names = ", ".join([*(finding.id for finding in found), *args.rule])
    say(f"{f'Snoozed for {args.duration}' if until else 'Dismissed'}: {names}. `ctx findings restore` undoes it.")


def _hide_command(duration: str | None) -> Command:
    return command(
        argument("ids", nargs="*", metavar="ID", help="an id from `ctx findings --level 4`"),
        repeatable("--rule", "CODE", "every finding with this code"),
        argument(
            "--for", dest="duration", default=duration, metavar="AGE", help=f"how long ({duration or 'for good'})"
        ),
        examples=("ruff_3f9a2c1e7b6d", "--rule E501"),
        json=False,
    )(_hide)


dismiss, snooze = _hide_command(None), _hide_command("1d")


@command(
    argument("names", nargs="*", metavar="ID_OR_CODE", help="a rule also loses what was learned of it"),
    examples=("", "E501"),
    json=False,
)
def restore(args: Namespace) -> None:
    service = open_project().findings
    if not args.names:
        hidden = service.habits.in_force()
        for key, each in hidden.items():
            say((key.removeprefix("rule:"), "yellow"), f" {one_line(each.label, 200)}", wrap=False)
        say("Name one of these to restore it." if hidden else "Nothing is dismissed.")
    for name in args.names:
        if not service.habits.restore(name):
            raise CtxError(f"{name!r} is not dismissed; `ctx findings restore` lists what is.")
        say(f"Restored {name}.")
    service.publisher.write_agent_files()


@command(
    argument("category", metavar="CATEGORY"),
    argument("--for", dest="duration", default="30m", metavar="AGE", help="how long (30m)"),
    examples=("type_error --for 2h",),
    json=False,
)
def raise_category(args: Namespace) -> None:
    service = open_store().findings
    service.habits.request(args.category.lower(), _until(args.duration) or 0)
    service.publisher.write_agent_files()
    say(f"Findings of the category {args.category} score 0.5 more for {args.duration}.")


@command()
def stats(args: Namespace) -> None:
    habits = open_project().findings.habits
    names = ("saves", "interrupted", "surfaced", "fixed", "ignored")
    counts = {name: habits.stored.counts.get(name, 0) for name in names}
    wholes = {"interrupted": "saves", "fixed": "surfaced", "ignored": "surfaced"}
    shares = {name: min(1, counts[name] / counts[whole]) if counts[whole] else None for name, whole in wholes.items()}
    learned = {code: points / 100 for code, points in sorted(habits.adjustments().points, key=lambda pair: pair[1])}
    handoffs = handoff_metrics(habits.stored.counts)
    if args.json:
        named = {f"{name}_share": share for name, share in shares.items()}
        print_json(counts | named | {"learned": learned, "handoffs": handoffs})
        return
    labels = {
        "interrupted": "Saves that interrupted",
        "fixed": "New findings fixed",
        "ignored": "Dismissed or committed",
    }
    for name, label in labels.items():
        share = "" if shares[name] is None else f" ({shares[name]:.0%})"
        say((f"{label:24}", "bold"), f"{counts[name]:,} of {counts[wholes[name]]:,}{share}")
    for name, value in handoffs.items():
        label = name.replace("_", " ").capitalize()
        say((f"{label:24}", "bold"), "none yet" if value is None else f"{value:,}", (" in hand-offs", "dim"))
    if learned:
        adjustments = ", ".join(f"{code} {points:+.2f}" for code, points in learned.items())
        say((f"{'Learned':24}", "bold"), one_line(adjustments, 400))
