"""Who may use the viewer. Every request passes here before any route, and before FastAPI is even loaded.

A browser sends a cookie to every port of its host, so the cookie alone opens only the page's own code. Data also takes
a key, which the page derives from the token and keeps in storage that no other port can read.
"""

import hashlib
import hmac
import re
import secrets
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any
from urllib.parse import parse_qs

from coatcheck.model import jsonio
from coatcheck.model.errors import RequestError
from coatcheck.model.limits import MIB

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]

LARGEST_BODY = 8 * MIB
KEY_HEADER = "x-coatcheck-key"

_OWN_PATH = re.compile(r"/(\Z|(api|page|static)(/|\Z))")
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-dns-prefetch-control", b"off"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_NO_TOKEN = "the viewer's token is missing or wrong: send `Authorization: Bearer TOKEN`"
_LOCKED_PAGE = """<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>coatcheck</title>
<h1>coatcheck</h1>
<p lang="en">This address lacks its token, or is from an earlier start. Open the whole address that coatcheck printed,
or run <code>coatcheck ui</code>.
<p lang="zh-CN">此地址缺少令牌，或来自上一次启动。请打开 coatcheck 输出的完整地址，或运行 <code>coatcheck ui</code>。
"""


def is_viewer_path(path: str) -> bool:
    return bool(_OWN_PATH.match(path))


class ViewerGuard:
    """An ASGI application around another."""

    def __init__(self, application: Application, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        self._application = application
        self._key = hashlib.sha256(self.token.encode()).hexdigest()
        # Named by the port, since several viewers can be open at once.
        self._cookie = f"coatcheck_{port}={secrets.token_urlsafe(24)}"

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        added = list(_HEADERS)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message["headers"], *added]}
            await send(message)

        try:
            added += self._admit(scope)
        except RequestError as refusal:
            await _refuse(refusal, scope["path"], send_guarded)
        else:
            await self._application(scope, receive, send_guarded)

    def _admit(self, scope: Message) -> list[tuple[bytes, bytes]]:
        """Returns the header that sets the cookie, if the token came in the page's address."""
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        is_page = scope["path"] == "/" and scope["method"] == "GET"
        _check_source(headers, is_page)
        # A wrong one is refused even with the cookie, or a link could make the page replace its key.
        if is_page and (tokens := parse_qs(scope["query_string"].decode("latin-1")).get("token")):
            if not _same(tokens[0], self.token):
                raise RequestError(401, _NO_TOKEN)
            return [(b"set-cookie", f"{self._cookie}; Path=/; HttpOnly; SameSite=Strict".encode())]
        if not self._is_authorized(headers, is_code=is_page or scope["path"].startswith("/static/")):
            raise RequestError(401, _NO_TOKEN)
        if "transfer-encoding" in headers:
            raise RequestError(411, "a body needs a Content-Length")
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            raise RequestError(413, f"the body is over the limit of {LARGEST_BODY // MIB} MiB")
        return []

    def _is_authorized(self, headers: dict[str, str], *, is_code: bool) -> bool:
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(bearer.strip(), self.token):
            return True
        has_cookie = any(_same(cookie.strip(), self._cookie) for cookie in headers.get("cookie", "").split(";"))
        return has_cookie and (is_code or _same(headers.get(KEY_HEADER, ""), self._key))


def _check_source(headers: dict[str, str], is_page: bool) -> None:
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise RequestError(403, "the viewer answers only to a loopback Host")
    # To SameSite, a page on another port of this host is the same site.
    is_foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site") and not is_page
    if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
        raise RequestError(403, "the viewer does not answer a page of another Origin")


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


async def _refuse(refusal: RequestError, path: str, send: Send) -> None:
    kind, body = b"application/json", jsonio.dumps({"error": str(refusal)})
    if refusal.status == 401 and path == "/":
        kind, body = b"text/html; charset=utf-8", _LOCKED_PAGE.encode()
    headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body))]
    headers += [(b"www-authenticate", b"Bearer")] * (refusal.status == 401)
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
