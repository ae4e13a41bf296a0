"""Turns agents' logs, and other sources of prompts, into records in the journal."""
