"""Watches folders, and collects their changes until a job takes them."""

import os
import sys
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from watchdog import events
from watchdog.observers import Observer

from ctx_ls.base.errors import Notices, cause
from ctx_ls.store.tree import Tree

if TYPE_CHECKING:
    from watchdog.observers.inotify_c import InotifyEvent, WatchDescriptor

# Without a filter, merely reading a file is an event.
_CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class ChangedPaths:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._lock = threading.Lock()
        self._files: set[Path] = set()
        self._folders: set[Path] = set()

    def put(self, path: Path, is_folder: bool) -> None:
        with self._lock:
            (self._folders if is_folder else self._files).add(path)
        self._wake()

    def take(self) -> tuple[set[Path], set[Path]]:
        with self._lock:
            taken, self._files, self._folders = (self._files, self._folders), set(), set()
        return taken


class RecursiveWatch(events.FileSystemEventHandler):
    def __init__(self, changes: ChangedPaths) -> None:
        self._changes = changes
        self._observer = Observer()
        self._observer.daemon = True
        self._observer.start()

    def watch(self, folder: Path) -> None:
        self._observer.schedule(self, str(folder), recursive=True, event_filter=_CHANGES)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._changes.put(Path(os.fsdecode(path)), event.is_directory)

    def close(self) -> None:
        self._observer.stop()


class TreeWatch:
    """Watches a worktree, except for its ignored folders.

    On Linux every folder costs a kernel watch, and watchdog's observer can neither prune a tree nor watch
    single folders without a thread for each, so this adds the watches one layer down. Elsewhere the system
    watches a whole tree at a fixed cost, and ignored paths are dropped when their events are collected.
    """

    def __init__(self, tree: Tree, changes: ChangedPaths, notice: Notices) -> None:
        self._tree = tree
        self._changes = changes
        self._notice = notice
        self._folders: dict[WatchDescriptor, str] = {}
        """The paths are relative strings, since a `Path` for each would take megabytes in a large tree."""
        self._descriptors: dict[str, WatchDescriptor] = {}
        if sys.platform == "linux":
            from watchdog.observers.inotify_c import InotifyFD

            self._inotify = InotifyFD()
            self._inotify.start()
            self.close = self._inotify.stop
            self.update(["."])
        else:
            recursive = RecursiveWatch(changes)
            recursive.watch(tree.root)
            self.close = recursive.close

    def update(self, changed: Collection[str], rules_changed: Collection[str] = ()) -> None:
        """Follows folders that were created, moved or deleted, and those whose ignore file changed.

        It looks only below them, so a new folder costs the same in a tree of any size.
        """
        if sys.platform != "linux":
            return
        from watchdog.observers.inotify_c import CallbackId, Mask
        from watchdog.observers.inotify_c import InotifyConstants as In

        self._drop(self._watched_below(changed))
        unwanted = self._watched_below(rules_changed)
        mask = Mask(In.IN_MODIFY | In.IN_MOVE | In.IN_CREATE | In.IN_DELETE | In.IN_ONLYDIR | In.IN_DONT_FOLLOW)
        try:
            # A folder is listed only once it is watched, so nothing that is made in it meanwhile is missed.
            for folder in self._tree.folders(*changed, *rules_changed):
                unwanted.discard(folder)
                if folder not in self._descriptors:
                    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                        path = os.fsencode(f"{self._tree.root}/{folder}")
                        descriptor = self._inotify.add_callback(path, mask, self, CallbackId(0))
                        self.on_watch_deleted(descriptor)  # It may be known by the name that it had before a move.
                        self._folders[descriptor], self._descriptors[folder] = folder, descriptor
        except OSError as error:
            self._notice(f"Cannot watch every folder ({cause(error)}); raise fs.inotify.max_user_watches.")
        else:
            self._drop(unwanted)

    def _watched_below(self, tops: Collection[str]) -> set[str]:
        prefixes = tuple("" if top == "." else f"{top}/" for top in tops if top in self._descriptors)
        watched = self._descriptors.copy() if prefixes else {}
        return {folder for folder in watched if f"{folder}/".startswith(prefixes)}

    def _drop(self, folders: Collection[str]) -> None:
        from watchdog.observers.inotify_c import CallbackId

        for descriptor in filter(None, map(self._descriptors.get, folders)):
            self.on_watch_deleted(descriptor)
            self._inotify.remove_callbacks([(descriptor, CallbackId(0))])

    def on_event(self, event: "InotifyEvent") -> None:
        if (folder := self._folders.get(event.wd)) and event.name:
            self._changes.put(self._tree.root / folder / os.fsdecode(event.name), event.is_directory)

    def on_watch_deleted(self, wd: "WatchDescriptor") -> None:
        self._descriptors.pop(self._folders.pop(wd, ""), None)

    def on_queue_overflow(self) -> None:
        self._changes.put(self._tree.root, is_folder=True)

    def on_events_lost(self) -> None:
        """`on_queue_overflow` has already asked for a full recheck."""
