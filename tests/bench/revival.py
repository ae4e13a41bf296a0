"""Revival and the intent guard, on real histories.

    python -m tests.bench.real_history CLONE --keep FOLDERS/cli
    python -m tests.bench.public_logs OTHER_CLONE FOLDERS/NAME
    python -m tests.bench.revival FOLDERS

The labels name the repositories. NAME is one's name without its owner; those without a folder are left out.
Each labelled prompt is asked as of its own time, and its own conversation is never a right answer.
It is scored again with branches hidden, as for people who work on the trunk.
For the guard, every edit in the logs is replayed against the records that came before it.
"""

import json
import os
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from ctx_ls.briefing.revival.revival import Moment
from ctx_ls.clock import from_iso
from ctx_ls.history.guard import Before
from ctx_ls.history.transcripts.base import Cursor
from ctx_ls.history.transcripts.claude_code import ClaudeCode
from ctx_ls.history.transcripts.events import Change
from ctx_ls.problems import Notices
from ctx_ls.project import Project
from ctx_ls.store.index import Index
from tests.sandbox import clean_environment

LABELS = json.loads(Path(__file__).with_name("revival_labels.json").read_text())["histories"]
MAIN = "entireio/cli"


def rewind(index, moment):
    """Later turns must not make a word common, or an identifier known."""
    earlier = {row for (row,) in index._db.rows("SELECT rowid FROM intents WHERE time < ?", [moment])}
    index.generation = lambda: moment
    index.totals = lambda: {"intents": len(earlier)}
    index.documents_with = lambda phrase, most: [
        row for row in Index.documents_with(index, phrase, -1) if row in earlier
    ][:most]


def by_revival(project, intent):
    moment = Moment(from_iso(intent.timestamp), intent.branch)
    rewind(project.index, moment.time)
    return [
        each.intent.session
        for each in project.revival.revive(intent.prompt, session=intent.session, as_of=moment).recalled
    ]


def without_branches(project, intent):
    return by_revival(project, replace(intent, branch=None))


def so_far(project, intent):
    """An agent keeps what it was told at its conversation's earlier prompts."""
    turns = [each for each in project.index.session(intent.session) if each.timestamp <= intent.timestamp]
    return [session for each in turns for session in by_revival(project, each)]


def by_plain_search(project, intent):
    """Any of the prompt's words, ranked by FTS5's BM25."""
    words = dict.fromkeys("".join(each if each.isalnum() else " " for each in intent.prompt[:4000].lower()).split())
    rows = project.index._db.rows(
        """SELECT json_extract(view, '$.session') FROM words JOIN intents ON intents.rowid = words.rowid
           WHERE words MATCH ? AND time < ? ORDER BY bm25(words)""",
        [" OR ".join(f'"{word}"' for word in words or [""]), from_iso(intent.timestamp)],
    )
    return list(dict.fromkeys(session for (session,) in rows if session != intent.session))[:3]


METHODS = {
    "revival": by_revival,
    "at this prompt or an earlier one": so_far,
    "branches hidden": without_branches,
    "plain FTS5": by_plain_search,
}


def opened(folders):
    """Each history's name, project and home, with the environment set to that home."""
    for name in LABELS:
        folder = (folders / name.partition("/")[2]).resolve()
        if folder.is_dir():
            environment = clean_environment(folder / "home")
            os.environ.clear()
            os.environ.update(environment)
            project = Project(folder / "repo", Notices(print))
            project.index.refresh()
            yield name, project, folder / "home"


def scored(project, labels, recall):
    needs, none = labels["needs"], labels["none"]
    intents = project.index.intents([*needs, *none])
    right = sum(not set(sessions).isdisjoint(recall(project, intents[id])) for id, sessions in needs.items())
    noisy = sum(bool(recall(project, intents[id])) for id in none)
    return Counter(right=right, needs=len(needs), noisy=noisy, none=len(none))


def edits_in(project, home):
    places, seen = project.intake.places(), set()
    for log in sorted(home.glob(".claude/projects/*/*.jsonl")):
        for event in ClaudeCode(log, places.roots).events(Cursor()):
            place = isinstance(event, Change) and event.key not in seen and places.locate(event.path, event.cwd)
            if place:
                seen.add(event.key)
                yield log.stem, place[1], event


def measure_guard(project, home):
    counts, told = Counter(), set()
    for session, path, change in edits_in(project, home):
        undone = [
            each
            for old, new in change.parts
            for each in project.guard.undone(path, Before.of(old), new, session, until=change.time)
        ]
        counts.update(edits=1, flagged=bool(undone), told=any((session, each.intent.id) not in told for each in undone))
        told |= {(session, each.intent.id) for each in undone}
    print(f"guard: of {counts['edits']:,} edits, {counts['flagged']} undid a fix, and {counts['told']} got a note")


def main(folders):
    tallies = defaultdict(Counter)
    for name, project, home in opened(folders):
        if name == MAIN:
            measure_guard(project, home)
        for part, labels in LABELS[name].items():
            for method, recall in METHODS.items():
                tallies[name if name == MAIN else "the others", part, method] += scored(project, labels, recall)
    for (history, part, method), tally in tallies.items():
        noise = (
            "" if METHODS[method] is so_far else f"; anything for {tally['noisy']} of {tally['none']} that need none"
        )
        print(f"{history}, {part}, {method}: right for {tally['right']} of {tally['needs']}{noise}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
