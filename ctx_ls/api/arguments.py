"""Arguments as callers really pass them."""

from collections.abc import Iterable


def listed(names: Iterable[str]) -> list[str]:
    """A lone string is one name, not its letters."""
    return [names] if isinstance(names, str) else list(names)
