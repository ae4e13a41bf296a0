"""Finds the file that a URI names, however an editor spells it."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ctx_ls.base.text import is_unicode

# Clients put from none to four slashes before a drive, and some send the path without a scheme.
_DRIVE = re.compile(r"^[/\\]*([a-z]:)(?=[/\\]|$)", re.I)


def spelt_path(uri: str) -> str | None:
    """Returns the path in a file URI, or None for another scheme. It raises ValueError for a malformed URI."""
    if uri.lower().startswith("file:"):
        parts = urlsplit(uri)
        host = "" if parts.netloc.lower() in ("", "localhost") else f"//{parts.netloc}"
        path = unquote(host + parts.path)
    else:
        path = uri if uri.startswith(("/", "\\")) or _DRIVE.match(uri) else ""
    return _DRIVE.sub(lambda drive: drive[1].lower(), path) or None


def real_path(uri: str) -> Path | None:
    """Returns the same path for every spelling of a file URI, or None for another scheme."""
    try:
        path = spelt_path(uri)
        return Path(os.path.realpath(os.path.join(os.sep, path))) if path and is_unicode(path) else None
    except ValueError:
        return None
