"""Finds the passages of commits, conversations, notes and decisions that answer a question."""
