"""Builds packs: the constraints, decisions and code for a task, within a budget of tokens."""
