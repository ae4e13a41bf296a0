"""`ctx review` tells a reviewer what a branch, or the uncommitted work, does and takes back."""

from argparse import Namespace
from collections.abc import Sequence

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line
from ctx_ls.cli.arguments import argument, command
from ctx_ls.cli.findings_output import print_annotation, print_annotations
from ctx_ls.cli.locations import caught_up, open_project
from ctx_ls.cli.review_outline import CommentStyle, TextStyle, headline, sections
from ctx_ls.cli.terminal import print_json, progress, say
from ctx_ls.findings.model import Finding
from ctx_ls.queries.labels import undone_question
from ctx_ls.queries.review import Review

# GitHub refuses a comment of over 65,536 characters.
_MAX_COMMENT_BYTES = 60_000


@command(
    argument("--base", metavar="REF", help="review all since this branch left REF (default: what is not committed)"),
    argument("--format", choices=["text", "markdown", "json", "github"], default="text", help="the output's form"),
    examples=("", "--base origin/main", "--base origin/main --format markdown"),
)
def review(args: Namespace) -> None:
    project = open_project()
    if project.layout.git_dirs is None:
        raise CtxError(f"{project.root} is not a git repository, so it has no change to review.")
    base = project.git.head() if args.base is None else project.git.fork_point(args.base)
    with progress("Reading history"):
        answer = caught_up(project).review.since(base)
    findings, complete = list[Finding](), False
    try:
        queries = project.finding_queries
        if base:
            findings, complete, _ = queries.check_change(project.findings_since(base), ["."], progress, staged=False)
        else:
            findings, complete, _ = queries.check_files(["."], progress)
    except CtxError as error:
        project.notice(str(error))
    if not complete:
        answer.unseen.append("Not every check could run, so there may be more findings; `ctx check` says why.")
    findings.sort(key=lambda each: not each.blocking)
    match "json" if args.json else args.format:
        case "json":
            print_json(_json(answer, findings))
        case "markdown":
            print(_markdown(answer, findings, args.base))
        case "github":
            for fix in answer.undone:
                place = {"file": project.git.prefix + fix.path, "line": fix.line, "title": "Undone fix"}
                print_annotation("warning", place, undone_question(fix))
            print_annotations(findings, project.git.prefix)
        case _:
            _say(answer, findings, args.base)


def _json(review: Review, findings: Sequence[Finding]) -> dict[str, object]:
    return {
        "changes": [
            {
                "summary": summary,
                "intent": intent and intent.id,
                "commits": [each.sha for each in commits],
                "files": files,
            }
            for summary, intent, commits, files in review.purposes
        ],
        "undone": [
            {"path": each.path, "line": each.line, "commit": each.commit and each.commit.sha}
            | {"intent": each.intent and each.intent.id, "summary": each.summary}
            | {"pull_request": each.commit and each.commit.pull_request}
            for each in review.undone
        ],
        "removed": [
            {"path": removal.path, "line": removal.line, "lines": len(removal.old_lines)}
            | {"commit": commit and commit.sha, "intent": intent and intent.id, "summary": summary}
            for removal, summary, commit, intent in review.removals
        ],
        "decisions": [each.id for each in review.decisions],
        "findings": [each.model_dump() for each in findings],
        "complete": not review.unseen,
        "unseen": review.unseen,
    }


def _markdown(review: Review, findings: Sequence[Finding], base: str | None) -> str:
    style = CommentStyle()
    lines = [f"### Review: {headline(review, base, style)}"]
    for title, items in sections(review, findings, style):
        lines += ["", f"**{title}**", "", *(f"- {each}" for each in items)]
    while len("\n".join(lines).encode()) > _MAX_COMMENT_BYTES:
        lines[-2:] = ["- and more, which `ctx review` lists"]
    return "\n".join(lines)


def _say(review: Review, findings: Sequence[Finding], base: str | None) -> None:
    style = TextStyle()
    say(headline(review, base, style))
    for title, items in sections(review, findings, style):
        say()
        say((title, "bold"))
        for item in items:
            say(("- ", "dim"), one_line(item, 1000), indent=2)
