"""How often the files that a change touched are ranked first, with weights fitted on the other repositories."""

import argparse
import json
import os
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from ctx_ls.base.errors import Notices
from ctx_ls.briefing.pack.query import TaskQuery
from ctx_ls.briefing.pack.signals import gather_evidence
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.project import Project
from tests.bench.softmax import fit_softmax
from tests.sandbox import Repo, clean_environment

SHRINKAGE = 0.004


def issue_cases(files, name):
    cases = {each["instance_id"]: each for file in files for each in json.loads(Path(file).read_text())}
    for _, case in sorted(cases.items()):
        if case["repo"].endswith(f"/{name}"):
            yield (
                case["base_commit"],
                case["problem_statement"],
                re.findall(r"(?m)^--- a/(.*)", case.get("patch") or case["golden_patch"]),
            )


def commit_cases(repo, most):
    """The latest commits that changed one to three source files, with a message of their own of four words or more."""
    found = []
    for entry in repo.git(
        "log", "--no-merges", "-3000", "--name-status", "--no-renames", "--format=%x01%P%x02%B%x02"
    ).split("\1")[1:]:
        parent, message, changes = entry.split("\2")
        sources = [
            line.split("\t") for line in changes.strip().splitlines() if kind_of(line.split("\t")[1]) == "source"
        ]
        message = re.sub(r"(?im)^[\w-]+-by: .*", "", message).strip()
        if (
            parent
            and not message.startswith(("Merge ", "Revert "))
            and 1 <= len(sources) <= 3
            and all(status == "M" for status, _ in sources)
            and len(message.split()) > 3
        ):
            found.append((parent, message, [path for _, path in sources]))
    return found[:most][::-1]


def points(project, files, text):
    """A point scorer: 40 for the name, 20 for each symbol, 15 for the extension, 10 for a TODO, 5 for a folder."""
    words, todos = set(re.findall(r"\w{3,}", text.lower())), project.scan.todos()

    def score(path):
        name = Path(path.lower())
        notes = {word for todo in todos.get(path, []) for word in todo.text.lower().split()}
        return (
            40 * (name.stem in words)
            + 20 * len(words & {each.name.lower() for each in project.scan.symbols(path)})
            + 15 * bool(name.suffix and name.suffix in text)
            + 10 * bool(words & notes)
            + 5 * bool(words & set(name.parts[:-1]))
        )

    return sorted((each.path for each in files if each.kind == "source"), key=score, reverse=True)[:5]


def measure(source, group, make_cases):
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch).resolve() / "repo", Path(scratch).resolve() / "home"
        os.environ.clear()
        os.environ.update(clean_environment(home))
        Repo(home, home, git=False).git("clone", "-q", "--shared", source, root)
        repo, project = Repo(root, home), Project(root, Notices(print))
        for commit, text, wanted in make_cases(repo):
            repo.git("checkout", "-qf", commit)
            files = project.scan.refresh()
            evidence = gather_evidence(TaskQuery(text), files, project.scan, project.recent_commits.commits())
            body = evidence.signals["body"]
            yield {
                "repository": source.name,
                "group": group,
                "title": text.partition("\n")[0],
                "words": len(text.split()),
                "wanted": wanted,
                "BM25": sorted(
                    (each.path for each in files if each.kind == "source"), key=lambda path: -body.get(path, 0)
                )[:5],
                "Points": points(project, files, text),
                "signals": {
                    path: {name: float(signal.get(path, 0)) for name, signal in evidence.signals.items()}
                    for path in evidence.candidates
                },
            }
        project.close()


def table(case, names):
    return np.array([[signals.get(name, 0) for name in names] for signals in case["signals"].values()])


def fit(cases, names):
    """Over each case's candidates. Issues and commits count equally."""
    sizes = {group: sum(case["group"] == group for case in cases) for group in {case["group"] for case in cases}}
    data = [
        (table(case, names), right, 1 / sizes[case["group"]] / len(sizes))
        for case in cases
        if (right := np.array([path in case["wanted"] for path in case["signals"]], float)).any()
    ]
    return fit_softmax(data, 2 * SHRINKAGE, 25)


def is_hit(ranking, wanted, top):
    return len(set(ranking[:top]) & set(wanted)) >= min(top, len(wanted))


def report(cases):
    names = sorted({name for case in cases for signals in case["signals"].values() for name in signals})
    for repository in {case["repository"] for case in cases}:
        weights = fit([case for case in cases if case["repository"] != repository], names)
        for case in (case for case in cases if case["repository"] == repository):
            case["ctx"] = [list(case["signals"])[at] for at in np.argsort(-(table(case, names) @ weights))]
    rows = defaultdict(list)
    for case in cases:
        rows[case["group"]].append(case)
        rows[f"{case['group']}: {case['repository']}"].append(case)
    for label, some in sorted(rows.items()):
        cells = [
            f"{ranker} "
            + " / ".join(
                f"{np.mean([is_hit(case[ranker], case['wanted'], top) for case in some]):.0%}" for top in (1, 5)
            )
            for ranker in ("ctx", "BM25", "Points")
        ]
        print(f"{label:22} {len(some):4} cases   " + "   ".join(cells))
    print("Fitted on all:", dict(zip(names, fit(cases, names).round(1).tolist(), strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--swe", nargs="*", default=[], metavar="JSON", help="SWE-bench cases")
    parser.add_argument("--issues", nargs="*", default=[], type=Path, metavar="CLONE", help="scored on those cases")
    parser.add_argument("--commits", nargs="*", default=[], type=Path, metavar="CLONE", help="scored on their messages")
    parser.add_argument("--most", type=int, default=100, help="commits of each")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="save the signals; alone, fit the saved ones again")
    args = parser.parse_args()
    cases = []
    for clone in args.issues:
        cases += measure(clone.resolve(), "issues", lambda repo, name=clone.name: issue_cases(args.swe, name))
    for clone in args.commits:
        cases += measure(clone.resolve(), "commits", lambda repo: commit_cases(repo, args.most))
    if args.keep and cases:
        args.keep.write_text(json.dumps(cases))
    report(cases or json.loads(args.keep.read_text()))


if __name__ == "__main__":
    main()
