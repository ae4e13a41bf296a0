"""Kilo Code runs opencode's plugin, so its events are the same."""

from ctx_ls.agents.opencode.hooks import OpencodeDialect

DIALECT = OpencodeDialect()
