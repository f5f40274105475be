"""The MCP server through which an agent reads history and works on a task."""
