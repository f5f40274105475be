"""The bridge as an ASGI application, on the official SDK."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from coatcheck.bridge.credential import BridgeCredential
from coatcheck.bridge.guard import CALL_KEY, BridgeGuard
from coatcheck.bridge.toolbox import Toolbox
from coatcheck.model.bridge import SERVER_NAME, Call, Tool
from coatcheck.model.errors import describe

MAX_RUNNING_CALLS = 8

_INSTRUCTIONS = "In these tools' results, [hidden: LABEL] marks a secret that was left out. It is not a usable value."

Context = ServerRequestContext[Any, Any]


@asynccontextmanager
async def application(url: str, credential: BridgeCredential, toolbox: Toolbox) -> AsyncIterator[BridgeGuard]:
    # The SDK's log lines quote requests.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    logging.getLogger("mcp").propagate = False
    # A call keeps its place until its thread is done, even if its caller has left.
    places = threading.Semaphore(MAX_RUNNING_CALLS)

    async def list_tools(context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_declared(tool) for tool in toolbox.granted(_call(context).grant).values()])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if not places.acquire(blocking=False):
            return _reply([f"{MAX_RUNNING_CALLS} calls are running, which is the limit"], is_error=True)
        try:
            running = workers.submit(toolbox.run, params.name, params.arguments or {}, _call(context))
            running.add_done_callback(lambda _: places.release())
            return _reply(await asyncio.wrap_future(running), is_error=False)
        except Exception as error:
            return _reply([describe(error)], is_error=True)

    server: Server[Any] = Server(
        SERVER_NAME, version="1", instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    # Without MCP sessions there is no transport to take over, and no stream that outlives a credential.
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    with ThreadPoolExecutor(MAX_RUNNING_CALLS, "bridge") as workers:
        async with manager.run():
            yield BridgeGuard(manager.handle_request, url, credential)


def _call(context: Context) -> Call:
    assert context.request is not None
    call: Call = context.request.scope[CALL_KEY]
    return call


def _declared(tool: Tool) -> types.Tool:
    _, schemas = msgspec.json.schema_components([tool.arguments])
    schema = schemas[tool.arguments.__name__]
    del schema["title"]
    return types.Tool(
        name=tool.name,
        description=" ".join(schema.pop("description").split()),
        input_schema=schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False),
    )


def _reply(texts: list[str], *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text) for text in texts], is_error=is_error)
