"""Agents that delete their own logs: we warn, and change their setting only when asked."""

import json
import os
import re
from pathlib import Path

from ctx_ls.agents.common.log_reader import Cleanup
from ctx_ls.agents.registry import READERS
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text
from ctx_ls.store.files import PRIVATE, rewrite_text


def cleanups() -> dict[str, Cleanup]:
    """By agent, for those that this person has used."""
    return {
        reader.agent: cleanup
        for reader in READERS
        if (cleanup := reader.cleanup()) and any(map(os.path.isdir, reader.folders([])))
    }


def keep_logs(cleanup: Cleanup) -> None:
    """Sets one value; the rest of the file keeps its order, indentation and permissions."""
    file = Path(os.path.realpath(cleanup.file))
    text = read_text(file, str(file)) if file.exists() else ""
    try:
        section = settings = json.loads(text.strip() or "{}")
        for key in cleanup.keys[:-1]:
            section = section.setdefault(key, {})
        section[cleanup.keys[-1]] = cleanup.value
    except (ValueError, TypeError, AttributeError):
        wanted = f"{'.'.join(cleanup.keys)} to {json.dumps(cleanup.value)}"
        raise CtxError(f"{file} is not plain JSON, so it is left as it is; set {wanted} there yourself.") from None
    indent = re.search(r"(?m)^[ \t]+", text)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    rewrite_text(file, str(file), written.replace("\n", "\r\n" if "\r\n" in text else "\n"), mode_if_new=PRIVATE)
