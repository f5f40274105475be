"""The bridge: an MCP server through which an agent reads history and works on a task.

- Each live session gets its own bridge, and one *credential*: a bearer token that ends with the session.
- The credential stands for a *grant*: the session, and the tools that it may call.
- A result that is too large becomes a *payload*, which the agent reads in chunks.

`guard` admits a request, `server` speaks MCP, and `toolbox` runs the tool.
"""
