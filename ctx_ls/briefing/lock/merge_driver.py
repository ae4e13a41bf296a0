"""Resolves git's conflicts in `context.lock` and `_index.yaml`, which arise when two branches both add a decision.

Git runs this after its own merge has failed. If this fails too, the conflict stays for a person to resolve.
"""

import sys
from pathlib import Path
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.merge_conflicts import sides
from ctx_ls.base.text import decode, encode
from ctx_ls.base.yaml_documents import edited, parse_yaml
from ctx_ls.base.yaml_writing import styled
from ctx_ls.briefing.lock.file import LOCK_FILE, SECTIONS, rehashed
from ctx_ls.knowledge.decisions.index_file import resolve_conflict

_ABSENT = object()


def _merged(base: Any, ours: Any, theirs: Any) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if isinstance(ours, dict) and isinstance(theirs, dict):
        sources = (base if isinstance(base, dict) else {}, ours, theirs)
        values = {key: _merged(*(each.get(key, _ABSENT) for each in sources)) for key in ours | theirs}
        return {key: value for key, value in values.items() if value is not _ABSENT}
    if isinstance(ours, list) and isinstance(theirs, list):
        old = base if isinstance(base, list) else []
        kept = [each for each in ours if each in theirs or each not in old]
        return kept + [each for each in theirs if each not in ours and each not in old]
    raise CtxError(f"Both branches changed the same value in {LOCK_FILE}.")


def _merged_lock(*texts: str) -> str:
    base, ours, theirs = (parse_yaml(text, LOCK_FILE) or {} for text in texts)
    sections = {name: _merged(base.get(name), ours[name], theirs[name]) for name in SECTIONS}
    changed = {key: value for key, value in rehashed(sections, ours, theirs).items() if value != ours.get(key)}
    return edited(texts[1], lambda document: document.update({key: styled(value) for key, value in changed.items()}))


def main(base: str, conflicted: str) -> None:
    old, (ours, theirs) = decode(Path(base).read_bytes()), sides(decode(Path(conflicted).read_bytes()))
    try:
        resolved = (
            _merged_lock(old, ours, theirs) if "\nspec_version:" in f"\n{ours}" else resolve_conflict(ours, theirs)
        )
    except (CtxError, KeyError, AttributeError) as error:
        sys.exit(f"ctx: {error} Resolve the conflict, then run `ctx lock`.")
    Path(conflicted).write_bytes(encode(resolved))


if __name__ == "__main__":
    main(*sys.argv[1:])
