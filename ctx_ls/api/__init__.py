"""Implements the public Python interface, whose names are imported from `ctx_ls`."""
