"""`Context-Intent` trailers for the commit that is being made."""

from pathlib import Path

from ctx_ls.base.text import MAX_FILE_BYTES, decode
from ctx_ls.git import Git
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.history.commits.links import TRAILER
from ctx_ls.history.intake import Intake
from ctx_ls.store.layout import INTENTS

_MAX_FILES = 200
_MAX_TRAILERS = 30


def add_trailers(git: Git, blame: Blame, intake: Intake, message: Path) -> None:
    """Names the intents that own staged lines. Private ones stay out, and so does a merge's borrowed work."""
    written = git.run("stripspace", "--strip-comments", stdin=message.read_bytes().split(b" >8 --")[0])
    if not written or (git.dirs and (git.dirs.own / "MERGE_HEAD").exists()):
        return
    owners = set()
    staged = git.paths("diff", "--cached", "--name-only", "--relative", "--diff-filter=d", "-z")
    for path in [path for path in staged if not path.startswith(f"{INTENTS}/")][:_MAX_FILES]:
        data = git.run("cat-file", "blob", f":./{path}") or b""
        if len(data) <= MAX_FILE_BYTES and b"\0" not in data[:8000]:
            owners |= {origin.intent for origin in blame.origins(path, decode(data)) if not origin.commit}
    shareable = blame.intents(intake.shareable([id for id in owners if id]))
    newest = sorted(shareable, key=lambda id: shareable[id].timestamp)[-_MAX_TRAILERS:]
    if trailers := [f"--trailer={TRAILER}: {id}" for id in newest]:
        git.run(
            "interpret-trailers", "--in-place", "--no-divider", "--if-exists=addIfDifferent", *trailers, str(message)
        )
