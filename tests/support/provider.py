"""A scripted model provider on loopback. It answers in the API that a request's path names."""

import json
import re
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.dialects import ANTHROPIC, CHAT, GEMINI, GOOGLE_LOGIN, RESPONSES, Reply, frame

PLACEHOLDER = re.compile(r"MASKED_[A-Z0-9_]+_[a-z2-7]{12}")

_ROUTES = {
    r"/messages$|/model/.+/invoke(-with-response-stream)?$": ANTHROPIC,
    r"/chat/completions$": CHAT,
    r"/responses$": RESPONSES,
    r"/v1internal:(streamG|g)enerateContent$": GOOGLE_LOGIN,
    r":(streamG|g)enerateContent$": GEMINI,
}


def every_string(value):
    """Keys and numbers too, and the strings of JSON that a string holds."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in every_string(item)]
    try:
        inner = json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else []
    except ValueError:
        inner = []
    return [str(value), *every_string(inner)]


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    raw: bytes

    @cached_property
    def body(self):
        return json.loads(self.raw) if self.raw else None

    @cached_property
    def text(self):
        """All that the provider could read, the headers aside."""
        return "\n".join([unquote(self.path), *every_string(self.body)])

    @property
    def dialect(self):
        path = self.path.partition("?")[0]
        return next((dialect for pattern, dialect in _ROUTES.items() if re.search(pattern, path)), None)

    @property
    def wants_stream(self):
        return ":streamGenerateContent" in self.path or bool(self.body and self.body.get("stream"))

    def placeholder(self, label=""):
        """The first one whose label starts so."""
        return next(each for each in PLACEHOLDER.findall(self.text) if each.startswith(f"MASKED_{label}"))


@dataclass
class Raw:
    """An answer byte for byte. A chunk of None breaks the connection."""

    chunks: Iterable
    status: int = 200
    headers: dict = field(default_factory=lambda: {"content-type": "text/event-stream"})

    @classmethod
    def json(cls, value, status=200, **headers):
        return cls([json.dumps(value).encode()], status, {"content-type": "application/json", **headers})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        received = Received(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, raw)
        answer = self.server.answer(received)
        self.send_response(answer.status)
        for name, value in {**answer.headers, "transfer-encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        for chunk in answer.chunks:
            if chunk is None:
                self.close_connection = True
                return
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    do_POST = do_GET = do_HEAD = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    """`script` gets each `Received` and returns a `Reply`, or a `Raw` answer. Use it as a context manager."""

    request_queue_size = 256
    block_on_close = False

    def __init__(self, script=lambda _: Reply("Done."), port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = script
        self.piece_size = 7
        self.received = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def last(self):
        return self.received[-1]

    def saw(self, text):
        return any(text in each.text for each in self.received)

    def answer(self, received):
        self.received.append(received)
        answer, dialect = self.script(received), received.dialect
        if isinstance(answer, Raw):
            return answer
        if not dialect:
            is_count = "count" in received.path.lower()
            return Raw.json({"input_tokens": 20, "totalTokens": 20}) if is_count else Raw.json({}, 404)
        model = received.body.get("model", "m")
        if received.wants_stream:
            return Raw(map(frame, dialect.events(answer, self.piece_size, model)))
        return Raw.json(dialect.whole(answer, model))

    def handle_error(self, request, client_address):
        """A client that hangs up is no error, but a script that fails is shown."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)
