"""Implements the MCP server that `ctx mcp` runs. No other package imports the MCP SDK."""
