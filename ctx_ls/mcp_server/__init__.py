"""Implements the MCP server that `ctx mcp` runs."""
