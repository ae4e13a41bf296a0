"""Finds the decisions that are relevant to a task or a file, and the records that no longer fit the code."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.git import Git
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.decisions.health import duplicate_ids, gone_files, matched_globs, outdated_citations
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.knowledge.scan.scan import Scan
from ctx_ls.store.tree import Tree

_MAX_DEFINERS = 3


class DecisionProblem(NamedTuple):
    path: str
    line: int
    code: str
    message: str


@dataclass(eq=False)
class DecisionQueries:
    _decisions: Decisions
    _git: Git
    _tree: Tree
    _scan: Scan

    def find(self, words: str | None = None, governing: Sequence[str] = ()) -> list[Decision]:
        """Returns all decisions, or those that have these words and govern one of these files."""
        found = self._decisions.all() if words is None else self._decisions.search(words)
        bound = self._governing(governing)
        return [each for each in found if each in bound or not governing]

    def find_reviewed(self, words: str) -> list[Decision]:
        return [each for each in self.find(words) if not each.awaits_review]

    def triggered_by(self, text: str) -> list[Decision]:
        """Returns the decisions in force whose trigger words, id or files the text names."""
        paths = re.findall(r"[\w./-]+\.\w+", text[:4000])[:20]
        return [each for each in self._decisions.triggered_by(text, paths) if each.is_in_force]

    def relevant_to(self, task: str, files: Sequence[str]) -> list[Decision]:
        """Returns the decisions that a task triggers, that govern its files, or whose titles are like it."""
        governing = self._governing(files)
        # A title says more than a path that some prose mentions.
        listing = [each for each in governing if each.lists_files]
        found = [*self.triggered_by(task), *listing, *self._decisions.titled_like(task), *governing]
        return list({each.path: each for each in found}.values())

    def _governing(self, paths: Sequence[str]) -> list[Decision]:
        return [each for path in paths for each in self._decisions.governing(path, self._scan.text(path))]

    def files_of(self, decisions: Sequence[Decision]) -> list[list[str]]:
        """Returns, for each decision, the files that it names and those that define its symbols."""
        files = self._tree.files() if decisions else []
        if any(each.symbols for each in decisions):
            self._scan.refresh()

        def of(decision: Decision) -> list[str]:
            definers = (found for found in map(self._scan.definers, decision.symbols) if len(found) <= _MAX_DEFINERS)
            named = decision.files if decision.lists_files else matched_globs(decision, files)
            defining = (path for found in definers for path in found)
            return list(dict.fromkeys([*named, *decision.renamed_files, *defining]))

        return list(map(of, decisions))

    def problems(self, decisions: list[Decision]) -> Iterator[DecisionProblem]:
        files = self._tree.files() if decisions else []
        for each in decisions:
            if gone := gone_files(each, files, self._git):
                yield DecisionProblem(each.path, 1, "decision-files-gone", f"No file is left of {', '.join(gone)}")
        for each, other in duplicate_ids(decisions):
            yield DecisionProblem(each.path, 1, "duplicate-decision", f"{other.path} is {other.id} too")
        if any(each.is_retired for each in decisions):
            citing = self._git.grep(["adr[-_ :]?#?[0-9]"], "--ignore-case") if self._git.dirs else files
            for path in (path for path in self._tree.kept(citing) if kind_of(path) != "docs"):
                for line, _, _, message in outdated_citations(self._decisions, path, self._scan.text(path)):
                    yield DecisionProblem(path, line + 1, "superseded-decision", message)
