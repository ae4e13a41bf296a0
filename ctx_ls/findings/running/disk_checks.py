"""Keeps the stored findings up to date with the files on disk."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from ctx_ls.base.errors import CtxError
from ctx_ls.base.progress import Advance, unreported
from ctx_ls.base.text import digest, file_stamp, is_unicode
from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.findings.model import Observed
from ctx_ls.findings.running.gaps import Gaps
from ctx_ls.findings.running.inspector import Inspection, Inspector, is_generated
from ctx_ls.findings.running.line_tracking import line_hashes
from ctx_ls.findings.running.statistics import Recheck, StatisticsRecorder
from ctx_ls.findings.running.table import CheckedFile, FindingsTable, Seen
from ctx_ls.git import Git, Status
from ctx_ls.store.layout import Layout
from ctx_ls.store.tree import file_text

_BATCH = 100


@dataclass(eq=False)
class DiskChecks:
    _layout: Layout
    _git: Git
    _inspector: Inspector
    _gaps: Gaps
    _table: FindingsTable
    _statistics: StatisticsRecorder

    def check(self, paths: Iterable[str], report: Advance = unreported, *, force: bool = False) -> bool:
        """Checks the files that changed since their last check. Returns False if a file or a checker was left out."""
        paths = sorted({path for path in paths if is_unicode(path) and not is_generated(path)})
        if not paths:
            return True
        stamps, status = {path: self._stamp(path) for path in paths}, self._git.status()
        changed = [path for path in paths if path not in OWN_FILES and (path in status.changed or not self._git.dirs)]
        self._note_changes(changed)
        complete = True
        for start in range(0, len(paths), _BATCH):
            report(start, len(paths))
            complete &= self._check_batch({path: stamps[path] for path in paths[start : start + _BATCH]}, status, force)
        return complete

    def stale(self) -> list[str]:
        """Returns the files whose stored findings may be out of date."""
        conditions = self._conditions()
        return [
            path
            for path, seen in self._table.seen().items()
            if seen.stamp != self._stamp(path)
            # A file that only other tools have reported on needs no check of ours.
            or (seen.text_hash and seen.conditions != conditions(path))
            or not self._inspector.may_check(path)
        ]

    def still_true(self, findings: Iterable[Observed]) -> list[Observed]:
        found = list(findings)
        seen = self._table.seen({each.file for each in found}) if found else {}
        return [each for each in found if each.file in seen and seen[each.file].stamp == self._stamp(each.file)]

    def vanished(self) -> list[str]:
        """Returns recently changed files that are gone. When a folder moves, no event names its files."""
        return [path for path in self._table.recently_changed() if not os.path.lexists(self._layout.root / path)]

    def keep_only(self, kept: Callable[[Collection[str]], Iterable[str]]) -> None:
        known = self._table.seen().keys()
        self._table.update(dict.fromkeys(known - set(kept(known))), {})

    def _conditions(self) -> Callable[[str], str]:
        by_folder = lru_cache(None)(lambda folder: self._inspector.conditions(f"{folder or '.'}/file"))
        return lambda path: by_folder(path.rpartition("/")[0])

    def _stamp(self, path: str) -> str:
        return str(file_stamp(self._layout.root / path))

    def _note_changes(self, paths: list[str]) -> None:
        root = self._layout.root
        stamps = {path: file_stamp(root / path) for path in paths if os.path.isfile(root / path)}
        self._table.update({}, {path: stamp[2] / 1e9 for path, stamp in stamps.items() if stamp})

    def _check_batch(self, paths: Mapping[str, str], status: Status, force: bool) -> bool:
        """`paths` has each file's stamp from before `status` was read, to detect later writes."""
        before, conditions, head = self._table.seen(paths), self._conditions(), self._git.head() or ""
        results: dict[str, CheckedFile | None] = {}
        texts: dict[str, str] = {}
        seen, inspections = {}, {}
        complete = True
        for path in paths:
            stamp, text = self._stamp(path), None
            try:
                text = self._read(path)
            except CtxError as error:
                complete &= not self._gaps.in_file(path, error, quiet=not force)
            seen[path] = Seen(stamp, digest(text), conditions(path), head)
            if text is not None:
                if force or seen[path] != before.get(path):
                    texts[path] = text
            elif path in status.changed and (unread := self._inspector.inspect_unreadable(path)).findings:
                inspections[path] = unread
            elif path in before:
                results[path] = None
        unchanged = {path for path in texts if path not in status.changed and seen[path].stamp == paths[path]}
        committed = self._git.tracked(*unchanged) if unchanged else set()
        inspections |= self._inspector.inspect_saved(texts, committed.__contains__)
        rechecks = []
        for path, inspection in inspections.items():
            # If the file changed while a tool read it, the result is left to the next check.
            if self._stamp(path) == seen[path].stamp:
                results[path] = CheckedFile(seen[path], line_hashes(texts.get(path, "")), inspection.findings)
                if inspection.complete and path not in OWN_FILES:
                    rechecks += self._rechecks(path, before.get(path), seen[path], inspection, path not in committed)
            elif force:
                complete &= not self._gaps.in_moving([path])
        self._statistics.note(rechecks)
        self._table.update(results, {})
        return complete and all(inspection.complete for inspection in inspections.values())

    def _rechecks(
        self, path: str, before: Seen | None, now: Seen, found: Inspection, is_changed: bool
    ) -> list[Recheck]:
        same_commit = before is None or before.head in ("", now.head)
        is_edited = is_changed or bool(before and same_commit and before.text_hash)
        is_save = is_edited and (not before or before.text_hash != now.text_hash)
        if same_commit and not is_save:
            return []
        return [Recheck(self._table.of_file(path, "quick"), found.findings, same_commit, is_save)]

    def _read(self, path: str) -> str | None:
        return file_text(self._layout, path) if self._inspector.may_check(path) else None
