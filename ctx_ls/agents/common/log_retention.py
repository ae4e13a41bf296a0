"""Changes the setting by which an agent deletes its old logs, for `ctx keep-logs`."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text
from ctx_ls.store.files import PRIVATE, rewrite_text


class LogRetention(NamedTuple):
    """How long an agent keeps its logs, and the setting that makes it keep them for good."""

    age: str
    """The age at which logs are deleted, as it is shown, such as "30 days"."""
    file: Path
    keys: tuple[str, ...]
    """The keys that lead to the setting in that JSON file."""
    keep_value: object


def keep_logs(retention: LogRetention) -> None:
    """Sets one value; the rest of the file keeps its order, indentation and permissions."""
    file = Path(os.path.realpath(retention.file))
    text = read_text(file, str(file)) if file.exists() else ""
    try:
        section = settings = json.loads(text.strip() or "{}")
        for key in retention.keys[:-1]:
            section = section.setdefault(key, {})
        section[retention.keys[-1]] = retention.keep_value
    except (ValueError, TypeError, AttributeError):
        wanted = f"{'.'.join(retention.keys)} to {json.dumps(retention.keep_value)}"
        raise CtxError(f"{file} is not plain JSON, so it is left as it is; set {wanted} there yourself.") from None
    indent = re.search(r"(?m)^[ \t]+", text)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    rewrite_text(file, str(file), written.replace("\n", "\r\n" if "\r\n" in text else "\n"), mode_if_new=PRIVATE)
