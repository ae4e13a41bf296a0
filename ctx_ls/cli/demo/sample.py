"""Holds the demo's project, and the made-up Claude Code log that wrote it."""

import json
import time
from pathlib import Path

from ctx_ls.base.clock import to_iso

FILE = "shop/discount.py"
_FIRST_DRAFT = '''\
CODES = {"WELCOME10": 10, "VIP25": 25}


def apply_code(cents, code):
    """Return the amount after the discount."""
    percent = CODES[code]
    return cents - cents * percent // 100
'''
_REVISION = {"old_string": "CODES[code]", "new_string": "CODES.get(code.upper(), 0)"}
SOURCE = _FIRST_DRAFT.replace(_REVISION["old_string"], _REVISION["new_string"])
OLDER_FILE = "shop/total.py"
OLDER_COMMITS = {
    "Charge no shipping on gift cards (#12)\n\nThey are sent by email, and customers were paying 4.90 for that.": (
        "def shipping(items):\n    parcels=[item for item in items if item.kind!='gift card']\n"
        "    return 490*bool(parcels)\n"
    ),
    "Run the formatter": (
        'def shipping(items):\n    parcels = [item for item in items if item.kind != "gift card"]\n'
        "    return 490 * bool(parcels)\n"
    ),
}
"""The messages and the texts of a file that no agent touched."""
DECISION = """\
---
status: accepted
files: ["shop/**"]
---
# Money is counted in integer cents

Floats caused rounding errors on invoices.
"""


def session_log(root: Path) -> str:
    path = str(root / FILE)
    messages: list[tuple[str, object, object]] = []

    def turn(prompt: str, reply: str, tool: str = "", original: str | None = None, **arguments: str) -> None:
        messages.append(("user", prompt, None))
        if tool:
            call = f"call-{len(messages)}"
            use = {"type": "tool_use", "id": call, "name": tool, "input": {"file_path": path, **arguments}}
            result = {"type": "tool_result", "tool_use_id": call, "content": "ok"}
            details = {"originalFile": original} if original else {"type": "create"}
            messages.extend([("assistant", [use], None), ("user", [result], details)])
        messages.append(("assistant", [{"type": "text", "text": reply}], None))

    turn(
        "Add percentage discount codes. Keep amounts in integer cents: floats caused rounding bugs on invoices.",
        "Added apply_code(). It rounds the discount down, so a total is never a fraction of a cent.",
        "Write",
        content=_FIRST_DRAFT,
    )
    turn(
        "Checkout crashes when a customer mistypes a discount code", "It raises KeyError. Shall I ignore unknown codes?"
    )
    turn(
        "yes, do it",
        "Done. Unknown codes now give no discount, and letter case is ignored.",
        "Edit",
        _FIRST_DRAFT,
        **_REVISION,
    )
    start = time.time() - 600
    records = (
        {
            "type": role,
            "uuid": f"demo-{number}",
            "sessionId": "demo",
            "timestamp": to_iso(start + 10 * number),
            "cwd": str(root),
            "message": {"role": role, "content": content},
            "toolUseResult": details,
        }
        for number, (role, content, details) in enumerate(messages)
    )
    return "".join(f"{json.dumps(record)}\n" for record in records)
