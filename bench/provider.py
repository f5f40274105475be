"""A provider that costs next to nothing, as a process of its own. It prints its port.

It answers in the Anthropic format with filler and the word that the request ends by asking for.
The query sets the number of text events and the seconds between them, or asks for the request back.
"""

import asyncio
import re
from urllib.parse import parse_qsl, urlsplit

import uvloop

from tests.support.dialects import ANTHROPIC, Reply, frame

ECHO = re.compile(rb"echo (\w+) please")
FILLER = "word "
_TAIL = 300


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = re.search(r"(?i)content-length: (\d+)", head)
            body = await reader.readexactly(int(length[1])) if length else b""
            await _answer(writer, dict(parse_qsl(urlsplit(head.split()[1]).query)), body)
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def _answer(writer: asyncio.StreamWriter, options: dict[str, str], body: bytes) -> None:
    if "mirror" in options:
        writer.write(b"HTTP/1.1 400 OK\r\ncontent-type: text/plain\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))
        return
    echo = ECHO.search(body[-_TAIL:])
    text = FILLER * int(options.get("events", 1)) + (echo[1].decode() if echo else "")
    pause = float(options.get("pause", 0))
    writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
    for event in map(frame, ANTHROPIC.events(Reply(text), len(FILLER))):
        writer.write(b"%x\r\n%b\r\n" % (len(event), event))
        if pause:
            await asyncio.sleep(pause)
    writer.write(b"0\r\n\r\n")


async def _main() -> None:
    server = await asyncio.start_server(_serve, "127.0.0.1", 0, limit=2**24, backlog=512)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_main())
