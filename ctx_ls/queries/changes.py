"""Answers "which prompts wrote the lines that this branch added?"."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.git import Commit, Git
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.queries.file_history import LineRange
from ctx_ls.queries.lines import FileExplanation, Target
from ctx_ls.store.layout import CONTEXT, is_within
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import Tree

RangesByFile = dict[str, list[LineRange]]


class ChangeExplanation(NamedTuple):
    requests: list[tuple[Intent, RangesByFile]]
    """Each intent with the lines that it added, the oldest first."""
    unexplained: dict[Commit | None, RangesByFile]
    """The lines that have no prompt, by commit. None stands for what is not committed yet."""
    added_lines: int
    explained_lines: int
    decisions: list[Decision]


@dataclass(eq=False)
class ChangeQueries:
    _git: Git
    _tree: Tree

    def added_since(self, base: str, within: Collection[str]) -> list[Target]:
        """Returns the lines that were added since this branch left `base`, whether committed or not."""
        added = self._git.lines_added_since(self._git.fork_point(base))
        return [
            Target(path, [number - 1 for number in added[path]] if path in added else None, is_named=False)
            for path in sorted({*added, *self._tree.kept(self._git.untracked())})
            if is_within(path, within) and not path.startswith(f"{CONTEXT}/")
        ]


def explain_change(files: Sequence[FileExplanation]) -> ChangeExplanation:
    """Groups the explained lines of a change by the request that they answer. Blank lines are not counted."""
    intents: dict[str, Intent] = {}
    asked: dict[str, RangesByFile] = defaultdict(lambda: defaultdict(list))
    unexplained: dict[Commit | None, RangesByFile] = defaultdict(lambda: defaultdict(list))
    added = explained = 0
    for file in files:
        for span in file.ranges:
            added += (size := file.history.written_lines(span))
            if span.intent:
                explained += size
                intents[span.intent.id] = span.intent
                asked[span.intent.id][file.path].append(span)
            elif size:
                unexplained[span.commit][file.path].append(span)
    requests = [(each, asked[each.id]) for each in sorted(intents.values(), key=lambda each: each.timestamp)]
    decisions = {decision.id: decision for file in files for decision in file.decisions}
    return ChangeExplanation(requests, unexplained, added, explained, list(decisions.values()))
