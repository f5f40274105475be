"""Secrets in every spelling that docs/detection.md promises, and every place in a request that can hold one."""

import base64
import json
import re
import shlex
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape

from tests.support.dialects import Call, Dialect, Reply, Result
from tests.support.secrets import random_text

CORE_LENGTH = 20

_TAILS = ("", "/+=", " &<>%", '"\\', "@:?#", "é☃", "*(.)[")
_NEIGHBOURS = ("", " ", "\n", "x", "=", '"', "'", "\\", "%", "é", "\t", "see: ", "\r\n", "😀", "0", "\\n", "MASKED_")


@dataclass(frozen=True)
class Planted:
    text: str
    giveaway: str
    """A piece that no escaping changes, and that only the secret explains."""


def new_value(random: Random) -> str:
    return (
        random_text(random.random(), CORE_LENGTH - 3) + "7qZ" + random.choice(_TAILS) + random_text(random.random(), 8)
    )


def _escaped(write: Callable[[str], str]) -> Callable[[str, Random], Planted]:
    return lambda value, _: Planted(write(value), value[:CORE_LENGTH])


def _base64(value: str, random: Random, encode: Callable[[bytes], bytes] = base64.b64encode) -> Planted:
    lead = random.randrange(9)
    blob = encode(b"username:"[:lead] + value.encode() + b"\nmore"[: random.randrange(6)]).decode()
    return Planted(blob, blob[12:24])


def _wrapped_base64(value: str, random: Random) -> Planted:
    blob = base64.b64encode(b"# " + b"-" * random.randrange(40, 46) + value.encode() + b"\n" * 40).decode()
    return Planted("\n".join(textwrap.wrap(blob, 76)), blob[64:76])


def _hex(value: str, random: Random) -> Planted:
    text = random.choice([str.lower, str.upper])(value.encode().hex())
    return Planted(text, text[:24])


def _xxd(value: str, _: Random) -> Planted:
    rows = [value.encode()[at : at + 16] for at in range(0, len(value.encode()), 16)]
    shown = [re.sub(rb"[^ -~]", b".", row).decode() for row in rows]
    lines = [f"{16 * n:08x}: {row.hex(' ', -2):<39}  {shown[n]}\n" for n, row in enumerate(rows)]
    return Planted("\n" + "".join(lines), rows[0].hex(" ", -2)[:24])


def _c_array(value: str, _: Random) -> Planted:
    text = ", ".join(f"0x{byte:02x}" for byte in value.encode())
    return Planted(f"{{{text}}}", text[:58])


SPELLINGS: dict[str, Callable[[str, Random], Planted]] = {
    "as it is": _escaped(str),
    "JSON": _escaped(json.dumps),
    "JSON in JSON": _escaped(lambda value: json.dumps(json.dumps({"a": value}))),
    "JSON with escaped slashes": _escaped(lambda value: json.dumps(value).replace("/", "\\/")),
    "shell": _escaped(shlex.quote),
    "XML": _escaped(lambda value: escape(value, {'"': "&quot;"})),
    "Python": _escaped(repr),
    "Python bytes": _escaped(lambda value: repr(value.encode())),
    "pattern": _escaped(re.escape),
    "URL": _escaped(quote),
    "form": _escaped(quote_plus),
    "URL in JSON": _escaped(lambda value: json.dumps(quote(value, safe=""))),
    "cut short": lambda value, _: Planted(value[:18] + "…", value[:16]),
    "coloured": lambda value, _: Planted(f"{value[:12]}\x1b[01;31m{value[12:15]}\x1b[m{value[15:]}", value[:12]),
    "base64": _base64,
    "base64url": lambda value, random: _base64(value, random, base64.urlsafe_b64encode),
    "wrapped base64": _wrapped_base64,
    "hex": _hex,
    "xxd": _xxd,
    "C array": _c_array,
}
PLACES = (
    *("system", "prompt", "reply", "argument", "argument's key", "nested argument", "result", "JSON result"),
    *("unknown field", "unknown field's key", "metadata", "tool description", "query", "header", "unknown route"),
)


def among_text(text: str, random: Random) -> str:
    return random.choice(_NEIGHBOURS) + text + random.choice(_NEIGHBOURS)


def request_with(dialect: Dialect, texts: dict[str, str], stream: bool) -> tuple[str, Any, dict[str, str]]:
    """The path, body and headers of a request that has each text at its place."""

    def at(place: str) -> str:
        return texts.get(place, "nothing")

    arguments = {"command": at("argument"), at("argument's key"): 1, "more": [{"deep": [at("nested argument")]}]}
    calls = [Call("bash", arguments, "call_1"), Call("read", {}, "call_2")]
    results = [Result(calls[0], at("result")), Result(calls[1], json.dumps({"out": at("JSON result")}))]
    body = dialect.request([at("prompt"), Reply(at("reply"), calls), *results], stream, at("system"))
    body |= {"x_new": [{"note": at("unknown field"), at("unknown field's key"): None}]}
    body |= {"metadata": {"note": at("metadata")}}
    tool = {"name": "bash", "description": at("tool description")}
    declared = {
        "anthropic": tool,
        "chat": {"type": "function", "function": tool},
        "responses": {"type": "function"} | tool,
    }
    body.get("request", body)["tools"] = [declared.get(dialect.name, {"functionDeclarations": [tool]})]
    path = dialect.path(stream)
    if "unknown route" in texts:
        path, body = "/v1/embeddings", {"input": list(texts.values())}
    if "query" in texts:
        path += f"{'&' if '?' in path else '?'}note={quote(texts['query'], safe='')}"
    return path, body, {"x-note": json.dumps(at("header"))}
