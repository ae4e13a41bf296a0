"""Precision and recall of `ctx blame`, on any git repository's history replayed as an agent's work.

    python -m tests.bench.replay [--commits 150] [--skip 0] [--prettier PATH] REPOSITORY...

Two commits in three become prompts, each hunk an edit; the rest are a person's. The truth for each non-blank
line is `git blame -w`, except that a line which a person only moved (`-M -C`) keeps the prompt that wrote it. The
figures in brackets make no such exception. The result is scored as it is, and after a squash, a rename of every
file and a formatter.
"""

import argparse
import difflib
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from rapidfuzz.distance import Indel

from tests.claude import Session
from tests.sandbox import BIN, Repo

SOURCE = (".py", ".ts", ".tsx", ".js")
SCENARIOS = {
    "intact": (),
    "squashed": ("squash",),
    "renamed": ("rename",),
    "reformatted": ("reformat",),
    "all three": ("squash", "rename", "reformat"),
}


def source_git(repository, *args):
    return subprocess.run(["git", "-C", repository, *args], capture_output=True).stdout.decode("utf-8", "replace")


def changed_files(repository, commit):
    """Old and new path of each source file that the commit changed; None where there is none."""
    for row in source_git(repository, "diff", "--name-status", "-M", f"{commit}^", commit).splitlines():
        status, *paths = row.split("\t")
        if paths[-1].endswith(SOURCE):
            yield None if status == "A" else paths[0], None if status == "D" else paths[-1]


def edit_like_an_agent(session, path, new):
    """One edit for each changed stretch, quoting just enough around it to be unique."""
    old_lines, new_lines = session.repo.read(path).splitlines(True), new.splitlines(True)
    lines = old_lines.copy()
    for kind, a, b, c, d in reversed(difflib.SequenceMatcher(None, old_lines, new_lines, False).get_opcodes()):
        if kind == "equal":
            continue
        text, margin = "".join(lines), 0
        while text and text.count("".join(lines[max(0, a - margin) : b + margin])) != 1:
            margin += 1
        before, after = "".join(lines[max(0, a - margin) : a]), "".join(lines[b : b + margin])
        replacement = before + "".join(new_lines[c:d]) + after
        if text:
            session.edit(path, before + "".join(lines[a:b]) + after, replacement)
        else:
            session.write(path, replacement)
        lines[a:b] = new_lines[c:d]


def replay(repository, repo, count, skip):
    """Returns the base commit, and the prompt of each commit that became one."""
    globs = [f"*{suffix}" for suffix in SOURCE]
    commits = source_git(
        repository, "rev-list", "--first-parent", f"-{count}", f"--skip={skip}", "HEAD", "--", *globs
    ).split()[::-1]
    for path in source_git(repository, "ls-tree", "-r", "--name-only", f"{commits[0]}^").splitlines():
        if path.endswith(SOURCE):
            repo.write(path, source_git(repository, "show", f"{commits[0]}^:{path}"))
    clock, chance, prompts = time.time() - 200 * 86_400, random.Random(1), {}
    base = repo.commit("Base", at=clock)
    for number, commit in enumerate(commits):
        clock += 86_400
        prompt = f"Change number {number}" if chance.random() < 2 / 3 else None
        session = Session(repo, clock=clock).ask(prompt) if prompt else None
        for old, new in changed_files(repository, commit):
            if old and old != new and (repo.root / old).exists():
                if new:
                    repo.write(new, repo.read(old))
                (repo.root / old).unlink()
            if new:
                text = source_git(repository, "show", f"{commit}:{new}")
                if not session:
                    repo.write(new, text)
                elif (repo.root / new).exists():
                    edit_like_an_agent(session, new, text)
                else:
                    session.write(new, text)
        prompts[repo.commit(f"Commit {number}", at=clock + 40_000)] = prompt
    return base, prompts


def true_prompts(repo, path, prompts):
    """For each line: the prompt by plain blame, and the one that it keeps if a person only moved it."""

    def blamed(*options):
        shas = re.findall(r"(?m)^([0-9a-f]{40}) \d+ \d+", repo.git("blame", "-w", *options, "--porcelain", "--", path))
        return [prompts.get(sha) for sha in shas]

    return [(plain, plain or moved) for plain, moved in zip(blamed(), blamed("-M", "-C"), strict=True)]


def reformat(repo, prettier):
    repo.run(
        BIN / "ruff",
        "format",
        "--isolated",
        "--no-cache",
        "--line-length=60",
        "--config=format.quote-style='single'",
        ".",
        status=None,
    )
    if scripts := [path for suffix in SOURCE[1:] for path in repo.root.rglob(f"*{suffix}")]:
        assert prettier, "reformatting JavaScript and TypeScript needs --prettier"
        env = {"PATH": os.environ["PATH"]}
        repo.run(prettier, "--no-config", "--print-width=60", "--use-tabs", "--write", *scripts, env=env, status=None)


def carried_over(truth, old_text, new_text):
    """Each reformatted line gets the truth of most of its letters and digits; None marks lines without any."""
    old, new = ([re.sub(r"[\W_]", "", line) for line in text.split("\n")] for text in (old_text, new_text))
    old_line, new_line = ([number for number, line in enumerate(lines) for _ in line] for lines in (old, new))
    votes = defaultdict(Counter)
    for block in Indel.opcodes("".join(old), "".join(new)).as_matching_blocks():
        for offset in range(block.size):
            votes[new_line[block.b + offset]][truth[old_line[block.a + offset]]] += 1
    return {number: counts.most_common(1)[0][0] for number, counts in votes.items()}


def score(repo, base, prompts, steps, prettier, show):
    paths = repo.git("diff", "--name-only", "--diff-filter=d", base, "main").splitlines()
    repo.git("checkout", "-q", "-B", "scenario", "main")
    truths = {path: (true_prompts(repo, path, prompts), repo.read(path)) for path in paths}
    renamed = {path: path for path in paths}
    if "rename" in steps:
        renamed = {path: f"moved/{Path(path).with_stem(f'{Path(path).stem}_new')}" for path in paths}
        for old, new in renamed.items():
            (repo.root / new).parent.mkdir(parents=True, exist_ok=True)
            (repo.root / old).rename(repo.root / new)
    if "reformat" in steps:
        reformat(repo, prettier)
    if "squash" in steps:
        repo.git("reset", "-q", "--soft", base)
    repo.commit("Scenario")
    answer, tally = repo.json("blame", *renamed.values()), Counter()
    for path, file in zip(paths, answer["files"], strict=True):
        (truth, old_text), text = truths[path], repo.read(file["path"])
        lines = text.split("\n")
        expected = carried_over(truth, old_text, text) if "reformat" in steps else dict(enumerate(truth))
        given = {
            line - 1: answer["intents"][span["intent"]]["prompt"]
            for span in file["ranges"]
            if span["intent"]
            for line in range(span["start"], span["end"] + 1)
        }
        for number, (plain, prompt) in expected.items():
            if lines[number].strip():
                got = given.get(number)
                tally.update(true=bool(prompt), given=bool(got), right=bool(prompt) and got == prompt)
                tally.update(plain_true=bool(plain), plain_right=bool(plain) and got == plain)
                if show and got != prompt:
                    verdict = "WRONG" if got else "missed"
                    print(f"{verdict} {file['path']}:{number + 1} {prompt} / {got}: {lines[number][:90]}")
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=150)
    parser.add_argument("--skip", type=int, default=0, help="leave out this many of the newest commits")
    parser.add_argument("--prettier", help="the prettier program")
    parser.add_argument("--show", choices=SCENARIOS, help="score only this scenario, and list its errors")
    parser.add_argument("--keep", help="keep the replayed repositories in this folder, and use them again")
    args = parser.parse_args()
    pooled = defaultdict(Counter)
    for repository in args.repositories:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(args.keep or scratch, Path(repository).name).resolve()
            repo, saved = Repo(folder / "repo", folder / "home"), folder / "truth.json"
            if not saved.exists():
                saved.write_text(json.dumps(replay(repository, repo, args.commits, args.skip)))
            base, prompts = json.loads(saved.read_text())
            for store in (".context", ".git/ctx"):
                shutil.rmtree(repo.root / store, ignore_errors=True)
            repo.write(".git/info/exclude", ".context/\n")
            repo.init()
            for name, steps in SCENARIOS.items():
                if args.show in (None, name):
                    tally = score(repo, base, prompts, steps, args.prettier, args.show)
                    pooled[name] += tally
                    print(row(Path(repository).name, name, tally), flush=True)
    for name, tally in pooled.items():
        print(row("pooled", name, tally))


def row(repository, scenario, tally):
    precision, plain_precision = (tally[right] / max(1, tally["given"]) for right in ("right", "plain_right"))
    recall, plain_recall = (tally[f"{kind}right"] / max(1, tally[f"{kind}true"]) for kind in ("", "plain_"))
    figures = f"precision {precision:.3f} ({plain_precision:.3f})  recall {recall:.3f} ({plain_recall:.3f})"
    return f"{repository:10} {scenario:12} {figures}  of {tally['true']:,} lines"


if __name__ == "__main__":
    main()
