"""Imports the MCP library without building its hundreds of models, of which a server uses a few. That saves 10 MB."""

from pydantic import BaseModel


def load_sdk() -> None:
    """Call this before anything else imports the library."""
    BaseModel.model_config["defer_build"] = True
    try:
        from mcp.types import CallToolResult, TextContent
    finally:
        del BaseModel.model_config["defer_build"]
    # Tools make these in several threads at once, which is no time to build a model.
    for model in (TextContent, CallToolResult):
        model.model_rebuild()
