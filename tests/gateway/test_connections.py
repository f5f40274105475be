"""How the gateway reaches a provider: TLS, proxies, and headers as the agent sent them."""

import base64
import gzip
import json
import os
import ssl

import pytest
import trustme

from coatcheck.agents.contract import Invocation
from coatcheck.gateway.hosting import host_gateway
from coatcheck.project.workspace import open_workspace
from coatcheck.sessions.routing import route_agent
from tests.support.cli import User
from tests.support.dialects import ANTHROPIC, Reply
from tests.support.gateway import Served
from tests.support.provider import Provider, Raw
from tests.support.secrets import PLAIN

REQUEST = ANTHROPIC.request(["Hi."])


def test_the_agents_headers_and_query_arrive_as_sent(client):
    sent = {"authorization": "Bearer made-up-login", "anthropic-beta": "oauth-2025-04-20", "user-agent": "claude-cli/2"}
    seen = client.forwarded(REQUEST, "/v1/messages?beta=true&q=%7e+a", sent)
    assert seen.path == "/v1/messages?beta=true&q=%7e+a"
    assert seen.headers.items() >= sent.items()
    assert seen.headers.keys() - sent.keys() == {"host", "content-type", "content-length", "accept-encoding"}


def test_a_compressed_reply_is_restored(client):
    def script(seen):
        body = gzip.compress(json.dumps(ANTHROPIC.whole(Reply(seen.placeholder()))).encode())
        return Raw([body], headers={"content-type": "application/json", "content-encoding": "gzip"})

    assert client.ask([PLAIN], script, stream=False).text == PLAIN


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_providers_certificate_is_checked(tmp_path, is_trusted):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    user = User(tmp_path, {"NODE_EXTRA_CA_CERTS": str(tmp_path / "ca.pem")} if is_trusted else {})
    with Provider() as provider:
        accept = provider.get_request
        provider.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), "")
        provider.url = provider.url.replace("http:", "https:")
        with Served(user, provider) as served:
            response = served.client().send("/v1/messages", REQUEST)
            assert (response.status, b"certificate" in response.read()) == ((200, False) if is_trusted else (502, True))


def test_the_users_proxy_is_used(tmp_path):
    with Provider() as proxy:
        user = User(tmp_path, {"HTTP_PROXY": proxy.url.replace("//", "//ann:pw@")})
        proxy.url = "http://provider.invalid"
        with Served(user, proxy) as served:
            seen = served.client().forwarded(REQUEST)
    assert seen.path == "http://provider.invalid/v1/messages"
    assert seen.headers["proxy-authorization"] == f"Basic {base64.b64encode(b'ann:pw').decode()}"


def test_an_offer_of_http2_loses_no_body(client):
    seen = client.forwarded(ANTHROPIC.request([PLAIN]), headers={"Connection": "Upgrade", "Upgrade": "h2c"})
    assert seen.body["messages"][0]["content"] == seen.placeholder()


def test_an_agents_own_proxy_carries_no_other_agents_requests(tmp_path, private_home):
    with Provider() as proxy, open_workspace(tmp_path) as workspace:
        settings = private_home / ".claude/settings.json"
        settings.parent.mkdir()
        settings.write_text(json.dumps({"env": {"HTTP_PROXY": proxy.url}}))
        before = dict(os.environ)
        with host_gateway(workspace, {}) as own, host_gateway(workspace, {}) as other:
            invocation = Invocation((), {"HOME": str(private_home)}, tmp_path, False, tmp_path / "private")
            route_agent(workspace, "claude", invocation, own, {})

            assert own.agent_variables["HTTP_PROXY"] == proxy.url
            assert other.agent_variables == {} and os.environ == before
