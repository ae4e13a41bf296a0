"""Finds decision records, and citations of them, that no longer fit the code."""

import re
from collections.abc import Iterator, Sequence

from ctx_ls.base.globs import glob_matcher
from ctx_ls.base.text import one_line, split_lines
from ctx_ls.git import Git
from ctx_ls.knowledge.decisions.collection import Decisions
from ctx_ls.knowledge.decisions.record import Decision, plain_id, stem_of
from ctx_ls.knowledge.decisions.status import NEVER_HELD
from ctx_ls.knowledge.scan.kinds import LANGUAGE_NAMES, kind_of, suffix_of
from ctx_ls.store.layout import is_plain_relative

_OPENS_COMMENT = re.compile(r'''\s*(?:#|//|/?\*|--|""")|[^"']*\s(?:#|//|/\*)''')


def matched_globs(decision: Decision, files: Sequence[str]) -> list[str]:
    likely = list(filter(decision.covers, files)) if decision.files else []
    return [glob for glob in decision.files if any(map(glob_matcher([glob]), likely))] if likely else []


def gone_files(decision: Decision, files: Sequence[str], git: Git) -> list[str]:
    """Returns the decision's files if all are gone. A path in its prose counts only if git once had it."""
    if not decision.binds or not decision.files or any(map(decision.covers, files)):
        return []
    if decision.lists_files:
        return decision.files
    paths = [path for path in decision.files[:20] if "/" in path and is_plain_relative(path.rstrip("/"))]
    return [path for path in paths if git.deleting_commit(path.rstrip("/"))]


def duplicate_ids(decisions: Sequence[Decision]) -> Iterator[tuple[Decision, Decision]]:
    """Yields pairs of records in one folder that share an id, as when two branches each took the next number."""
    first: dict[tuple[str, str], Decision] = {}
    for each in decisions:
        other = first.setdefault((each.path.rpartition("/")[0], plain_id(each.id)), each)
        # A translation differs only after a dot.
        if stem_of(other.path).partition(".")[0] != stem_of(each.path).partition(".")[0]:
            yield each, other


def outdated_citations(decisions: Decisions, path: str, text: str) -> Iterator[tuple[int, int, int, str]]:
    """Yields the 0-based line, columns and message of each one, unless its line cites the successor too."""
    # In a test, a citation outside a comment is only data.
    is_test = kind_of(path) == "test"
    if "adr" not in text.lower() or (is_test and suffix_of(path) not in LANGUAGE_NAMES):
        return
    for number, line in enumerate(split_lines(text)):
        cited = decisions.cited_in(line, path)
        for start, end, decision in cited:
            cites_successor = any(other.decision.id in decision.superseded_by for other in cited)
            is_data = is_test and not _OPENS_COMMENT.match(line[:start])
            if decision.is_retired and decision.status not in NEVER_HELD and not (cites_successor or is_data):
                newer = f"; see {', '.join(decision.superseded_by)}" if decision.superseded_by else ""
                yield number, start, end, f"{decision.id} ({one_line(decision.title, 80)}) is {decision.status}{newer}"
