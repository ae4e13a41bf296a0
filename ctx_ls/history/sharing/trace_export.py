"""Exports the intents behind committed lines as an Agent Trace 0.1.0 record."""

import uuid
from collections import defaultdict
from dataclasses import asdict
from itertools import groupby

from ctx_ls import __version__
from ctx_ls.agents.common.log_reader import Json
from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.progress import Advance
from ctx_ls.base.text import NotText, digest, require_text
from ctx_ls.git import Git
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.history.capture.agent_trace import URN, VENDOR
from ctx_ls.history.sharing.publisher import Publisher


def export_trace(git: Git, blame: Blame, publisher: Publisher, paths: list[str], report: Advance) -> Json:
    """Describes these files as they are at HEAD. Intents that may not be shared are left out."""
    if (head := git.head()) is None:
        raise CtxError("An Agent Trace record describes a commit, and there is none yet; commit first.")
    files: list[Json] = []
    intents: Json = {}
    for done, path in enumerate(paths):
        report(done, len(paths))
        try:
            origins = blame.origins(path, require_text(path, git.show(path, head) or ""))
        except NotText:
            continue
        ranges = defaultdict(list)
        for id, group in groupby(enumerate(origins, 1), key=lambda pair: pair[1].intent):
            numbers = [number for number, _ in group]
            if id:
                ranges[id].append({"start_line": numbers[0], "end_line": numbers[-1]})
        known = blame.intents(publisher.shareable(ranges))
        intents |= {id: asdict(intent) for id, intent in known.items()}
        conversations = []
        for id, intent in known.items():
            contributor = {"type": "human" if intent.agent == "manual" else "ai"}
            conversations.append({"url": URN + id, "contributor": contributor, "ranges": ranges[id]})
        files += [{"path": git.prefix + path, "conversations": conversations}] if conversations else []
    return {
        "version": "0.1.0",
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{URN}{head}:{digest(files)}")),
        "timestamp": to_iso(git.log(commits=[head])[0].commit.time),
        "vcs": {"type": "git", "revision": head},
        "tool": {"name": "ctx-ls", "version": __version__},
        "files": files,
        "metadata": {VENDOR: {"intents": intents}},
    }
