"""Works out where this repository lay on the machine that a transcript comes from."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from ctx_ls.agents.common.log_events import Change, Event, Prompt
from ctx_ls.base.text import without_surrogates
from ctx_ls.history.capture.recorder import RepositoryFolders
from ctx_ls.store.layout import is_plain_relative

_MAX_ROOT = 1000
_DRIVE = re.compile(r"^/?([A-Za-z]):(?=/|$)")


class ForeignFolders(RepositoryFolders):
    """Goes by the text of paths alone. A root is what is left of a path that ends in one of the repository's files."""

    def __init__(self, root: Path, files: Collection[str], events: Iterable[Event], folder: str) -> None:
        """`folder` is where relative paths start, if the transcript does not say."""
        super().__init__([root])
        self._files = files
        self._start = folder
        events = list(events)
        folders = [_plain(each.cwd) for each in events if isinstance(each, Prompt | Change) and each.cwd]
        paths = {self._joined(each.path, each.cwd) for each in events if isinstance(each, Change)}
        votes = Counter[str]()
        for path in sorted(paths):
            if (name := self._known_ending(path)) and path.startswith("/"):
                votes[path.removesuffix(name)] += 1 + name.count("/")
        worked_in = {f"{each}/" for each in folders}
        # Another project has a README.md too, so one bare name counts only where the agent worked.
        self._foreign = [
            found
            for found, weight in votes.most_common()
            if weight > 1 or any(each.startswith(found) for each in worked_in) or not (worked_in or len(votes) > 1)
        ]

    def locate(self, path: str, cwd: str | None, time: float = 0) -> tuple[Path, str] | None:
        whole = self._joined(path, cwd)
        inside = [whole.removeprefix(each) for each in self._foreign if whole.startswith(each)]
        name = next((each for each in inside if each in self._files), min(inside, key=len, default=whole))
        return (self.roots[0], without_surrogates(name)) if is_plain_relative(name) else None

    def holds(self, folder: str | None, time: float) -> bool:
        return True

    def _joined(self, path: str, cwd: str | None) -> str:
        return posixpath.normpath(posixpath.join(_plain(cwd) if cwd else self._start, _plain(path)))

    def _known_ending(self, path: str) -> str | None:
        endings = (path[slash.end() :] for slash in re.finditer("/", path[:_MAX_ROOT]))
        return next((each for each in endings if each in self._files), None)


def _plain(path: str) -> str:
    """Spells a Windows path like any other, with its drive as the first folder."""
    return _DRIVE.sub(lambda drive: f"/{drive[1].lower()}:", path.replace("\\", "/"))
