"""`ctx analyze` has the user's model summarise intents and draft decisions."""

from argparse import Namespace
from dataclasses import asdict

from ctx_ls.base.clock import parse_moment
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line
from ctx_ls.cli.arguments import SINCE, argument, command, flag, limit
from ctx_ls.cli.intents import say_byline
from ctx_ls.cli.locations import open_history, require_store
from ctx_ls.cli.terminal import print_json, progress, say, warn
from ctx_ls.inference.analysis import AnalysisResult, own_settings
from ctx_ls.inference.providers import providers
from ctx_ls.settings.personal import personal_file
from ctx_ls.store.rows import Filters


@command(
    argument("ids", nargs="*", metavar="ID", help="these intents (default: your latest without a summary)"),
    SINCE,
    limit(20, "intents"),
    flag("--draft", "draft a decision from each named intent, however small"),
    examples=("--since 7d", "3f9a2c1e --draft"),
)
def analyze(args: Namespace) -> None:
    project = require_store(open_history())
    since = None if args.since is None else parse_moment(args.since)
    project.preferences.current()  # This reports what is wrong with the settings.
    named = list(project.index.intents([project.index.resolve(id) for id in args.ids]).values())
    if args.draft and not named:
        raise CtxError("--draft needs the id of an intent; `ctx log` shows them.")
    if has_model := bool(providers(own_settings())):
        waiting = named or project.analyst.waiting(since)[: args.limit]
        with progress("Asking the model"):
            done = project.analyst.analyse(waiting, insist=args.draft) if waiting else AnalysisResult()
        if done.problems and not (done.intents or done.decisions):
            raise CtxError(" ".join(done.problems))
        project.publisher.publish(thorough=bool(done.calls))
    else:
        off = f"No model is turned on, so there are only categories; see inference.strategy in {personal_file()}."
        done = AnalysisResult(named or project.index.log(Filters(since=since), args.limit), problems=[off])
    for problem in done.problems:
        warn(problem)
    if args.json:
        drafted = [{"id": each.id, "path": each.path} for each in done.decisions]
        intents = list(map(asdict, done.intents))
        print_json({"intents": intents, "decisions": drafted, "calls": done.calls, "problems": done.problems})
        return
    for intent in done.intents:
        say_byline(intent, " ", (intent.category or "other", "magenta"))
        say(one_line(intent.summary or intent.headline, 300), indent=2)
    for decision in done.decisions:
        say(("Drafted ", "green"), f"{decision.path}. It binds no one until its status is `accepted`.", wrap=False)
    if has_model and not done.intents:
        say("Nothing is waiting for a summary.")
