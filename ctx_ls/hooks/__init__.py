"""Answers the events that agents send to `ctx-hook`."""
