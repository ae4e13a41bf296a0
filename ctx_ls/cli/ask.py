"""`ctx ask` answers a question with the passages of the project's history that bear on it."""

import sys
from argparse import Namespace
from collections.abc import Collection, Iterator

from ctx_ls.base.clock import local_date, parse_moment, to_iso
from ctx_ls.base.text import count, decode, one_line, read_limited
from ctx_ls.cli.arguments import SINCE, argument, command, flag, limit
from ctx_ls.cli.locations import caught_up, open_project
from ctx_ls.cli.terminal import Part, is_styled, print_json, progress, say, warn
from ctx_ls.history.ask.terms import words_in
from ctx_ls.other_projects import ask_everywhere
from ctx_ls.project import Project
from ctx_ls.queries.ask import HistoryAnswer, HistoryAnswers, require_question

_MAX_FILES, _MAX_MISSING = 3, 8


@command(
    argument("question", nargs="+", metavar="QUESTION", help="in your own words, or an error's text; - reads stdin"),
    limit(5, "answers"),
    SINCE,
    flag("--all-projects", "also search every other repository in which you capture prompts"),
    examples=('"Why do we retry pushes?"', '"Did we consider a queue?" --since 6mo', "- --all-projects < error.log"),
)
def ask(args: Namespace) -> None:
    is_piped = args.question == ["-"]
    text = decode(read_limited(sys.stdin.buffer, "The question")) if is_piped else " ".join(args.question)
    require_question(text)
    project, since = open_project(), 0 if args.since is None else parse_moment(args.since)
    if project.layout.git_dirs is None and not args.all_projects:
        warn(f"{project.root} is not a git repository, so there are no commits to search.")
    elif project.git.shallow_commits():
        warn("This is a shallow clone, so older commits are not searched; `git fetch --unshallow` gets them.")

    def ask_in(each: Project) -> HistoryAnswers:
        return caught_up(each).questions.ask(text, args.limit, since, progress)

    found = ask_everywhere(project, args.limit, ask_in) if args.all_projects else ask_in(project)
    if args.json:
        print_json({"answers": list(map(_json, found.answers)), "confident": found.confident, "missing": found.missing})
    else:
        _say(found)


def _json(answer: HistoryAnswer) -> dict[str, object]:
    fields = {name: value for name, value in answer._asdict().items() if name not in ("time", "project")}
    fields |= {"timestamp": to_iso(answer.time) if answer.time else None}
    fields |= {"replaced_by": answer.replaced_by and answer.replaced_by._asdict()}
    return fields | ({"project": answer.project.name, "root": str(answer.project)} if answer.project else {})


def _say(found: HistoryAnswers) -> None:
    if not found.confident:
        nowhere = f" Found nowhere: {one_line(', '.join(found.missing[:_MAX_MISSING]), 200)}." if found.missing else ""
        lead = "Nothing matches well, so these are only the nearest records." if found.answers else "Nothing matches."
        say((lead + nowhere, "yellow"))
    for number, answer in enumerate(found.answers):
        if number or not found.confident:
            say()
        _say_answer(answer, found.terms)
    if found.answers:
        say()
        where = ", in its own project," if any(each.project for each in found.answers) else ""
        say((f"`ctx show ID`{where} opens one in full.", "dim"))


def _short(id: str) -> str:
    return id[:8] if all(each in "0123456789abcdef" for each in id) else id


def _say_answer(answer: HistoryAnswer, terms: Collection[str]) -> None:
    related = [f"commit {sha[:8]}" for sha in answer.commits[:2] if sha != answer.id]
    related += [f"conversation {answer.intent[:8]}"] if answer.intent and answer.intent != answer.id else []
    facts = [answer.kind, local_date(answer.time) if answer.time else "", one_line(answer.author, 60), *related]
    project = f"{answer.project}: " if answer.project else ""
    say((project, "cyan"), (_short(answer.id), "yellow"), (f" {' · '.join(filter(None, facts))}", "dim"), wrap=False)
    if answer.status:
        newer = answer.replaced_by
        successor = f"; see {_short(newer.id)} {one_line(newer.title, 120)}" if newer else ""
        say((one_line(answer.status, 40).capitalize() + successor, "bold red"), indent=2)
    if not answer.excerpt.startswith(answer.title.rstrip("…")):
        say((one_line(answer.title, 120), "bold"), indent=2)
    say(*_marked(answer.excerpt, terms), indent=2)
    if answer.files:
        rest = f" and {count(len(answer.files) - _MAX_FILES, 'more file')}" if answer.files[_MAX_FILES:] else ""
        say((one_line(", ".join(answer.files[:_MAX_FILES]), 300) + rest, "cyan"), indent=2)


def _marked(text: str, terms: Collection[str]) -> Iterator[Part]:
    """Marks the question's words, by colour or else with asterisks."""
    done = 0
    for word, own in words_in(text):
        if any(term in terms for term in own):
            yield text[done : word.start()]
            yield word[0] if is_styled() else f"*{word[0]}*", "bold magenta"
            done = word.end()
    yield text[done:]
