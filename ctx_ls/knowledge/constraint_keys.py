"""Finds the keys in `constraints.yaml` that are not read, and tells which of them may have switched a rule off."""

from collections.abc import Iterator, Mapping, Sequence

from ctx_ls.base.yaml_documents import Fault, snake_case
from ctx_ls.settings.loading import nearest_word

FORBIDDING = ("pattern", "import", "regex")
# People describe their rules with these. Any other key of their own can start with `x-`.
_NOTES = (
    *("author", "category", "comment", "created", "date", "description", "docs", "issue", "link", "links"),
    *("message", "name", "note", "notes", "owner", "owners", "rationale", "reason", "references", "see"),
    *("source", "summary", "tags", "team", "ticket", "title", "updated", "url", "why"),
)


def key_faults(written: Mapping[object, object], known: Sequence[str], *, is_working: bool) -> Iterator[Fault]:
    """`is_working` says that the entry forbids something even so. A stray key in it then gets only a warning."""
    for given, value in written.items():
        key = snake_case(given)
        if key in known:
            if key in ("forbid", "freeze") and value in (None, [], {}):
                yield Fault((key,), "is empty, so it forbids nothing", is_warning=is_working or value == [])
        elif key in FORBIDDING and "forbid" in known:
            yield Fault((key,), "belongs under `forbid`, indented further")
        elif key.startswith("x_") or (key in _NOTES and not holds_rule(value)):
            continue
        elif value is None and ":" in key:
            yield Fault((key,), "needs a space after its colon, or quotes around the text that it is part of")
        elif meant := nearest_word(key, known):
            yield Fault((key,), f"is not a field; did you mean {meant}?")
        elif value is None:
            yield Fault((key,), "is not a field; inside { }, a text with a comma in it needs quotes", is_warning=True)
        else:
            is_harmless = is_working and not holds_rule(value) and not nearest_word(key, FORBIDDING)
            advice = f"is not a field; use one of {', '.join(known)}, or start the key of a note with x-"
            yield Fault((key,), advice, is_warning=is_harmless)


def holds_rule(value: object) -> bool:
    """Tells whether any key inside this value is one that forbids something."""
    if isinstance(value, Mapping):
        keys = {*map(snake_case, value)}
        return not keys.isdisjoint(("forbid", "freeze", *FORBIDDING)) or any(map(holds_rule, value.values()))
    return isinstance(value, list) and any(map(holds_rule, value))
