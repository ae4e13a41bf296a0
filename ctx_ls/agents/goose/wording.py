"""Lists what Goose sends with the user's role and does not mark as hidden."""

from ctx_ls.agents.common.wording import Wording

WORDING = Wording(
    before="shell_history",
    unwrap=lambda text: text.partition("\n--- Resource: ")[0],
    openings=(
        ("nudge", r"/(?:compact|summarize|clear|prompts|skills|doctor|status|(?:goal|grind)(?: off| clear)?)\Z"),
        ("typed", r"/(?:goal|grind) (.*)"),
        ("nudge", r"You MUST call the `final_output` tool"),
    ),
)
