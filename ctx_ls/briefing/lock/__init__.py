"""Writes `context.lock` and agents' instruction files, which never depend on the clock or on personal data."""
