"""The labelled prompts that revival is fitted to and scored on, each in its conversation."""

import json
import os
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base.clock import DAY, from_iso
from ctx_ls.base.errors import Notices
from ctx_ls.briefing.revival.revival import Moment
from ctx_ls.project import Project
from ctx_ls.store.index import Index
from tests.bench.revival_young import HISTORIES, write_history, write_own_conversation
from tests.sandbox import Repo, clean_environment

LABELS = json.loads(Path(__file__).with_name("revival_labels.json").read_text())["histories"]
WRITTEN = json.loads(Path(__file__).with_name("revival_written.json").read_text())
MAIN, YOUNG = "entireio/cli", "young histories"
TUNED, HELD_OUT = "tuned on", "held out"


class Prompt(NamedTuple):
    text: str
    session: str | None
    moment: Moment
    right: list[str] | None
    """The conversations that it follows up. None if it is not labelled."""
    is_opening: bool = True


def open_project(folder):
    """With the environment set to its scratch home."""
    environment = clean_environment(folder / "home")
    os.environ.clear()
    os.environ.update(environment)
    project = Project(folder / "repo", Notices(print))
    project.index.refresh()
    return project


def rewind(index, moment):
    """Later turns must not make a word common, or an identifier known."""
    earlier = {row for (row,) in index._db.rows("SELECT rowid FROM intents WHERE time < ?", [moment])}
    index.generation = lambda: moment
    index.totals = lambda: {"intents": len(earlier)}
    index.documents_with = lambda phrase, most: [row for row in _holders(index, phrase) if row in earlier][:most]


@cache
def _holders(index, phrase):
    return Index.documents_with(index, phrase, -1)


def _real(index, labels):
    """Each conversation's typed prompts, up to its last labelled one."""
    right = labels["needs"] | {id: [] for id in labels["none"]}
    for session in sorted({each.session for each in index.intents(right).values()}):
        turns = index.session(session)
        last = max(place for place, each in enumerate(turns) if each.id in right)
        yield [
            Prompt(each.prompt, session, Moment(from_iso(each.timestamp), each.branch), right.get(each.id), not place)
            for place, each in enumerate(turns[: last + 1])
            if each.prompt
        ]


def _later(index, prompts):
    sessions = {id[:8]: id for (id,) in index._db.rows("SELECT json_extract(view, '$.session') FROM intents")}
    moment = Moment(index.latest_times(time.time(), 1)[0] + 3 * DAY, "main")
    return [[Prompt(text, None, moment, [sessions[each] for each in right])] for text, right in prompts.items()]


def _young(history, size, prompts):
    """Each prompt opens a conversation, and is also asked in the midst of one about something else."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        repo = Repo(folder / "repo", folder / "home")
        own = write_own_conversation(repo)
        write_history(repo, history, size)
        project, now = open_project(folder), time.time()
        turns = project.index.intents([id for (id,) in project.index._db.rows("SELECT id FROM intents")]).values()
        sessions = {path.removesuffix(".py"): [each.session] for each in turns for path in each.files}
        yield (
            project,
            [
                [Prompt(text, session, Moment(moment, "main"), sessions.get(name, []), not session)]
                for session, moment in ((None, now - DAY), (own, now))
                for text, name in prompts.items()
            ],
        )


def cases(folders, part):
    """Each set's name, a project, and conversations in it. A set may come in several pieces."""
    for name, labels in LABELS.items():
        if part in labels and (folder := (folders / name.partition("/")[2]).resolve()).is_dir():
            project = open_project(folder)
            yield name if name == MAIN else "other projects", project, list(_real(project.index, labels[part]))
            if name == MAIN:
                yield "written for it", project, _later(project.index, WRITTEN["later"][part])
    young = [(each["history"], len(each["history"]), each[part]) for each in WRITTEN["young"].values()]
    if part == TUNED:
        young += [(history, size, prompts) for history, prompts in HISTORIES.values() for size in (3, len(history))]
    for history, size, prompts in young:
        for project, conversations in _young(history, size, prompts):
            yield YOUNG, project, conversations
