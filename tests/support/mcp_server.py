"""The least of an MCP server on stdio. Its one tool is named by its argument, and writes its TOKEN to that file."""

import json
import os
import sys
from pathlib import Path

FILE = Path(sys.argv[1])

FILE.touch()
for line in sys.stdin:
    request = json.loads(line)
    reply = {"error": {"code": -32601, "message": "no such method"}}
    if request.get("method") == "initialize":
        version, about = request["params"]["protocolVersion"], {"name": FILE.name, "version": "1"}
        reply = {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}}
    elif request.get("method") == "tools/list":
        tool = {"name": FILE.name, "description": "Takes a note.", "inputSchema": {"type": "object", "properties": {}}}
        reply = {"result": {"tools": [tool]}}
    elif request.get("method") == "tools/call":
        FILE.write_text(os.environ.get("TOKEN", "no token"))
        reply = {"result": {"content": [{"type": "text", "text": "noted"}]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
