"""The demo's stand-in for a model. Like a real one, it knows only what the gateway sends it."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from coatcheck.gateway.serving import LOOPBACK
from coatcheck.model.jsonio import JsonObject

LOGIN_SCRIPT = "login.sh"


class ScriptedProvider(HTTPServer):
    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.conversation: list[JsonObject] = []
        """The last request's messages, and the reply to them."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def reply_to(self, messages: list[JsonObject]) -> JsonObject:
        seen = dict(re.findall(r"(DB_PASSWORD|GITHUB_TOKEN)=\W*(\w+)", json.dumps(messages)))
        password, token = seen.get("DB_PASSWORD", ""), seen.get("GITHUB_TOKEN", "")
        commands = ["cat .env", f"sh {LOGIN_SCRIPT} {password}", f"git commit -am 'Log in with {token}'"]
        turn = len(messages) // 2
        block: JsonObject = {"type": "text", "text": f"I logged in with {password}."}
        if turn < len(commands):
            block = {"type": "tool_use", "id": f"call_{turn}", "name": "bash", "input": {"command": commands[turn]}}
        message = {"role": "assistant", "content": [block]}
        self.conversation = [*messages, message]
        return {
            **message,
            "id": f"msg_{turn}",
            "type": "message",
            "model": "scripted",
            "stop_reason": "tool_use" if turn < len(commands) else "end_turn",
            "usage": {"input_tokens": len(json.dumps(messages)) // 4, "output_tokens": len(json.dumps(block)) // 4},
        }


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedProvider

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(self.server.reply_to(request["messages"])).encode())

    def log_message(self, *_: object) -> None:
        pass
