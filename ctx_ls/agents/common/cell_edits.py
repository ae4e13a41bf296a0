"""Works out a notebook's text after an agent's planned edit of one cell."""

import json
from collections.abc import Mapping
from typing import Any


def with_cell_edited(call: Mapping[str, Any], notebook: str) -> str:
    """Follows Claude Code's NotebookEdit. A call that would fail leaves the text as it is."""
    try:
        data = json.loads(notebook)
        cells, id, mode = data["cells"], call.get("cell_id"), call.get("edit_mode") or "replace"
        ids = [cell.get("id") for cell in cells]
        # A cell without an id is named by its index. Without any cell, a new one goes to the top.
        at = -1 if not id else ids.index(id) if id in ids else int(id.removeprefix("cell-"))
        if mode == "insert":
            cells.insert(at + 1, {"cell_type": call.get("cell_type") or "code", "source": call["new_source"]})
        elif at < 0:
            return notebook
        elif mode == "delete":
            del cells[at]
        else:
            cells[at] |= {"cell_type": call.get("cell_type") or cells[at]["cell_type"], "source": call["new_source"]}
        return json.dumps(data, indent=1, ensure_ascii=False)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return notebook
