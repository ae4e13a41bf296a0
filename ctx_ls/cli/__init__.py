"""The `ctx` and `ctxd` commands."""
