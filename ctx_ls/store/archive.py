"""Compresses old records: warm ones by month, cold ones by year. They stay readable like the rest."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import Notices
from ctx_ls.store.cold import YEARLY, ColdStorage
from ctx_ls.store.create import add_lines
from ctx_ls.store.files import locked
from ctx_ls.store.layout import ARCHIVE, CONTEXT, Layout
from ctx_ls.store.rewrite import lines_of, newest_time, remove_temporary_files, supersede
from ctx_ls.store.sources import MAX_SHARED_BYTES, shared_sources


@dataclass
class Archived:
    records: int = 0
    bytes_before: int = 0
    bytes_after: int = 0
    """Archives outside the repository are not counted."""
    files: list[Path] = field(default_factory=list)


def archive(layout: Layout, warm_before: float, cold_before: float, notice: Notices) -> Archived:
    """A file moves once its newest record is older than the limit."""
    inside, outside, done = layout.inside(ARCHIVE), ColdStorage(layout).folder, Archived()
    with locked(layout.lock_file("publish")):
        remove_temporary_files(layout)
        groups: dict[str, list[Path]] = defaultdict(list)
        sizes: dict[Path, int] = {}
        for source in shared_sources(layout, notice):
            is_cold = bool(YEARLY.fullmatch(source.path.name))
            if is_cold and not (outside and source.path.is_relative_to(inside)):
                continue
            lines = lines_of(source.path)
            time, sizes[source.path] = newest_time(lines), sum(map(len, lines))
            if time is None:
                continue
            if is_cold or time < min(warm_before, cold_before):
                groups[to_iso(time)[:4]].append(source.path)
            elif time < warm_before and not source.path.is_relative_to(inside):
                groups[to_iso(time)[:7]].append(source.path)
        for period, paths in [(key, part) for key in sorted(groups) for part in _parts(groups[key], sizes)]:
            folder = inside
            if len(period) == 4:
                folder = outside or inside
                add_lines(layout.inside(f"{CONTEXT}/.gitattributes"), [".archive-pointer merge=union"])
            lines = [line for path in paths for line in lines_of(path)]
            done.records += len(set(lines))
            done.bytes_before += sum(path.stat().st_size for path in paths)
            done.files.append(new := supersede(layout, paths, folder, period, ".jsonl.gz", lines))
            done.bytes_after += new.stat().st_size if folder == inside else 0
    return done


def _parts(paths: list[Path], sizes: dict[Path, int]) -> Iterator[list[Path]]:
    """Splits the files so that each archive is well within the size that readers accept."""
    part: list[Path] = []
    size = 0
    for path in paths:
        if part and size + sizes[path] > MAX_SHARED_BYTES // 4:
            yield part
            part, size = [], 0
        part.append(path)
        size += sizes[path]
    yield part
