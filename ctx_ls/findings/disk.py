"""Keeps the stored findings true of the files on disk."""

import os
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from ctx_ls.findings.inspector import Inspector
from ctx_ls.findings.table import Checked, FindingsTable, Seen
from ctx_ls.git import Git, Status
from ctx_ls.problems import CtxError, Notices
from ctx_ls.store.layout import CONTEXT, Layout
from ctx_ls.text import digest, encode, file_stamp, read_text

_BATCH = 100


class DiskChecks:
    def __init__(self, layout: Layout, git: Git, inspector: Inspector, table: FindingsTable, notice: Notices) -> None:
        self._layout = layout
        self._git = git
        self._inspector = inspector
        self._table = table
        self._notice = notice

    def check(
        self,
        paths: Iterable[str],
        report: Callable[[int, int], None] = lambda done, total: None,
        *,
        force: bool = False,
    ) -> bool:
        """Checks those of the files that have changed since they were last checked. False if a checker failed."""
        # A name that is not valid Unicode cannot be stored or shown.
        paths = sorted({path for path in paths if encode(path).decode() == path and not path.startswith(f"{CONTEXT}/")})
        if not paths:
            return True
        status = self._git.status()
        self._note_changes([path for path in paths if path in status.changed or not self._git.dirs])
        complete = True
        for start in range(0, len(paths), _BATCH):
            report(start, len(paths))
            complete &= self._check_batch(paths[start : start + _BATCH], status, force)
        return complete

    def stale(self) -> list[str]:
        """Files whose stored findings may no longer be true."""
        conditions = self._conditions()
        return [
            path
            for path, seen in self._table.seen().items()
            if (seen.stamp, seen.conditions) != (self._stamp(path), conditions(path))
            or not self._inspector.may_check(path)
        ]

    def keep_only(self, kept: Callable[[Collection[str]], Iterable[str]]) -> None:
        """Forgets the findings of the files that `kept` leaves out."""
        known = self._table.seen().keys()
        self._table.update(dict.fromkeys(known - set(kept(known))), {})

    def _conditions(self) -> Callable[[str], str]:
        by_folder = lru_cache(None)(lambda folder: self._inspector.conditions(f"{folder or '.'}/file"))
        return lambda path: by_folder(path.rpartition("/")[0])

    def _stamp(self, path: str) -> str:
        return str(file_stamp(self._layout.root / path))

    def _note_changes(self, paths: list[str]) -> None:
        root = self._layout.root
        times = {
            path: stamp[2] / 1e9 for path in paths if os.path.isfile(root / path) and (stamp := file_stamp(root / path))
        }
        self._table.update({}, times)

    def _check_batch(self, paths: Collection[str], status: Status, force: bool) -> bool:
        before, conditions = self._table.seen(paths), self._conditions()
        results: dict[str, Checked | None] = {}
        texts, seen = {}, {}
        for path in paths:
            stamp, text = self._stamp(path), self._read(path)
            if text is None:
                results |= {path: None} if path in before else {}
            elif (now := Seen(stamp, digest(text), conditions(path))) != before.get(path) or force:
                texts[path], seen[path] = text, now
        committed = self._git.tracked(*texts) - status.changed if texts else set()
        inspections = self._inspector.inspect_saved(texts, committed.__contains__)
        for path, inspection in inspections.items():
            # If the file changed while a tool read it, we cannot say which text it saw: the next check will.
            if self._stamp(path) == seen[path].stamp:
                results[path] = Checked(seen[path], inspection.findings)
        self._table.update(results, {})
        return all(inspection.complete for inspection in inspections.values())

    def _read(self, path: str) -> str | None:
        file = self._layout.root / path
        if not self._inspector.may_check(path) or not os.path.isfile(file) or os.path.islink(file):
            return None
        try:
            return read_text(self._layout.inside(path), path)
        except CtxError as error:
            # A file without an extension is only looked at in case it is a script.
            if file.suffix:
                self._notice(str(error))
            return None
