import asyncio
import json

import pytest

from coatcheck.agents.codex.workspace_routing import CHATGPT, WorkspaceRouting
from coatcheck.model.errors import RequestError
from coatcheck.model.outgoing import Outgoing

LOGIN = [("authorization", "Bearer made-up"), ("chatgpt-account-id", "mine")]
REQUEST = Outgoing("POST", f"{CHATGPT}/codex/responses?a=1", [*LOGIN, ("session-id", "s")], b"{}")


def routed(entry, status=200, request=REQUEST):
    """The second of two requests as it leaves, and the look-ups that both took."""
    other = {"id": "other", "workspace_backend_origin": "https://other.test", "account_routing_override": "us"}
    routing, asked = WorkspaceRouting(CHATGPT), []

    async def fetch(outgoing):
        asked.append(outgoing)
        return status, json.dumps({"accounts": [other, {"id": "mine", **entry}]}).encode()

    return [asyncio.run(routing(request, fetch)) for _ in range(2)][-1], asked


@pytest.mark.parametrize(
    ("backend", "region", "host", "header"),
    [
        ("https://us.chatgpt.test", "us_cr", "us.chatgpt.test", "us_cr"),
        ("NO_CONSTRAINT", "NO_CONSTRAINT", "chatgpt.com", None),
    ],
)
def test_a_workspace_keeps_its_backend_and_routing_header(backend, region, host, header):
    sent, (asked,) = routed({"workspace_backend_origin": backend, "account_routing_override": region})

    assert sent.url == f"https://{host}/backend-api/codex/responses?a=1"
    assert sent.header("x-openai-account-routing-override") == header
    assert (asked.url, asked.headers, asked.body) == (f"{CHATGPT}/wham/accounts/check", LOGIN, b"")


@pytest.mark.parametrize(
    ("entry", "status", "refusal"),
    [
        ({}, 200, 502),
        ({"workspace_backend_origin": "http://plain.test", "account_routing_override": "us"}, 200, 502),
        ({}, 500, 502),
        ({}, 401, 401),
    ],
)
def test_without_a_backend_nothing_is_sent(entry, status, refusal):
    with pytest.raises(RequestError, match="nothing was sent") as raised:
        routed(entry, status)
    assert raised.value.status == refusal


def test_an_api_key_needs_no_look_up():
    request = Outgoing("POST", "https://api.openai.com/v1/responses", LOGIN[:1], b"{}")
    assert routed({}, request=request) == (request, [])
