"""Lists what Codex's terminal, editor extension and app send with the user's role."""

import html
import json
import re
from contextlib import suppress

from ctx_ls.agents.common.log_reader import MALFORMED
from ctx_ls.agents.common.wording import Wording
from ctx_ls.base import lazy

# The sections of context that come before the heading of the request.
_SECTION = lazy.regex(
    r"##? (?:Context from my IDE setup|(?:Files|Applications) (?:mentioned|pasted) by the user|Selected text|"
    r"(?:Diff|Browser) comments|Response annotations|Review findings|In app browser|Chrome tabs|MCP app context|"
    r"Failing PR checks|Pull request (?:merge conflict|fix|merge task)|Auto resolve merge|Code review guidelines|"
    r"Prior conversation with Codex|Referenced (?:chats with Codex|ChatGPT conversation)|My request(?: for Codex)?):"
)
_REQUEST = lazy.regex(r"^## My request(?: for Codex)?:", re.M)
_COMMENT = lazy.regex(r"^Comment:(.*?)(?=^#{1,2} |^<in-app-browser-context|\Z)", re.M | re.S)
_IMAGE = lazy.regex(
    r"<image name=[^<>\n]*>\s*(?:</image>)?|^The next image (?:shows the browser page|is untrusted page evidence).*",
    re.M,
)
_GOAL = lazy.regex(r"\s*(?:<codex_internal_context\b|<goal_context>|Continue working toward the active thread goal)")
_OBJECTIVE = lazy.regex(r"<(?:untrusted_)?objective>([^<]*(?:<(?!/?(?:untrusted_)?objective>)[^<]*)*)</")
_ANSWERS = "<send_user_message_question_reply>"


def objective_in(text: str) -> str:
    """Returns the person's objective, if this is the text with which Codex pursues a goal."""
    found = _OBJECTIVE.search(text) if _GOAL.match(text) else None
    return html.unescape(found[1]).strip() if found else ""


def _unwrap(text: str) -> str:
    if text.startswith(_ANSWERS):
        with suppress(*MALFORMED):
            answers = json.loads(text.removeprefix(_ANSWERS).rpartition("</")[0])
            return _ANSWERS + "\n".join(each["answer"] for each in answers)
        return ""
    if _SECTION.match(text):
        context, *request = _REQUEST.split(text, 1)
        # A comment on a diff or on a page is the person's too.
        comments = _COMMENT.findall(context) if re.search(r"(?m)^# (?:Diff|Browser) comments:", context) else []
        if request or comments or text.endswith("…"):
            text = "\n\n".join(part.strip() for part in [*request, *comments])
    return objective_in(text) or _IMAGE.sub("", text)


WORDING = Wording(
    before=r"in-app-browser-context|environment_context|user_instructions|recommended_plugins|turn_aborted|"
    r"external_codex_\w+|image_resize_notice|ide_(?:opened_file|selection)|system-reminder",
    unwrap=_unwrap,
    openings=(
        ("answer", rf"{_ANSWERS}(.+)"),
        ("typed", r"<realtime_delegation>\s*<input>(.*?)</input>"),
        ("plan", r"PLEASE IMPLEMENT THIS PLAN:(.+)"),
        ("plan", r"A previous agent produced the plan below to accomplish.{0,300}? and verification\.(.+)"),
        ("approval", r"(Implement the plan\.)\Z"),
        ("nudge", r"<hook_prompt\b|<skill>\s*<name>|# AGENTS\.md instructions for |<user_shell_command>"),
        ("nudge", r"Another language model started to solve this problem"),
        ("notice", r"<(?:subagent|agent_message_board)_notification>"),
        ("other", r"<(?:codex_internal_context|goal_context|codex_delegation|realtime_delegation)[\s>]"),
        ("other", r"<heartbeat>\s*<automation_id>|<user_action>\s*<context>|Automation: [^\n]*\nAutomation ID: "),
        ("other", r"Generate a file named AGENTS\.md that serves as a contributor guide"),
    ),
)
