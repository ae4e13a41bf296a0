"""Implements the `ctx` and `ctxd` programs."""
