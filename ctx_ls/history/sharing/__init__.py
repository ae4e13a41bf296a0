"""Moves records from the private journal to where others read them, and removes them again."""
