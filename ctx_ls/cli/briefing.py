"""`ctx pack`, `revive` and `handoff` print context for an agent."""

import sys
from argparse import Namespace
from dataclasses import asdict

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, decode, printable, read_limited
from ctx_ls.briefing.budget import compact
from ctx_ls.cli.arguments import argument, command, flag, one_of, paths, positive, repeatable
from ctx_ls.cli.locations import open_history, path_filters
from ctx_ls.cli.terminal import print_json, progress, say, warn

_PRESETS = ["normal", "planning", "execution"]
_FIDELITIES = ["full", "minimal", "selective", "filtered", "metadata"]
_ADVICE = "Try `ctx search`, or lower revival.confidence_threshold"


@command(
    argument("prompt", nargs="*", help="what a person might type"),
    argument("--max-tokens", type=positive, metavar="N", help="the most that the block may take"),
    flag("--health", "show revival's state and counts instead"),
    examples=('"why does login fail again?"', "--health"),
)
def revive(args: Namespace) -> None:
    revival = open_history().revival
    if args.health:
        health = revival.health()
        if args.json:
            print_json(health)
            return
        stats = health.pop("stats")
        for name, value in (health | stats).items():
            say((f"{name.replace('_', ' '):22}", "bold"), str(value))
        return
    if not args.prompt:
        raise CtxError('Give a prompt, as in: ctx revive "why does the login fail again?".')
    prompt = " ".join(args.prompt)
    confidence, reasons, recalled, text, omitted, fix = revival.revive(prompt, max_tokens=args.max_tokens)
    if args.json:
        intents = [asdict(each.intent) | {"relevance_score": each.score} for each in recalled]
        commits = [fix.sha] if fix else []
        print_json({"confidence": confidence, "reasons": reasons, "intents": intents, "commits": commits, "text": text})
    elif text:
        print(printable(text))
    elif omitted:
        warn("Nothing is revived: what was found does not fit; raise --max-tokens or revival.max_context_tokens.")
    elif not revival.settings.enabled:
        warn("Revival is turned off, by revival.enabled in your settings.")
    elif confidence < revival.settings.confidence_threshold:
        warn(f"Nothing is revived: the confidence that this prompt needs history is only {confidence:.2f}. {_ADVICE}.")
    else:
        warn(f"Nothing is revived: no earlier conversation is close enough. {_ADVICE} or relevance_threshold.")


@command(
    paths("only findings in these files or folders"),
    one_of(
        argument("--fidelity", type=str.lower, choices=_FIDELITIES, help="how much the packet holds (minimal)"),
        flag("--review", "a packet for each of a review's five roles"),
        argument("--finding", metavar="ID", help="one finding, whole"),
        argument("--fix", metavar="ID", help="one finding, with its code, rules and history"),
    ),
    argument("--depth", choices=["standard", "deep"], default="standard", help="how many checks each severity gets"),
    repeatable("--category", "NAME", "what a selective packet is about"),
    examples=("--fidelity metadata", "--review --depth deep", "--fix ruff_3f9a2c1e7b6d"),
)
def handoff(args: Namespace) -> None:
    project = open_history()
    packet = project.handoffs.hand_off(
        args.fidelity,
        review=args.review,
        depth=args.depth,
        finding=args.finding,
        fix=args.fix,
        paths=path_filters(project, args.paths),
        categories=args.category,
    )
    print(printable(compact(packet)))


@command(
    argument("task", nargs="+", metavar="QUERY", help="the task, in words; - reads it from stdin"),
    argument("--max-tokens", type=positive, metavar="N", help="a hard limit (3500; 3000 for the other presets)"),
    argument("--preset", "--mode", type=str.lower, choices=_PRESETS, default="normal", help="what gets the room"),
    examples=('"refunds ignore the discount"', "- --preset planning < issue.md", "login --max-tokens 8000 --json"),
)
def pack(args: Namespace) -> None:
    task = decode(read_limited(sys.stdin.buffer, "The task")) if args.task == ["-"] else " ".join(args.task)
    with progress("Scanning") as report:
        packed = open_history().packer.pack(task, args.preset, args.max_tokens, report)
    used = packed.as_json()
    if left := packed.omitted.get("constraints"):
        warn(f"{count(left, 'constraint')} did not fit; give more with --max-tokens.")
    if args.json:
        print_json(used)
        return
    print(packed.text)
    sections = ", ".join(f"{each['name']} {each['tokens']:,}" for each in used["sections"])
    warn(f"At most {used['tokens']:,} of {packed.budget:,} tokens: {sections or 'nothing fits'}.")
