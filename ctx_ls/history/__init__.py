"""Captures prompts and edits, works out which of them wrote each line, and shares the records."""
