"""`ctx share` shows the prompts that the next commit and push would share, and holds back those that you name."""

from argparse import Namespace
from dataclasses import asdict

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line, printable
from ctx_ls.cli.arguments import command, flag, repeatable
from ctx_ls.cli.intents import say_byline
from ctx_ls.cli.locations import open_history, require_store
from ctx_ls.cli.terminal import can_ask, confirm, print_json, say, warn
from ctx_ls.history.sharing.outgoing import Outgoing, OutgoingIntent
from ctx_ls.project import Project
from ctx_ls.store.held import held_back

_STAGES = {"new": "not staged", "staged": "staged", "committed": "committed, not pushed"}
_LABELS = {"reason": "Agent", "narration": "Remark", "step": "Plan step"}


@command(
    repeatable("--hold", "ID", "keep this intent to yourself"),
    repeatable("--release", "ID", "share an intent that you held back"),
    flag("--ask", "ask about each intent whether to hold it back"),
    examples=("", "--ask", "--hold 3f9a2c1e"),
)
def share(args: Namespace) -> None:
    if args.ask and (args.json or not can_ask()):
        raise CtxError("--ask needs a terminal; name the intents with --hold instead.")
    project = require_store(open_history())
    outgoing = Outgoing(project.layout, project.git, project.index)
    if args.release:
        outgoing.release([*map(project.index.resolve, args.release)])
    project.publisher.publish(thorough=True)
    wanted = [*map(project.index.resolve, args.hold)]
    waiting = outgoing.intents()
    staged = {each.id for each in waiting if each.stage == "staged"}
    for each in [] if args.json or args.hold or args.release else waiting:
        _say_intent(project, each)
        if args.ask and each.stage != "committed" and confirm("Hold it back?"):
            wanted.append(each.id)
    if wanted and staged.intersection(outgoing.hold(wanted)):
        warn("Git has staged the old text. Run `git add .context/intents` before you commit.")
    left = outgoing.intents() if wanted else waiting
    held = sorted(held_back(project.layout) - project.index.redacted())
    if args.json:
        intents = [
            asdict(each) | {"texts": [{"kind": kind, "text": text} for kind, text in each.texts]} for each in left
        ]
        print_json({"intents": intents, "held": held})
        return
    for intent in project.index.intents(held).values():
        say(("Held back: ", "yellow"), f"{intent.id[:8]} {one_line(intent.headline, 60)}")
    if left:
        say(
            f"{count(len(left), 'intent')} to share. To keep one to yourself, run ",
            ("ctx share --hold ID", "cyan"),
            ".",
        )
    else:
        say("Nothing is waiting to be shared.")


def _say_intent(project: Project, outgoing: OutgoingIntent) -> None:
    stage = f" · {_STAGES[outgoing.stage]}"
    if intent := project.index.intents([outgoing.id]).get(outgoing.id):
        say_byline(intent, (stage, "dim"))
    else:
        say((outgoing.id[:8], "yellow"), (stage, "dim"))
    for kind, text in outgoing.texts:
        first, *rest = text.splitlines() or [""]
        say((f"{_LABELS.get(kind) or one_line(kind, 20).capitalize()}: ", "magenta"), printable(first), indent=2)
        for line in rest:
            say(printable(line), indent=4)
    if outgoing.files:
        say((printable(", ".join(outgoing.files)), "cyan"), indent=2)
    say()
