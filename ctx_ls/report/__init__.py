"""Builds the single HTML page that `ctx report` writes."""
