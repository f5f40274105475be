"""What the provider must get unchanged, and the routes whose replies are not restored."""

import base64

import pytest

from tests.support.dialects import ANTHROPIC, CHAT, GEMINI, RESPONSES
from tests.support.provider import PLACEHOLDER
from tests.support.secrets import PLAIN, random_text

# Anywhere else, its shape alone would have it masked.
TOKEN = "ghp_" + random_text("for the provider", 36)
URL = f"https://files.example.com/a.png?X-Amz-Signature={TOKEN}"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}


def claude_said(**block):
    return {"messages": [{"role": "assistant", "content": [block]}]}


def sent_to_claude(kind):
    return {"messages": [{"role": "user", "content": [{"type": kind, "source": {"type": "url", "url": URL}}]}]}


def part(**members):
    return {"input": [{"role": "user", "content": [members]}]}


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        (ANTHROPIC, {"resumption": {"type": "enabled", "token": TOKEN}}),
        (ANTHROPIC, {"fallback_credit_token": TOKEN}),
        (ANTHROPIC, {"fallback_credit_token": {"token": TOKEN, "mode": "strict"}}),
        (ANTHROPIC, {"mcp_servers": [{"type": "url", "url": URL, "name": "docs", "authorization_token": TOKEN}]}),
        (ANTHROPIC, claude_said(type="compaction", content=TOKEN, signature=TOKEN, encrypted_content=TOKEN)),
        (
            ANTHROPIC,
            claude_said(
                type="advisor_tool_result", content={"type": "advisor_redacted_result", "encrypted_content": TOKEN}
            ),
        ),
        (ANTHROPIC, sent_to_claude("image")),
        (ANTHROPIC, sent_to_claude("document")),
        (CHAT, {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": URL}}]}]}),
        (RESPONSES, part(type="input_image", image_url=URL)),
        (RESPONSES, part(type="input_file", file_url=URL)),
        (RESPONSES, part(type="input_audio", audio_url=URL)),
        (RESPONSES, {"input": [{"type": "program", "code": "1", "fingerprint": TOKEN}]}),
        (RESPONSES, {"tools": [{"type": "mcp", "server_url": URL, "authorization": TOKEN, "headers": HEADERS}]}),
        (
            RESPONSES,
            {"tools": [{"type": "shell", "environment": {"network_policy": {"domain_secrets": [{"value": TOKEN}]}}}]},
        ),
        (GEMINI, {"contents": [{"parts": [{"fileData": {"fileUri": URL}}]}], "continuationToken": TOKEN}),
        (GEMINI, {"tools": [{"mcpServers": [{"streamableHttpTransport": {"url": URL, "headers": HEADERS}}]}]}),
        (GEMINI, {"tools": [{"google_maps": {"auth_config": {"api_key": TOKEN}}}, {"exaAiSearch": {"apiKey": TOKEN}}]}),
    ],
)
def test_what_the_provider_must_use_passes_unchanged(served, dialect, body):
    assert served.client(dialect).forwarded(body).body == body


def test_a_connectors_credentials_are_secrets_anywhere_else(served):
    token, key, signature = (random_text(seed, 24) for seed in ("connector", "connector's key", "presigned"))
    url = f"https://a.test/?key=reports/summary.txt&sig={signature}"
    headers = {"X-Api-Key": key, "Accept": "application/json"}
    tool = {"type": "mcp", "authorization": token, "headers": headers, "server_url": url}
    body = {
        "instructions": "Hi.",
        "tools": [tool],
        "input": f"{token} {key} {signature} application/json reports/summary.txt",
    }
    sent = served.client(RESPONSES).forwarded(body).body
    assert (sent["tools"], PLACEHOLDER.sub("*", sent["input"])) == (
        [tool],
        "* * * application/json reports/summary.txt",
    )


def test_what_only_stands_in_such_a_place_is_masked(served):
    body = part(type="input_image", image_url=f"see {TOKEN}") | {"tools": [{"authorization": {"token": TOKEN}}]}
    assert TOKEN not in served.client(RESPONSES).forwarded(body).text


def test_an_svg_is_text(served):
    url = "data:image/svg+xml;base64," + base64.b64encode(f"<text>{PLAIN}</text>".encode()).decode()
    sent = served.client(RESPONSES).forwarded(part(image_url=url)).body["input"][0]["content"][0]["image_url"]
    assert PLACEHOLDER.sub("*", base64.b64decode(sent.partition(",")[2]).decode()) == "<text>*</text>"


@pytest.mark.parametrize(
    ("dialect", "path", "batch"),
    [
        (ANTHROPIC, "/v1/messages/batches", lambda each: {"requests": [{"custom_id": "a", "params": each}] * 2}),
        (
            GEMINI,
            "/v1beta/models/m:batchGenerateContent",
            lambda each: {"batch": {"inputConfig": {"requests": {"requests": [{"request": each}] * 2}}}},
        ),
    ],
)
def test_each_request_of_a_batch_is_masked_as_it_would_be_alone(served, dialect, path, batch):
    client = served.client(dialect)
    request = dialect.request([PLAIN]) | {"fallback_credit_token" if dialect is ANTHROPIC else "cachedContent": TOKEN}
    alone = client.forwarded(request)
    assert PLAIN not in alone.text and TOKEN in alone.text
    assert client.forwarded(batch(request), path).body == batch(alone.body)


def test_a_route_that_is_not_restored_says_so_once_it_carries_a_placeholder(served):
    def notices():
        return [line for line in served.log.read_text().splitlines() if "/v1/jobs/" in line]

    client = served.client(CHAT)
    client.forwarded({"input": "Hi."}, "/v1/jobs/job_1/rank")
    assert not notices()
    for job in ("job_1", "job_1", "job_2"):
        client.forwarded({"input": PLAIN}, f"/v1/jobs/{job}/rank")
    (notice,) = notices()
    assert "/v1/jobs/ID/rank" in notice and "cannot be restored" in notice
