"""Amazon Bedrock in front of a scripted model. It checks SigV4 by AWS's description of it, without botocore."""

import base64
import hashlib
import hmac
import json
import re
import struct
import zlib
from urllib.parse import quote

from tests.support.dialects import ANTHROPIC
from tests.support.provider import Raw
from tests.support.secrets import random_text

KEY_ID, SECRET_KEY, SESSION_TOKEN = (random_text(name, 24) for name in ("aws id", "aws secret", "aws session"))
BEARER = random_text("bedrock bearer", 40)
EVENT_STREAM = {"content-type": "application/vnd.amazon.eventstream"}

_AUTHORIZATION = re.compile(r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)")


def binary_frame(payload, **headers):
    fields = b""
    for name, value in {"content_type": "application/json", **headers}.items():
        name = f":{name.replace('_', '-')}".encode()
        fields += bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value.encode()
    body = json.dumps(payload).encode()
    message = struct.pack(">II", 16 + len(fields) + len(body), len(fields))
    for more in (b"", fields + body):
        message += more
        message += struct.pack(">I", zlib.crc32(message))
    return message


def binary_events(reply, piece_size=7):
    chunks = (
        {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
        for event in ANTHROPIC.events(reply, piece_size)
    )
    return [binary_frame(chunk, message_type="event", event_type="chunk") for chunk in chunks]


def signed_for(request):
    """The region and the service of a valid signature, or None."""
    if not (found := _AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))):
        return None
    key_id, scope, names, signature = found.groups()
    path, _, query = request.path.partition("?")
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    parts = [request.method, quote(path), "&".join(sorted(query.split("&"))), headers, names, _sha(request.raw)]
    text = "\n".join(["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope, _sha("\n".join(parts).encode())])
    key = f"AWS4{SECRET_KEY}".encode()
    for part in (*scope.split("/"), text):
        key = hmac.digest(key, part.encode(), "sha256")
    is_valid = (key_id, signature) == (KEY_ID, key.hex()) and "host" in names.split(";")
    return tuple(scope.split("/")[1:3]) if is_valid else None


def bedrock(model):
    """A provider's script."""

    def script(request):
        if not (signed_for(request) or request.headers.get("authorization") == f"Bearer {BEARER}"):
            return Raw.json({"message": "The request signature does not match."}, 403)
        answer = model(request)
        if "/model/" not in request.path or isinstance(answer, Raw):
            return answer
        if request.path.endswith("-stream"):
            return Raw(binary_events(answer), headers=EVENT_STREAM)
        return Raw.json(ANTHROPIC.whole(answer, "m") if request.path.endswith("/invoke") else {"inputTokens": 20})

    return script


def _sha(data):
    return hashlib.sha256(data).hexdigest()
