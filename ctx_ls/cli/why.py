"""`ctx why` tells why lines exist, from agents' logs, notes, git's history and decision records."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from ctx_ls.base.clock import from_iso, local_date, to_iso
from ctx_ls.base.errors import Notices
from ctx_ls.base.progress import no_progress
from ctx_ls.base.text import count, one_line
from ctx_ls.cli.arguments import argument, command
from ctx_ls.cli.locations import caught_up, open_project, parse_target
from ctx_ls.cli.terminal import print_json, progress, say, say_field, warn
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.project import Project
from ctx_ls.queries.labels import commit_label, line_numbers, lines_label, makers_of, source_label, supporting
from ctx_ls.queries.stories import FileStory
from ctx_ls.queries.why import Story, StoryRange
from ctx_ls.store.layout import find_root
from ctx_ls.store.rows import Intent

_MAX_STORIES = 4
_MAX_LISTED = 20
_MAX_CODE_LINES = 6
_MAX_CHANGES = 5


@command(
    argument("targets", nargs="+", metavar="PATH[:LINE[-LINE]]", help="a line, some lines, a file or a folder"),
    examples=("src/cart.py:12", "src/cart.py:10-30", "src/cart.py --json"),
)
def why(args: Namespace) -> None:
    outer, files, intents = open_project(), list[FileStory](), dict[str, Intent]()
    projects = {outer.root: caught_up(outer)}
    for path, lines in [parse_target(outer, target) for target in args.targets]:
        # A submodule has a history, and perhaps a store, of its own.
        root = find_root(outer.root / path) or outer.root
        if root not in projects:
            projects[root] = caught_up(Project(root, Notices(warn)))
        project, prefix = projects[root], "".join(f"{part}/" for part in root.relative_to(outer.root).parts)
        targets = project.lines.targets((outer.root / path).relative_to(root).as_posix(), lines)
        with (progress if len(targets) > 1 else no_progress)("Reading history") as report:
            told = project.stories.tell_all(targets, report)
        files += [file._replace(path=prefix + file.path) for file in told]
        if args.json:
            intents |= _intents_of(project, told)
    if args.json:
        commits = {sha: commit_json(each) for file in files for sha, each in file.commits().items()}
        named = {id: vars(each) for id, each in intents.items()}
        print_json({"files": list(map(_file_json, files)), "intents": named, "commits": commits})
        return
    for number, file in enumerate(files):
        if number:
            say()
        _say_file(file)
    if not files:
        say("There are no text files here.")


def _intents_of(project: Project, files: Sequence[FileStory]) -> dict[str, Intent]:
    named = {id: each for file in files for id, each in file.intents().items()}
    quoted = {span.story.summary.source for file in files for span in file.ranges if span.story.summary}
    return {each.id: each for each in project.intents.with_outcomes((project.index.intents(quoted) | named).values())}


def commit_json(commit: CommitDetails) -> dict[str, object]:
    fields = (
        "sha",
        "author",
        "subject",
        "body",
        "pull_request",
        "pull_request_title",
        "pull_request_url",
        "issues",
        "url",
    )
    return {name: getattr(commit, name) for name in fields} | {"timestamp": to_iso(commit.time)}


def _file_json(file: FileStory) -> dict[str, object]:
    ranges: list[dict[str, object]] = []
    previous = None
    for start, end, story in file.ranges:
        summary = story.summary
        fields: dict[str, object] = {
            "summary": summary.text if summary else "",
            "lead": summary and summary.lead,
            "source": summary and summary.source,
            "guess": bool(summary and summary.is_guess),
            "intent": story.intent and story.intent.id,
            "origin": story.origin and story.origin.sha,
            "certain": story.certain,
            "changes": [each.sha for each in story.changes],
        }
        if previous == (fields, start - 1):
            ranges[-1]["end"] = end
        else:
            ranges.append({"start": start, "end": end, **fields})
        previous = (fields, end)
    decisions = [each.id for each in file.decisions]
    return {"path": file.path, "ranges": ranges, "decisions": decisions, "unseen": file.unseen}


def _say_file(file: FileStory) -> None:
    """A few stories are told in full. Many are listed, one to a line."""
    groups = file.by_summary()
    if 0 < len(groups) <= _MAX_STORIES:
        for number, ranges in enumerate(groups):
            if number:
                say()
            _say_code(file, ranges)
            _say_story(ranges)
    else:
        say((file.path, "bold underline"), wrap=False)
        _say_list(file, groups)
    if file.decisions or (file.unseen and groups):
        say()
    for decision in file.decisions:
        status = "" if decision.status in (None, "accepted") else f", {decision.status}"
        say_field("Decision", f"{decision.id} {decision.title}{status}", 200, (f" ({decision.path})", "dim"))
        if decision.summary:
            say(one_line(decision.summary, 240), indent=4)
    for sentence in file.unseen:
        say((one_line(sentence, 300), "yellow"), indent=2)


def _say_list(file: FileStory, groups: list[list[StoryRange]]) -> None:
    largest = sorted(groups, key=lambda ranges: -sum(each.size for each in ranges))[:_MAX_LISTED]
    for ranges in sorted(largest, key=lambda ranges: ranges[0].start):
        story, summary = ranges[0].story, ranges[0].story.summary
        say()
        say((summary.text, "bold") if summary else (_without_summary(story), "dim"), indent=2)
        source = f" · {source_label(story)}" if summary else ""
        say((summary.source[:8] + " " if summary else "", "yellow"), (lines_label(ranges) + source, "dim"), indent=4)
    if groups:
        rest = f"{count(len(groups) - len(largest), 'smaller part')} not shown. " * (len(groups) > len(largest))
        say()
        say((f"{rest}For a line's whole story, run `ctx why {file.path}:LINE`.", "dim"), indent=2)


def _say_code(file: FileStory, ranges: list[StoryRange]) -> None:
    say((f"{file.path}:{line_numbers(ranges, 60)}", "bold underline"), wrap=False)
    numbers = [number for span in ranges for number in range(span.start, span.end + 1)]
    for number in numbers[:_MAX_CODE_LINES]:
        gutter = f"{number:{len(str(numbers[-1]))}} │ "
        say((gutter, "dim"), (file.lines[number - 1].expandtabs(4)[:160], "cyan"), indent=2, wrap=False)
    if rest := numbers[_MAX_CODE_LINES:]:
        say((f"… and {count(len(rest), 'more line')}", "dim"), indent=2)
    say()


def _say_story(ranges: list[StoryRange]) -> None:
    story = max((each.story for each in ranges), key=lambda each: len(each.commits))
    if story.summary is None:
        say(_without_summary(story), indent=2)
        return
    say((story.summary.text, "bold"), indent=2)
    say((f"({source_label(story)})", "dim"), indent=2)
    said = [*supporting(story, 500)]
    if said:
        say()
    for label, text in said:
        say_field(label, text, 500)
    say()
    for date, id, event in _events(story, ranges):
        say((f"{date} ", "dim"), (f"{id[:8]:8} ", "yellow"), one_line(event, 240), indent=2)
    commit = story.commit or story.origin
    if commit and (url := commit.pull_request_url or commit.url):
        say((url, "blue"), indent=2, wrap=False)


def _without_summary(story: Story) -> str:
    return f"{'No commit could be read' if story.unseen else 'Not committed yet'}, and no prompt is recorded."


def _events(story: Story, ranges: list[StoryRange]) -> Iterator[tuple[str, str, str]]:
    """Yields the date, the id and a description of each step in the lines' life, the oldest first."""
    events: list[tuple[float, str, str]] = []
    for intent in filter(None, (*story.earlier[:_MAX_CHANGES], story.intent)):
        verb = "Noted" if intent.agent == "manual" else "Asked for"
        words = "" if intent is story.intent else f": {one_line(intent.headline, 100)}"
        events.append((from_iso(intent.timestamp), intent.id, f"{verb} by {makers_of(intent)}{words}"))
    if origin := story.origin:
        verb = "Oldest commit seen," if story.unseen else "Added" if story.certain else "Probably added"
        events.append((origin.time, origin.sha, f"{verb} by {origin.author}: {commit_label(origin)}"))
    changes = sorted({each for span in ranges for each in span.story.changes}, key=lambda each: each.time)
    events += [
        (each.time, each.sha, f"Changed by {each.author}: {commit_label(each)}") for each in changes[-_MAX_CHANGES:]
    ]
    for time, id, event in sorted(events, key=lambda each: each[0]):
        yield local_date(time), id, event
    if hidden := changes[:-_MAX_CHANGES]:
        yield " " * 10, "", f"and {count(len(hidden), 'earlier change')}, which --json lists"
    if any(span.story.is_edited for span in ranges) or not (origin or story.unseen):
        yield "now".ljust(10), "", "Changed, and not committed yet" if origin else "Not committed yet"
