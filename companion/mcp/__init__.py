"""The Model Context Protocol, in both directions."""

try:
    from companion.mcp.client import mcp_tools
    from companion.mcp.server import mcp_server, serve_stdio
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("MCP needs the `frameworks` extra: uv run --extra frameworks ...") from error

__all__ = ["mcp_server", "mcp_tools", "serve_stdio"]
