"""`ctx mcp`, `ctx revive` and `ctx handoff`."""

import os
from argparse import Namespace
from dataclasses import asdict

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import printable
from ctx_ls.briefing.budget import compact
from ctx_ls.cli.locations import open_history, open_project, relative_path
from ctx_ls.cli.terminal import print_json, say, warn

_MORE = "Try `ctx search`, or lower revival.confidence_threshold"


def mcp(args: Namespace) -> None:
    from ctx_ls.mcp_server.tools import serve

    os.chdir(os.path.expanduser(args.folder))
    serve(open_project())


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
    confidence, reasons, recalled, text, omitted = revival.revive(" ".join(args.prompt), max_tokens=args.max_tokens)
    if args.json:
        contexts = [asdict(each.intent) | {"relevance_score": each.score} for each in recalled]
        print_json({"confidence": confidence, "reasons": reasons, "intents": contexts, "text": text})
    elif text:
        print(printable(text))
    elif omitted:
        warn("Nothing is revived: what was found does not fit; raise --max-tokens or revival.max_context_tokens.")
    elif not revival.settings.enabled:
        warn("Revival is turned off, by revival.enabled in your settings.")
    elif confidence < revival.settings.confidence_threshold:
        warn(f"Nothing is revived: the confidence that this prompt needs history is only {confidence:.2f}. {_MORE}.")
    else:
        warn(f"Nothing is revived: no earlier conversation is close enough. {_MORE} or relevance_threshold.")


def handoff(args: Namespace) -> None:
    from ctx_ls.briefing.handoff import hand_off

    project = open_history()
    packet = hand_off(
        project,
        args.fidelity,
        review=args.review,
        depth=args.depth,
        finding=args.finding,
        fix=args.fix,
        paths=[relative_path(project, path, must_exist=False) for path in args.paths],
        categories=args.category,
    )
    print(printable(compact(packet)))
