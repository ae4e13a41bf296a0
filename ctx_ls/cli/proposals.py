"""`ctx proposals` lists what was inferred about the project, for a person to accept or reject."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line
from ctx_ls.cli.arguments import argument, command, flag
from ctx_ls.cli.locations import open_project, open_store
from ctx_ls.cli.terminal import can_ask, print_json, progress, say, warn
from ctx_ls.knowledge.bootstrap.waiting import Waiting
from ctx_ls.project import Project

_CHOICE = (
    argument("names", nargs="*", metavar="NAME", help="a decision's or a constraint's id, or a term"),
    flag("--all", "every proposal"),
)


@command()
def proposals(args: Namespace) -> None:
    waiting = open_project().proposals.all()
    if args.json:
        print_json({"proposals": [each._asdict() for each in waiting]})
    elif waiting:
        show_proposals(waiting)
    else:
        say("No proposal is waiting.")


def show_proposals(waiting: Sequence[Waiting]) -> None:
    say(("Proposed", "bold"), ", and told to no agent until you accept it:")
    for each in waiting:
        _show(each)
    say("To go through them, run ", ("ctx proposals accept", "cyan"), "; it also takes names, or --all.")


def _show(proposal: Waiting) -> None:
    kind, name = f"{proposal.kind.capitalize()} ", one_line(proposal.name, 100)
    say((kind, "magenta"), (name, "yellow"), f": {one_line(proposal.text, 300)}", indent=2)
    if proposal.evidence:
        say((f"Evidence: {one_line('; '.join(proposal.evidence), 300)}", "dim"), indent=4)


@command(*_CHOICE, examples=("", 'MIGRATIONS ADR-001 "Grace Time"', "--all"))
def accept(args: Namespace) -> None:
    project = open_store()
    if args.names or args.all or args.json or not can_ask():
        _settle(project, [(each, True) for each in _chosen(project, args)], as_json=args.json)
    else:
        _settle(project, _asked(project.proposals.all()), as_json=False)


@command(*_CHOICE, examples=("NO-PRINT", "--all"))
def reject(args: Namespace) -> None:
    project = open_store()
    _settle(project, [(each, False) for each in _chosen(project, args)], as_json=args.json)


def _chosen(project: Project, args: Namespace) -> list[Waiting]:
    if bool(args.names) == args.all:
        raise CtxError("Give either the proposals' names or --all; `ctx proposals` lists them.")
    return project.proposals.all() if args.all else project.proposals.named(args.names)


def _asked(waiting: Sequence[Waiting]) -> Iterator[tuple[Waiting, bool]]:
    for each in waiting:
        _show(each)
        print("Accept it? [y]es, [d]elete it, or Enter to leave it: ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return
        if (answer := line.strip().lower()) in ("y", "yes", "d", "delete"):
            yield each, answer.startswith("y")


def _settle(project: Project, verdicts: Iterable[tuple[Waiting, bool]], *, as_json: bool) -> None:
    """Writes each verdict as it comes, so that an interruption loses none."""
    project.shared_knowledge.require_readable()
    accepted: list[str] = []
    rejected: list[str] = []
    for each, is_accepted in verdicts:
        (project.proposals.accept if is_accepted else project.proposals.reject)(each)
        (accepted if is_accepted else rejected).append(each.name)
    if accepted or rejected:
        _update_lock(project)
    if as_json:
        print_json({"accepted": accepted, "rejected": rejected})
        return
    if accepted:
        say(("Accepted ", "green"), f"{one_line(', '.join(accepted), 400)}. `ctx sync` updates agents' instructions.")
    if rejected:
        say(("Deleted ", "green"), f"{one_line(', '.join(rejected), 400)}.")
    left = len(project.proposals.all())
    say(f"Still waiting: {count(left, 'proposal')}." if left else "No proposal is waiting.")


def _update_lock(project: Project) -> None:
    project.index.refresh(thorough=True)
    try:
        with progress("Scanning") as report:
            project.context_lock.write(project.context_lock.build(project.shared_knowledge.profile(report)))
    except CtxError as error:
        warn(f"Run `ctx lock` once this is fixed. {error}")
