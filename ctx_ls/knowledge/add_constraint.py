"""Adds a constraint to `constraints.yaml`, keeping its comments and order."""

from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text
from ctx_ls.base.yaml_documents import edited, parse_yaml
from ctx_ls.knowledge.constraints import read_rulebook
from ctx_ls.store.files import rewrite_text
from ctx_ls.store.layout import CONSTRAINTS_FILE, Layout


def add_constraint(layout: Layout, kind: str, entry: dict[str, Any]) -> None:
    def add(data: Any) -> None:
        key = next((key for key in data if str(key).lower() == "constraints"), "constraints")
        groups = data[key] = data.get(key) or {}
        if isinstance(groups, dict):
            name = next((name for name in groups if str(name).lower() == kind), kind)
            groups[name] = groups.get(name) or []
            groups = groups[name]
        groups.append(entry)

    path = layout.inside(CONSTRAINTS_FILE)
    before = read_text(path, CONSTRAINTS_FILE) if path.exists() else ""
    parse_yaml(before, CONSTRAINTS_FILE)
    try:
        after = edited(before, add)
    except (AttributeError, TypeError):
        after = before
    old, new = read_rulebook(before), read_rulebook(after)
    if fresh := [fault for fault in new.faults if fault not in old.faults]:
        raise CtxError(f"The constraint was not added: {fresh[0].named}.")
    if len(new.entries) != len(old.entries) + 1:
        raise CtxError(f"{CONSTRAINTS_FILE} has no `constraints:` section of lists to add to; fix that first.")
    rewrite_text(path, CONSTRAINTS_FILE, after)
