"""Tells a person's words from what a client sends in their name. Each agent's `wording.py` holds its table."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ctx_ls.agents.common.log_events import Event, Prompt, Unprompted
from ctx_ls.agents.common.log_reader import MALFORMED, Json
from ctx_ls.agents.common.patches import arguments_of
from ctx_ls.agents.common.prompts import without_preamble
from ctx_ls.base import lazy

Kind = Literal["typed", "answer", "plan", "approval", "nudge", "notice", "other", "empty"]
"""What a message with the user's role is:

typed     a person's request
answer    a person's words about the work under way
plan      a plan that a person approved
approval  a button that approves what the agent proposed
nudge     the client's own text, after which the same work goes on
notice    news that a background task has ended
other     the start of work that no one asked for here
empty     context with no message
"""
# Other clients import Claude Code's conversations, and run its hooks.
_SHARED: tuple[tuple[Kind, str], ...] = (
    ("notice", r"<(?:task|agent|bash)-notification>"),
    ("other", r"<(?:teammate-message|scheduled-task)[\s>]"),
)
_MAX_BLOCKS = 200
_OPENING = lazy.regex(r"\s*<([\w-]+)(?:\s[^<>]*)?>")
_CLOSING = lazy.regex(r"</([\w-]+)>\Z")
_DELEGATES = lazy.regex(r"task|task_v2|agent|\w*subagent|spawn_agent|monitor|workflow", re.I)


class Message(NamedTuple):
    kind: Kind
    text: str = ""
    """What the person wrote or approved, if anything."""


@dataclass(frozen=True)
class Wording:
    """One client's texts. Each is known by name and by place, so that a person's own markup is never touched."""

    before: str = ""
    """A regular expression for the tags of blocks that the client puts before the message."""
    after: str = ""
    """The same, for those after it."""
    unwrap: Callable[[str], str] = str
    """Removes any other wrapping."""
    openings: tuple[tuple[Kind, str], ...] = ()
    """How the client's own messages begin. A group holds the words to keep."""

    def bare(self, text: str) -> str:
        """Returns the message without its wrappers."""
        inner = without_preamble(_without_leading(text, self.before))
        inner = self.unwrap(_without_leading(inner, self.before).strip())
        return _without_trailing(inner, self.after).strip()

    def read(self, text: str) -> Message:
        text = self.bare(text)
        for kind, opening in (*self.openings, *_SHARED):
            if found := re.match(opening, text, re.S):
                return Message(kind, "".join(found.groups("")).strip())
        return Message("typed" if text else "empty", text)

    def events(self, prompt: Prompt, *, awaited: bool = False, kind: Kind | None = None) -> Iterator[Event]:
        """Yields what a logged message means.

        `awaited` says that the latest turn is running or has started a task, so that a notice goes on with its work.
        `kind` is given if the log marks the message as the client's, and applies where its text is not known.
        """
        message = self.read(prompt.text)
        match kind if kind and message.kind in ("typed", "empty") else message.kind:
            case "typed" | "answer" as typed:
                yield replace(prompt, text=message.text, steers=prompt.steers or typed == "answer")
            case "plan":
                yield replace(prompt, text="", plan=message.text or None, approves=True)
            case "approval":
                yield replace(prompt, text=message.text, approves=True)
            case "nudge":
                pass
            case "notice" if awaited:
                pass
            case _ if not prompt.queued:
                yield Unprompted(prompt.at, prompt.time)


def starts_task(tool: str, given: object) -> bool:
    """Tells whether a tool call may outlive its turn, and end with a notice."""
    arguments: Json = {}
    with suppress(*MALFORMED):
        arguments = arguments_of(given)
    return bool(
        _DELEGATES.fullmatch(tool)
        or any(map(arguments.get, ("run_in_background", "is_background", "isBackground", "detach")))
        or arguments.get("mode") in ("async", "background")
        or "block_until_ms" in arguments
    )


def _without_leading(text: str, tags: str) -> str:
    start = 0
    while (block := _OPENING.match(text, start)) and re.fullmatch(tags, block[1]):
        end = text.find(closing := f"</{block[1]}>", block.end())
        if end < 0:
            # Either the block was cut short, or a person's sentence begins with the tag's name.
            return "" if text.endswith("…") or text.startswith("\n", block.end()) else text[start:]
        start = end + len(closing)
    return text[start:]


def _without_trailing(text: str, tags: str) -> str:
    for _ in range(_MAX_BLOCKS):
        text = text.rstrip()
        closing = _CLOSING.search(text[-100:])
        start = text.rfind(f"<{closing[1]}>") if closing and re.fullmatch(tags, closing[1]) else -1
        # After a space, the block is part of a person's sentence.
        if start < 0 or text[start - 1 : start] == " ":
            break
        text = text[:start]
    return text
