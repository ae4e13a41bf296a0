"""Writes the pages that an editor opens: a line's story, an intent, a commit, and the answers to a question."""
