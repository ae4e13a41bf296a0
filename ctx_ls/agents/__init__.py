"""Holds everything that is specific to one coding agent: its logs, its hooks and its set-up.

To add an agent, start with `common/description.py`.
"""
