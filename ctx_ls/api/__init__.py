"""The public Python interface. Its names are imported from `ctx_ls`."""
