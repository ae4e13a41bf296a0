"""Revival and the intent guard, on a real history.

    python -m tests.bench.real_history CLONE --keep FOLDER
    python -m tests.bench.revival FOLDER

Each labelled prompt is asked as of its own time, with its own conversation left out. Every set in the labels is
scored alike, whatever its name. It is scored again with branches hidden, as for people who work on the trunk.
For the guard, every edit in the logs is replayed against the records that came before it.
"""

import json
import os
import sys
from collections import Counter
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

LABELS = json.loads(Path(__file__).with_name("revival_labels.json").read_text())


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
        [" OR ".join(f'"{word}"' for word in words), from_iso(intent.timestamp)],
    )
    return list(dict.fromkeys(session for (session,) in rows if session != intent.session))[:3]


def measure_revival(project):
    methods = {"revival": by_revival, "branches hidden": without_branches, "plain FTS5": by_plain_search}
    for half, labels in LABELS["sets"].items():
        needs, none = labels["needs"].items(), labels["none"]
        intents = project.index.intents([*labels["needs"], *none])
        for name, recall in methods.items():
            right = sum(not set(sessions).isdisjoint(recall(project, intents[id])) for id, sessions in needs)
            noisy = sum(bool(recall(project, intents[id])) for id in none)
            print(
                f"{half}, {name}: right for {right} of {len(needs)}; anything for {noisy} of {len(none)} that need none"
            )
        told = sum(not set(sessions).isdisjoint(so_far(project, intents[id])) for id, sessions in needs)
        print(f"{half}, at this prompt or an earlier one of its conversation: right for {told} of {len(needs)}")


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


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    environment = clean_environment(folder / "home")
    os.environ.clear()
    os.environ.update(environment)
    project = Project(folder / "repo", Notices(print))
    project.index.refresh()
    measure_revival(project)
    measure_guard(project, folder / "home")
