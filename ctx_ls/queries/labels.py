"""Formats an intent's author and a set of lines, so that every front end uses the same words."""

from collections.abc import Iterable

from ctx_ls.agents.registry import agent_named
from ctx_ls.base.clock import from_iso, local_date
from ctx_ls.base.text import one_line
from ctx_ls.queries.file_history import LineRange
from ctx_ls.store.rows import Intent


def agent_label(name: str) -> str:
    return {"manual": "by hand", "clipboard": "the clipboard"}.get(name) or agent_named(name).label


def makers_of(intent: Intent) -> str:
    return intent.author if intent.agent == "manual" else f"{intent.author} with {agent_label(intent.agent)}"


def byline(intent: Intent) -> str:
    return f"{makers_of(intent)}, {local_date(from_iso(intent.timestamp))}"


def line_numbers(ranges: Iterable[LineRange], limit: int) -> str:
    """Writes ranges as `3, 7-9`, joining those that touch."""
    spans: list[list[int]] = []
    for each in ranges:
        if spans and spans[-1][1] + 1 == each.start:
            spans[-1][1] = each.end
        else:
            spans.append([each.start, each.end])
    return one_line(", ".join(str(start) if start == end else f"{start}-{end}" for start, end in spans), limit)


def lines_label(ranges: Iterable[LineRange]) -> str:
    listed = line_numbers(ranges, 74)
    return f"line {listed}" if listed.isdigit() else f"lines {listed}"


def shared_caveat(ranges: Iterable[LineRange]) -> str | None:
    """Returns the caveat that holds for all of these ranges, if there is one."""
    caveats = {each.caveat for each in ranges}
    return caveats.pop() if len(caveats) == 1 else None
