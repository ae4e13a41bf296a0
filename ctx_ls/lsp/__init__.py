"""The language server. The only package that speaks LSP."""
