"""Splits a text that has merge conflict markers into its two sides."""

_OURS, _BASE, _THEIRS, _END = "<<<<<<< ", "||||||| ", "=======", ">>>>>>> "
_MAY_FOLLOW = {_END: (_OURS,), _OURS: (_BASE, _THEIRS), _BASE: (_THEIRS,), _THEIRS: (_END,)}


def sides(text: str) -> tuple[str, str]:
    """Returns ours and theirs. Without a complete conflict, both are the whole text."""
    if _OURS not in text:
        return text, text
    marker, lines = _END, list[tuple[str, str]]()
    for line in text.splitlines(keepends=True):
        if following := next(filter(line.startswith, _MAY_FOLLOW[marker]), None):
            marker = following
        else:
            lines.append((marker, line))
    if marker != _END:
        return text, text
    ours, theirs = ("".join(line for under, line in lines if under in (_END, side)) for side in (_OURS, _THEIRS))
    return ours, theirs
