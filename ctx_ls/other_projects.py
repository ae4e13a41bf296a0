"""Puts a question to every repository in which this person has consented to capture. Each has an index of its own."""

from collections.abc import Callable, Iterator
from contextlib import closing

from ctx_ls.base.errors import CtxError
from ctx_ls.project import Project
from ctx_ls.queries.ask import HistoryAnswers
from ctx_ls.store import known_projects


def ask_everywhere(here: Project, limit: int, ask: Callable[[Project], HistoryAnswers]) -> HistoryAnswers:
    """A project that cannot be read is reported, and the others still answer."""
    found = {here.root: ask(here)} if here.layout.git_dirs or here.layout.initialised else {}
    for project in _others(here):
        with closing(project):
            try:
                found[project.root] = ask(project)
            except CtxError as error:
                here.notice(f"{project.root} was not searched. {error}")
    # A project that lacks the question's key words may match the rest of them well.
    ranked = [
        (not each.confident, len(each.missing), -answer.score, number, answer._replace(project=root))
        for number, (root, each) in enumerate(found.items())
        for answer in each.answers
    ]
    ranked.sort(key=lambda each: each[:4])
    results = [*found.values()]
    return HistoryAnswers(
        [answer for *_, answer in ranked[:limit]],
        any(each.confident for each in results),
        frozenset().union(*(each.terms for each in results)),
        [word for first in results[:1] for word in first.missing if all(word in each.missing for each in results)],
        all(each.is_complete for each in results),
    )


def _others(here: Project) -> Iterator[Project]:
    """A clone's worktrees share one history, so only one of them is searched."""
    seen = {here.layout.private}
    for root in filter(lambda root: root.is_dir(), known_projects.roots()):
        project = Project(root, here.notice, here.preferences)
        if project.layout.consent_file.exists() and project.layout.private not in seen:
            seen.add(project.layout.private)
            yield project
