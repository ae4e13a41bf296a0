"""Derives categories, summaries and draft decisions from prompts, by rules or with a model."""
