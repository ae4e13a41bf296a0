"""Finds what is wrong in a worktree, and ranks it by what the user is doing."""
