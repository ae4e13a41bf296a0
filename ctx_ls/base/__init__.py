"""Holds small helpers that every other package may use, for text, time, errors and child processes."""
