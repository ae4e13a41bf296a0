"""Records that no longer fit the code."""

from collections.abc import Iterator, Sequence

from ctx_ls.git import Git
from ctx_ls.globs import glob_matcher
from ctx_ls.knowledge.decisions.collection import Decisions
from ctx_ls.knowledge.decisions.record import Decision
from ctx_ls.store.layout import is_plain_relative
from ctx_ls.text import one_line, split_lines


def present(decision: Decision, files: Sequence[str]) -> list[str]:
    """Those of its globs that some file matches."""
    likely = list(filter(decision.names, files)) if decision.files else []
    return [glob for glob in decision.files if any(map(glob_matcher([glob]), likely))] if likely else []


def gone_files(decision: Decision, files: Sequence[str], git: Git) -> list[str]:
    """What it is about, if none of that is left. A word in its prose counts only if git once had such a path."""
    if not decision.binds or not decision.files or any(map(decision.names, files)):
        return []
    if decision.lists_files:
        return decision.files
    paths = [path for path in decision.files[:20] if "/" in path and is_plain_relative(path.rstrip("/"))]
    return [path for path in paths if git.deleting_commit(path.rstrip("/"))]


def outdated_citations(decisions: Decisions, path: str, text: str) -> Iterator[tuple[int, int, int, str]]:
    """The line and columns of each, from 0, and what is wrong. A line that names the successor too knows it."""
    if "adr" not in text.lower():
        return
    for number, line in enumerate(split_lines(text.removeprefix("\ufeff"))):
        cited = decisions.cited_in(line, path)
        for start, end, decision in cited:
            is_known = any(other.decision.id in decision.superseded_by for other in cited)
            if decision.is_retired and decision.status != "rejected" and not is_known:
                newer = f"; see {', '.join(decision.superseded_by)}" if decision.superseded_by else ""
                yield number, start, end, f"{decision.id} ({one_line(decision.title, 80)}) is {decision.status}{newer}"
