"""Names the messages and commands that ctx-ls adds to LSP. docs/reference/protocol.md describes them."""

NOTIFICATIONS = FOCUS, TABS, DIAGNOSTICS = "ctx/focus", "ctx/tabs", "ctx/diagnostics"
CHANGED = "ctx/changed"
PAGE = "ctx/page"
QUERIES = (PAGE, "ctx/why", "ctx/status", "ctx/findings", "ctx/dismissals", "ctx/decisions", "ctx/search", "ctx/intent")

DISMISSALS = DISMISS, SNOOZE, DISMISS_RULE, SNOOZE_RULE = (
    "ctx.dismiss",
    "ctx.snooze",
    "ctx.dismissRule",
    "ctx.snoozeRule",
)
RESTORE, FIX_ALL = "ctx.restore", "ctx.fixAll"
PAGE_COMMANDS = WHY, OPEN_INTENT, OPEN_COMMIT, ASK, FOLLOW = (
    "ctx.why",
    "ctx.openIntent",
    "ctx.openCommit",
    "ctx.ask",
    "ctx.follow",
)
RECORD_WHY, INIT = "ctx.recordWhy", "ctx.init"
OPEN_DECISION, DRAFT_DECISION, SET_MODE = "ctx.openDecision", "ctx.draftDecision", "ctx.setMode"
COMMANDS = (*DISMISSALS, *PAGE_COMMANDS, RESTORE, FIX_ALL, INIT, RECORD_WHY, OPEN_DECISION, DRAFT_DECISION, SET_MODE)
SHOW_LINES = "ctx.showLines"
"""The editor runs this one, for a link in a page that it asked for."""
