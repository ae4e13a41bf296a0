"""Describes Kilo Code's plugin, which is opencode's in another folder."""

from ctx_ls.agents.opencode.setup import setup_in

SETUP = setup_in("kilo")
