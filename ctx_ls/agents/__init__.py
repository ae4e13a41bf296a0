"""Everything that is particular to one coding agent: its logs, its hooks and its set-up.

Each agent has a package here and a line in `registry.py`. What they share is in `common/`.
"""
