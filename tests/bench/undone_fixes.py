"""Measures how often the guard names a real fix that is undone, and how often it warns of an ordinary commit.

    python -m tests.bench.undone_fixes SWE_BENCH_JSON CLONE... [--ordinary N] [--show]

The JSON is a list of SWE-bench cases. Each CLONE is a full clone of one of their projects, in a folder named like it.
A fix is reversed up to 200 commits after it landed: whole, and each hunk alone. Nothing is written to the clones.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from ctx_ls.base.text import NotText, require_text, split_lines
from ctx_ls.git import Git, GitDirs
from ctx_ls.git.output import parse_patch
from ctx_ls.history.guard.past_hunks import read_hunks
from ctx_ls.history.guard.undone_commits import CommitGuard, changed_places, changed_words, is_guarded


def reversed_in(text, hunks):
    for hunk in hunks:
        fixed, faulty = ("\n".join(hunk.side(marks)) for marks in (" +", " -"))
        if (text or "").count(fixed) != 1:
            return None
        text = text.replace(fixed, faulty)
    return text


def undone_fixes(git, case):
    """Yields a kind, a commit, the texts before and after by path, and the commits that may be named."""
    (file,) = parse_patch(case["patch"].encode())
    base = case["base_commit"]
    if not git.commit_named(base):
        return
    touching = git.commit_ids("--first-parent", "--reverse", f"{base}..HEAD", paths=[file.path])[:30]
    if not (landed := next((sha for sha in touching if reversed_in(git.show(file.path, sha), file.hunks)), None)):
        return
    later = [landed, *git.commit_ids("--first-parent", "--reverse", f"{landed}..HEAD")[:200]]
    start = next(sha for sha in (*later[::-20], landed) if reversed_in(git.show(file.path, sha), file.hunks))
    text, lines = git.show(file.path, start), {line for hunk in file.hunks for line in hunk.lines if line[0] != " "}
    right = {
        commit.sha
        for commit in git.patches(f"{base}..{landed}", paths=[file.path])
        if any(
            line in lines and line[1:].strip() for each in commit.files for hunk in each.hunks for line in hunk.lines
        )
    }
    yield "whole", start, {file.path: (text, reversed_in(text, file.hunks))}, right
    for hunk in file.hunks if len(file.hunks) > 1 else ():
        yield "one hunk", start, {file.path: (text, reversed_in(text, [hunk]))}, right


def ordinary_commits(git, number):
    for entry in git.log_with_changes("--no-merges", f"--max-count={number}", "--find-renames"):
        texts, parent = {}, entry.parents[0]
        for change in (each for each in entry.changes if is_guarded(each.path)):
            old = change.former_path or change.path
            try:
                sides = (git.show(old, parent), git.show(change.path, entry.commit.sha))
                texts[old] = tuple(require_text(old, each or "") for each in sides)
            except NotText:
                continue
        yield "ordinary", parent, texts, {entry.commit.sha}


def with_hunks(git, start, changes):
    """Reads the files' history once. Each change gets the hunks of the commits that came before it."""
    changes, hunks, near = list(changes), defaultdict(list), defaultdict(set)
    for path, sides in (each for change in changes for each in change[2].items()):
        near[path] |= changed_words(*map(split_lines, sides))
    for path, hunk in read_hunks(git, start or changes[0][1], near, near) if changes else ():
        hunks[path].append(hunk)
    for kind, commit, texts, right in changes:
        later = {*git.commit_ids(start, "--not", commit)} if start else ()
        earlier = {path: [each for each in hunks[path] if each.commit not in later] for path in texts}
        places = [place for path, sides in texts.items() for place in changed_places(path, *map(split_lines, sides))]
        yield kind, places, earlier, right


def replayed(git, cases, ordinary):
    for case in cases:
        yield from with_hunks(git, None, undone_fixes(git, case))
    yield from with_hunks(git, "HEAD", ordinary_commits(git, ordinary))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--ordinary", type=int, default=140, metavar="N", help="replay each clone's last N commits")
    parser.add_argument("--show", action="store_true", help="list the misses, and the warnings on ordinary commits")
    args, cases, hits = parser.parse_args(), Counter(), Counter()
    for clone in (each.resolve() for each in args.clones):
        git = Git(clone, GitDirs.at(clone), print)
        own = [each for each in json.loads(args.cases.read_bytes()) if each["repo"].endswith(f"/{clone.name}")]
        for kind, places, hunks, right in replayed(git, own, args.ordinary):
            found = {each.commit for each in CommitGuard(git).undone(places, hunks)}
            is_hit = bool(found if kind == "ordinary" else found & right)
            cases[kind] += 1
            hits[kind] += is_hit
            if args.show and is_hit == (kind == "ordinary"):
                print(clone.name, kind, sorted(right), "named", sorted(found), flush=True)
    for kind, number in cases.items():
        print(f"{kind}: {hits[kind]} of {number}, {hits[kind] / number:.1%}")


if __name__ == "__main__":
    main()
