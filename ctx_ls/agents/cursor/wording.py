"""Lists what Cursor sends with the user's role."""

from ctx_ls.agents.common.wording import Wording


def _unwrap(text: str) -> str:
    """A command's instructions come before what was typed."""
    return text.rpartition("--- End Command ---")[2] if text.startswith("--- Cursor Command: ") else text


WORDING = Wording(
    before=r"system_reminder|attached_files|image_files|code_selection|terminal_selection|cursor_commands|user_info|"
    r"manually_attached_skills|open_and_recently_viewed_files|additional_data|external_links",
    after=r"system_reminder",
    unwrap=_unwrap,
    openings=(
        # The plan's title may come first.
        ("plan", r"(?:([^\n]*)\n\n)?Implement the plan as specified, it is attached for your reference"),
        ("plan", r"(?:([^\n]*)\n\n)?Implement the following to-dos from the plan(?: \(the plan is|\. You have been)"),
        ("notice", r"<system_notification>|Briefly inform the user about the task result"),
        ("notice", r"Perform any necessary follow-up actions in response to"),
        ("other", r"Execute the selected diff-tab |You are the forked subagent"),
    ),
)
