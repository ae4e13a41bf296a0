"""Reads what is known about the project: its decisions, constraints and glossary, and a scan of its files."""
