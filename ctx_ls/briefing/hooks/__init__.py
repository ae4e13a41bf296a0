"""Replies to agents' hooks."""
