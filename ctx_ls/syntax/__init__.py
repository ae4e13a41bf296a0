"""Parses source files for their syntax errors, imports, symbols and patterns."""
