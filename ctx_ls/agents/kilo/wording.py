"""Kilo Code sends the same texts as opencode."""

from ctx_ls.agents.opencode import wording

WORDING = wording.WORDING
