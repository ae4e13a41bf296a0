"""Revival and the intent guard, on real histories.

    python -m tests.bench.real_history CLONE --keep FOLDERS/cli
    python -m tests.bench.public_logs OTHER_CLONE FOLDERS/NAME
    python -m tests.bench.revival FOLDERS [--tuned-only]

The labels name the repositories. NAME is one's name without its owner; those without a folder are left out.
Each labelled prompt is asked as of its own time, and its own conversation is never a right answer.
For the guard, every edit in the logs is replayed against the records that came before it.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from ctx_ls.agents.claude_code.logs import SessionReader
from ctx_ls.agents.common.log_events import Change
from ctx_ls.agents.common.log_reader import ReadPosition
from ctx_ls.history.guard.undone_intents import FormerText
from tests.bench.revival_cases import HELD_OUT, TUNED, cases, open_project, rewind


def revived(project, prompt, told=()):
    rewind(project.index, prompt.moment.time)
    found = project.revival.revive(prompt.text, session=prompt.session, told=told, as_of=prompt.moment)
    return {each.intent.id: each.intent.session for each in found.recalled}


def alone(project, prompts):
    """Each labelled prompt, what the agent then knows of, and whether it got anything."""
    for prompt in prompts:
        if prompt.right is not None:
            found = revived(project, prompt)
            yield prompt, found.values(), bool(found)


def without_branches(project, prompts):
    """As for people who work on the trunk."""
    return alone(project, [each._replace(moment=each.moment._replace(branch=None)) for each in prompts])


def eagerly(project, prompts):
    settings = Path.home() / ".config/ctx-ls/settings.yaml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("revival: {confidence_threshold: 0.15}")
    try:
        return list(alone(project, prompts))
    finally:
        settings.unlink()


def in_turn(project, prompts):
    """As the hook runs: the agent keeps what it was told at earlier prompts, and is not told it again."""
    told = {}
    for prompt in prompts:
        found = revived(project, prompt, told)
        told |= found
        if prompt.right is not None:
            yield prompt, told.values(), bool(found)


def by_plain_search(project, prompts):
    """Any of the prompt's words, ranked by FTS5's BM25."""
    for prompt in (each for each in prompts if each.right is not None):
        words = dict.fromkeys("".join(each if each.isalnum() else " " for each in prompt.text[:4000].lower()).split())
        rows = project.index._db.rows(
            """SELECT json_extract(view, '$.session') FROM words JOIN intents ON intents.rowid = words.rowid
               WHERE words MATCH ? AND time < ? ORDER BY bm25(words)""",
            [" OR ".join(f'"{word}"' for word in words or [""]), prompt.moment.time],
        )
        found = list(dict.fromkeys(session for (session,) in rows if session != prompt.session))[:3]
        yield prompt, found, bool(found)


METHODS = {
    "each prompt alone": alone,
    "in turn": in_turn,
    "branches hidden": without_branches,
    "threshold 0.15": eagerly,
    "plain FTS5": by_plain_search,
}


def scored(prompt, known, got_any):
    if prompt.right:
        return {"needs": 1, "right": int(not set(prompt.right).isdisjoint(known))}
    return {"none": 1, "noisy": int(got_any)}


def edits_in(project, home):
    places, seen = project.consent.folders(), set()
    for log in sorted(home.glob(".claude/projects/*/*.jsonl")):
        for event in SessionReader(log, places.roots).events(ReadPosition()):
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
            for each in project.guard.undone(path, FormerText.of(old), new, session, until=change.time)
        ]
        counts.update(edits=1, flagged=bool(undone), told=any((session, each.intent.id) not in told for each in undone))
        told |= {(session, each.intent.id) for each in undone}
    print(f"guard: of {counts['edits']:,} edits, {counts['flagged']} undid a fix, and {counts['told']} got a note")


def main(folders, parts):
    measure_guard(open_project(folders / "cli"), folders / "cli/home")
    for part in parts:
        tallies = defaultdict(Counter)
        for name, project, conversations in cases(folders, part):
            for method, results in METHODS.items():
                for prompts in conversations:
                    for prompt, *result in results(project, prompts):
                        place = "opening" if prompt.is_opening else "later"
                        tallies[name, place, method].update(scored(prompt, *result))
        for (name, place, method), tally in sorted(tallies.items()):
            print(
                f"{part}, {name}, {place} prompts, {method}: right for {tally['right']} of {tally['needs']}; "
                f"anything for {tally['noisy']} of {tally['none']} that need none"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", type=Path)
    parser.add_argument("--tuned-only", action="store_true", help="while changing revival, keep the rest unseen")
    args = parser.parse_args()
    main(args.folders.resolve(), [TUNED] if args.tuned_only else [TUNED, HELD_OUT])
