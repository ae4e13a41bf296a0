"""Maintains the ctx-ls block in agents' instruction files, for `ctx sync`. The rest of each file is kept."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctx_ls.agents.registry import all_agents
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text
from ctx_ls.briefing.budget import Item, Section, compose
from ctx_ls.briefing.lock.shared_knowledge import SharedKnowledge
from ctx_ls.briefing.wording import constraint_line, plain, summary_lines
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.store.layout import Layout

_BEGIN, _END = "<!-- ctx-ls:begin -->", "<!-- ctx-ls:end -->"
_MARKER = re.compile(r"(?m)^[ \t]*<!-- ?ctx-ls:(begin|end) ?-->")
_FENCED = re.compile(r"(?ms)^[ \t]*(```|~~~).*?^[ \t]*\1")
_TOKENS = 2000
_USAGE = (
    "Run `ctx pack TASK` to find the code for a task, `ctx blame FILE:LINE` to learn why a line is there, "
    "and `ctx check` before you finish. Written by `ctx sync` from `.context/`; edits inside this block are lost."
)


def block(shared: SharedKnowledge, facts: Mapping[str, Any]) -> str:
    rules = [constraint_line(each) + (f" Until {each.expires}." if each.expires else "") for _, each in shared.rules()]
    decisions = [_decision_pointer(each) for each in reversed(shared.decisions()) if each.binds]
    terms = [f"- {plain(each.term, 60)}: {plain(each.definition, 160)}" for each in shared.terms()]
    about, *details = summary_lines(facts)
    sections = [
        Section(f"## Project context\n\n{about}\n", list(map(Item, details or ["-"]))[:20]),
        Section("### Constraints\n", list(map(Item, rules)), "`ctx constraints` lists them"),
        Section("### Decisions\n", list(map(Item, decisions)), "`ctx decisions` lists them"),
        Section("### Terms\n", list(map(Item, terms[:20]))),
    ]
    text = shared.redacted(compose(sections, _TOKENS, 10 * _TOKENS)[0].removesuffix("\n\n-"))
    # Claude Code and Gemini CLI load the file that a bare `@path` names.
    text = re.sub(r"(?<!\S)@[\w./~-]+", r"`\g<0>`", text)
    return "\n\n".join([_BEGIN, text, _USAGE, _END])


def _decision_pointer(decision: Decision) -> str:
    when = f" Read it for: {plain(', '.join(decision.triggers[:8]), 160)}." if decision.triggers else ""
    return f"- {plain(decision.id, 80)} {plain(decision.title, 100)} ({plain(decision.path, 200)}).{when}"


def changes(layout: Layout, text: str) -> dict[str, str]:
    """Returns the new text of each file that is out of date. Two links to one file count once."""
    found, seen = {}, set()
    for file in filter(None, (agent.instructions for agent in all_agents())):
        name = file.older_path if file.older_path and os.path.isfile(layout.root / file.older_path) else file.path
        path = Path(os.path.realpath(layout.inside(name)))
        old = read_text(path, name) if path.exists() else ""
        includes_another = file.unless_matching and re.search(file.unless_matching, old) and not _markers(old)
        if path not in seen and not includes_another:
            seen.add(path)
            if (new := _with_block(name, old or file.header * (name == file.path), text)) != old:
                found[name] = new
    return found


def _markers(text: str) -> list[re.Match[str]]:
    """Finds the block's markers, except in fenced code, where they are only an example."""
    fenced = [range(*block.span()) for block in _FENCED.finditer(text)]
    return [each for each in _MARKER.finditer(text) if not any(each.start() in block for block in fenced)]


def _with_block(name: str, old: str, text: str) -> str:
    """Adds or replaces our block, with the line ends that the file already has."""
    end = "\r\n" if "\r\n" in old else "\n"
    block_text, markers = text.replace("\n", end), _markers(old)
    if not markers:
        gap = "" if not old or old.endswith(end * 2) else end if old.endswith("\n") else end * 2
        return old + gap + block_text + end
    if [each[1] for each in markers] != ["begin", "end"]:
        raise CtxError(f"{name} should have one {_BEGIN} and then one {_END}; fix them, or delete the block.")
    return old[: markers[0].start()] + block_text + old[markers[1].end() :]
