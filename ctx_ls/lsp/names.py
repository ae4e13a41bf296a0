"""Names the messages and commands that ctx-ls adds to LSP. docs/reference/protocol.md describes them."""

NOTIFICATIONS = FOCUS, TABS, DIAGNOSTICS = "ctx/focus", "ctx/tabs", "ctx/diagnostics"
CHANGED = "ctx/changed"
QUERIES = ("ctx/dismissals", "ctx/why", "ctx/status", "ctx/findings", "ctx/decisions", "ctx/search", "ctx/intent")

DISMISSALS = DISMISS, SNOOZE, DISMISS_RULE, SNOOZE_RULE = (
    "ctx.dismiss",
    "ctx.snooze",
    "ctx.dismissRule",
    "ctx.snoozeRule",
)
RESTORE, FIX_ALL = "ctx.restore", "ctx.fixAll"
WHY, OPEN_INTENT, RECORD_WHY = "ctx.why", "ctx.openIntent", "ctx.recordWhy"
OPEN_DECISION, DRAFT_DECISION, SET_MODE = "ctx.openDecision", "ctx.draftDecision", "ctx.setMode"
OPEN_COMMIT = "ctx.openCommit"
COMMANDS = (
    *DISMISSALS,
    RESTORE,
    FIX_ALL,
    WHY,
    OPEN_INTENT,
    OPEN_COMMIT,
    RECORD_WHY,
    OPEN_DECISION,
    DRAFT_DECISION,
    SET_MODE,
)
