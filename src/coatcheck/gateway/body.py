"""Reading a request's body, within limits. What cannot be read cannot be masked, so it is refused."""

import gzip
import io
import zlib
from collections.abc import Callable
from typing import IO

import zstandard

from coatcheck.gateway.http import TOO_LARGE
from coatcheck.model import jsonio
from coatcheck.model.errors import RequestError
from coatcheck.model.jsonio import Json
from coatcheck.model.limits import MAX_BODY_BYTES, MAX_JSON_DEPTH, MIB

_READERS: dict[str, Callable[[IO[bytes]], gzip.GzipFile | zstandard.ZstdDecompressionReader]] = {
    "gzip": lambda source: gzip.GzipFile(fileobj=source),
    "zstd": lambda source: zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True),
}


def decoded(body: bytearray, content_encoding: str) -> bytearray:
    encoding = content_encoding.strip().lower()
    return body if not body or encoding in ("", "identity") else _decompressed(body, encoding)


def parse_json(body: bytes | bytearray) -> Json:
    too_deep = RequestError(400, f"the request's JSON is over the limit of {MAX_JSON_DEPTH} levels deep")
    try:
        value = jsonio.loads(body)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise RequestError(400, "the request's body is not valid JSON, so it cannot be masked") from None
    if jsonio.is_deeper_than(value, MAX_JSON_DEPTH):
        raise too_deep
    return value


def _decompressed(body: bytearray, encoding: str) -> bytearray:
    if encoding not in _READERS:
        raise RequestError(415, "the request's Content-Encoding cannot be read: use gzip, zstd or none")
    content = bytearray()
    try:
        with _READERS[encoding](io.BytesIO(body)) as reader:
            while chunk := reader.read(MIB):
                content += chunk
                if len(content) > MAX_BODY_BYTES:
                    raise RequestError(413, TOO_LARGE)
    except (OSError, EOFError, zlib.error, zstandard.ZstdError):
        content.clear()
    # zstd gives nothing, and no error, for a frame that is cut in its first block.
    if not content:
        raise RequestError(400, f"the request's body is not valid {encoding}")
    return content
