"""The doors for coding agents: hooks without a worker, MCP, and set-up."""
