"""Implements the language server. No other package uses LSP types."""
