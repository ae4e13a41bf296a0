"""Tracks one editor's open documents, checks their unsaved text, and shares them as live context."""
