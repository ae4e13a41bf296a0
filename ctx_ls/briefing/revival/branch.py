"""The conversations that did a feature branch's work, whatever their words."""

import re

from ctx_ls.briefing.revival.retrieval import MAX_BRANCH_CONVERSATIONS, TRUNKS, Match, Retrieval
from ctx_ls.clock import DAY
from ctx_ls.store.index import Index

_LATEST = 2000
# What being on the branch counts for, as the strength of a match.
_ON_BRANCH = 0.6
# The strength that the branch's name needs, as a query.
_NAMED = 0.5


def branch_work(
    index: Index, retrieval: Retrieval, branch: str, not_in: str | None, period: tuple[float, float], deadline: float
) -> list[Match]:
    """One turn of each conversation. `not_in` is a session."""
    turns = index.latest_on(branch, *period, _LATEST)
    # In this order, a conversation is left with the turn that changed most files.
    work = {session: (row, time) for row, session, time, _ in sorted(turns, key=lambda turn: (turn[3], turn[2]))}
    if len(work) > MAX_BRANCH_CONVERSATIONS:
        return []
    # People often begin on the trunk, and then name a branch for what they did.
    begun = min((time for _, _, time, _ in turns), default=period[1])
    name, day_before = re.sub(r"[\W_]+", " ", branch.rpartition("/")[2]), (max(period[0], begun - DAY), begun)
    for each in retrieval.matches(name, not_in, None, day_before, deadline):
        if each.strength >= _NAMED and each.words > 1 and each.branch in TRUNKS and each.session not in work:
            work[each.session] = (each.row, each.time)
            break
    return [
        Match(row, time, _ON_BRANCH, 0, session=session, branch=branch)
        for session, (row, time) in work.items()
        if session != not_in
    ]


def joined(matches: list[Match], work: list[Match]) -> list[Match]:
    """The strongest first. Shared words still choose the turn, and the order within the branch."""
    found = {each.session: each for each in matches}
    for each in work:
        worded = found.get(each.session)
        found[each.session] = worded._replace(strength=worded.strength + each.strength) if worded else each
    return sorted(found.values(), key=lambda match: -match.strength)
