"""Adjusts the SDK's server where it departs from the MCP specification, or from what clients need."""

import inspect
from typing import Any

from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import INVALID_PARAMS, CallToolResult, InputRequiredResult, TextContent, Tool

from ctx_ls.base.text import one_line, without_surrogates
from ctx_ls.briefing.budget import compact
from ctx_ls.briefing.json_forms import Answer

# Gemini CLI adds this to every tool, and passes it on.
_CLIENTS_OWN = {"wait_for_previous"}


def as_result(answer: Answer) -> CallToolResult:
    """Some clients show the model only the text, and others only the object."""
    return CallToolResult(content=[TextContent(text=without_surrogates(compact(answer)))], structured_content=answer)


class McpServer(MCPServer):
    warning = ""
    """A warning that is added to every answer."""

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            properties = {name: _without_null(each) for name, each in tool.input_schema["properties"].items()}
            tool.input_schema = tool.input_schema | {"properties": properties}
            tool.description = inspect.cleandoc(tool.description or "")
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        if (tool := next((each for each in await self.list_tools() if each.name == name), None)) is None:
            raise MCPError(INVALID_PARAMS, f"Unknown tool: {name}")
        result, known = await super().call_tool(name, arguments, context), tool.input_schema["properties"]
        warnings = [self.warning]
        # A misspelt argument gives the answer to another question. It is no error, since a client may add its own.
        if unknown := sorted(arguments.keys() - known.keys() - _CLIENTS_OWN):
            warnings.append(f"Ignored {one_line(', '.join(unknown), 100)}: the arguments are {', '.join(known)}.")
        if any(warnings) and isinstance(result, CallToolResult):
            return as_result({"warning": " ".join(warnings).strip(), **result.structured_content})
        return result


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """Drops "or null" from a type. It costs tokens, and a client that needs one `type` would have to guess."""
    if "anyOf" not in schema:
        return schema
    (only,) = (each for each in schema["anyOf"] if each["type"] != "null")
    return dict(only)
