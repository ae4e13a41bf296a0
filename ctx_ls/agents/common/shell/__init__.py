"""Reads the shell commands that agents run, to tell which files they change. Nothing is ever executed."""
