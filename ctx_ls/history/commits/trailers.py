"""Adds `Context-Intent` trailers to the commit that is being made."""

from contextlib import suppress
from pathlib import Path

from ctx_ls.base.text import NotText, require_text
from ctx_ls.git import INDEX, Git
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.history.commits.links import TRAILER
from ctx_ls.history.sharing.publisher import Publisher
from ctx_ls.store.layout import INTENTS

_MAX_FILES = 200
_MAX_TRAILERS = 30


def add_trailers(git: Git, blame: Blame, publisher: Publisher, message: Path) -> None:
    """Names the intents that own staged lines, except private ones. A merge gets no trailers."""
    if git.is_empty_message(message) or git.is_merging():
        return
    owners = set()
    staged = [path for path in git.changed_since("HEAD", staged=True) if not path.startswith(f"{INTENTS}/")]
    for path in staged[:_MAX_FILES]:
        with suppress(NotText):
            text = require_text(path, git.show(path, INDEX) or "")
            owners |= {origin.intent for origin in blame.origins(path, text) if not origin.commit}
    shareable = blame.intents(publisher.shareable([id for id in owners if id]))
    newest = sorted(shareable, key=lambda id: shareable[id].timestamp)[-_MAX_TRAILERS:]
    if newest:
        git.add_trailers(message, [f"{TRAILER}: {id}" for id in newest])
