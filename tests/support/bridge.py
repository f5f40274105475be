"""Calling a bridge: with the official MCP client, or with plain HTTP for what no client would send."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from coatcheck.sessions.profiles.bridging import host_bridge


def hosted(workspace, tools=(), **options):
    return host_bridge(workspace, adapter="pi", instance="pi", generation="g1", tools=tools, **options)


@asynccontextmanager
async def connected(bridge, mode="legacy"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {bridge.token}"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(bridge.url, http_client=http), mode=mode) as client,
    ):
        yield client


class Refused(Exception):
    pass


def tools_of(bridge, mode="legacy"):
    async def listing():
        async with connected(bridge, mode) as client:
            return {tool.name: tool for tool in (await client.list_tools()).tools}

    return asyncio.run(listing())


def texts_of(bridge, tool, mode="legacy", **arguments):
    async def calling():
        async with connected(bridge, mode) as client:
            return await client.call_tool(tool, arguments)

    result = asyncio.run(calling())
    if result.is_error:
        raise Refused(result.content[0].text)
    return [block.text for block in result.content]


def call(bridge, tool, **arguments):
    return json.loads(texts_of(bridge, tool, **arguments)[0])


def rpc(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def headers_for(bridge):
    accept = "application/json, text/event-stream"
    return {"Authorization": f"Bearer {bridge.token}", "Content-Type": "application/json", "Accept": accept}
