"""What the provider receives."""

import base64
import gzip
import json
from urllib.parse import quote

import pytest
import zstandard

from tests.support.dialects import ANTHROPIC, CHAT, GEMINI, RESPONSES, Call, Reply, Result
from tests.support.media import pdf, png_spelling
from tests.support.provider import PLACEHOLDER
from tests.support.secrets import AWKWARD, PLAIN, github_token, random_text

TOKEN = github_token("requests")


def test_every_role_is_masked(any_client):
    call = Call("bash", {"command": f"gh auth {TOKEN}"})
    request = any_client.dialect.request([TOKEN, Reply(TOKEN, [call]), Result(call, TOKEN)], system=TOKEN)
    seen = any_client.forwarded(request)
    assert TOKEN not in seen.text
    assert seen.raw.count(seen.placeholder().encode()) == 5


def test_a_request_without_secrets_gains_only_the_note(any_client):
    call = Call("bash", {"command": "ls", "timeout": 120000})
    request = any_client.dialect.request(["Hi.", Reply("Looking.", [call]), Result(call, "storefront 8443")])
    request["next_years_field"] = {"big": 10**30, "list": [None, True, "\ud83d"]}
    seen = any_client.forwarded(request)
    note = next(line for line in seen.text.splitlines() if "placeholders of the form" in line)
    without_note = json.dumps(seen.body).replace(f"\\n\\n{note}", "").replace(f', {{"text": "{note}"}}', "")
    assert json.loads(without_note) == request


def test_decimals_keep_their_digits(client):
    raw = b'{"messages": [{"role": "user", "content": "\\ud83d"}], "temperature": 0.10000000000000000001}'
    assert b"0.10000000000000000001" in client.forwarded(raw).raw


def test_unknown_fields_blocks_and_keys_are_masked(any_client):
    request = any_client.dialect.request(["Hi."]) | {"new": {"data": [PLAIN], TOKEN: 1}, PLAIN: 2}
    seen = any_client.forwarded(request)
    assert TOKEN not in seen.text
    assert PLAIN not in seen.text


def test_an_opaque_position_that_holds_something_else_is_masked(client):
    block = {"type": "invented", "id": {"inner": PLAIN}, "content": [{"type": "text", "text": TOKEN}]}
    seen = client.forwarded({"model": [{"name": PLAIN}], "messages": [{"role": "user", "content": [block]}]})
    assert PLAIN not in seen.text
    assert TOKEN not in seen.text


def test_keys_numbers_and_named_values_in_tool_arguments_are_masked(any_client):
    guess = random_text("argument", 14)
    call = Call("login", {PLAIN: 1, "pin": 90817263, "password": guess, "retries": 3})
    seen = any_client.forwarded(any_client.dialect.request(["Hi.", Reply("", [call]), Result(call, f"got {guess}")]))
    assert not [secret for secret in (PLAIN, "90817263", guess) if secret in seen.text]
    assert "retries" in seen.text


def test_a_repeated_key_in_arguments_hides_nothing(served):
    request = CHAT.request(["Hi.", Reply("", [Call("bash", {})])])
    request["messages"][-1]["tool_calls"][0]["function"]["arguments"] = f'{{"a": "{PLAIN}", "a": "x"}}'
    assert PLAIN not in served.client(CHAT).forwarded(request).text


def test_a_value_found_late_in_a_request_is_masked_earlier_in_it(client):
    guess = random_text("late", 14)
    assert guess not in client.forwarded(ANTHROPIC.request([f"it said {guess}", f'password = "{guess}"'])).text


def test_a_cached_text_is_masked_once_its_value_is_learned(client):
    guess = random_text("cached", 14)
    earlier = f"{'ordinary words ' * 50} it said {guess}"
    assert guess in client.forwarded(ANTHROPIC.request([earlier])).text
    assert guess not in client.forwarded(ANTHROPIC.request([earlier, f'password = "{guess}"'])).text
    assert guess not in client.forwarded(ANTHROPIC.request([earlier])).text


def test_a_guess_stays_in_its_session_and_a_shape_reaches_the_project(served):
    guess, password = "Maple" + "2031!", random_text("url", 14)
    served.client().forwarded(ANTHROPIC.request([f'password = "{guess}" and postgres://app:{password}@db/app']))
    seen = served.client().forwarded(ANTHROPIC.request([f"{guess} {password}"]))
    assert guess in seen.text
    assert password not in seen.text


@pytest.mark.parametrize(
    "path",
    ["/v1/messages/count_tokens?beta=true", "/v1/responses/compact", "/v1beta/models/m:countTokens", "/v9/new"],
)
def test_every_route_is_masked(client, path):
    assert TOKEN not in client.forwarded({"input": TOKEN, "contents": [TOKEN], "messages": [TOKEN]}, path).text


def test_path_query_and_headers_are_masked(client):
    client.send(f"/v9/{TOKEN}/x?q={quote(AWKWARD)}&keep=a%20b&{PLAIN}", None, {"x-note": TOKEN}, "GET").read()
    seen = client.provider.last
    assert not [secret for secret in (TOKEN, PLAIN, "4dor") if secret in seen.text + repr(seen.headers)]
    assert "&keep=a%20b&" in seen.path


def test_the_agents_credential_reaches_its_provider_but_not_the_model(served):
    key = "AIza" + random_text("google", 35)
    client = served.client(GEMINI)
    seen = client.forwarded(GEMINI.request([key]), f"{GEMINI.path(False)}?key={key}", {"x-goog-api-key": key})
    assert (seen.path.partition("?")[2], seen.headers["x-goog-api-key"]) == (f"key={key}", key)
    assert key.encode() not in seen.raw
    assert "x-coatcheck-session" not in seen.headers

    shapeless = random_text("bearer", 20)
    seen = served.client(CHAT).forwarded(CHAT.request([shapeless]), headers={"authorization": f"Bearer {shapeless}"})
    assert seen.headers["authorization"] == f"Bearer {shapeless}"
    assert shapeless not in seen.text


def test_cookies_and_a_company_gateways_credentials_are_secrets_anywhere_else(client):
    cookie, quoted, key, token = (random_text(seed, 24) for seed in ("cookie", "quoted", "company", "bearer token"))
    headers = {
        "cookie": f'theme=midnight; sid={cookie}; other="{quoted}"',
        "x-portkey-api-key": key,
        "cf-aig-authorization": f"Bearer {token}",
    }
    seen = client.forwarded(ANTHROPIC.request([f"midnight {cookie} {quoted} {key} {token}"]), headers=headers)
    assert seen.headers.items() >= headers.items()
    assert PLACEHOLDER.sub("*", seen.body["messages"][0]["content"]) == "midnight * * * *"


def test_metadata_is_masked_but_for_the_users_id(client):
    user_id = '{"device_id":"' + "5f0c9a7e" * 8 + '"}'
    metadata = {"user_id": user_id, "api_key": random_text("metadata", 28)}
    seen = client.forwarded(ANTHROPIC.request(["Hi."]) | {"metadata": metadata})
    assert seen.body["metadata"] == {"user_id": user_id, "api_key": seen.placeholder()}


def test_the_gateways_own_token_is_masked(client, served):
    token = served.bases["anthropic"].split("/")[-2]
    assert token not in client.forwarded(ANTHROPIC.request([f"BASE={served.bases['anthropic']}"])).text


def test_images_without_a_secret_and_signed_reasoning_pass_unchanged(served):
    chance = png_spelling("AAA/AIza" + random_text("image", 35) + "/AAAA")
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": chance}}
    thinking = {"type": "thinking", "thinking": f"ann@corp.test {PLAIN}", "signature": chance}
    messages = [{"role": "user", "content": [image]}, {"role": "assistant", "content": [thinking]}]
    assert served.client().forwarded({"messages": messages}).body["messages"] == messages

    picture = {"role": "user", "content": [{"type": "input_image", "image_url": f"data:image/png;base64,{chance}"}]}
    items = [picture, {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": chance}]
    assert served.client(RESPONSES).forwarded({"input": items}).body["input"] == items

    document = base64.b64encode(pdf("Hello.")).decode()
    parts = [{"image_url": f"data:image/png;base64,{chance}"}, {"file": {"file_data": document}}]
    assert served.client(CHAT).forwarded({"messages": [{"content": parts}]}).body["messages"][0]["content"] == parts

    parts = [{"inline_data": {"mime_type": "image/png", "data": chance}}, {"text": "", "thoughtSignature": chance}]
    assert served.client(GEMINI).forwarded({"contents": [{"parts": parts}]}).body["contents"][0]["parts"] == parts


def test_unsigned_reasoning_is_masked_but_keeps_its_placeholders(served):
    client = served.client(CHAT)
    issued = client.forwarded(CHAT.request([PLAIN])).placeholder()
    request = CHAT.request([PLAIN, Reply("Hm.")])
    request["messages"][-1]["reasoning_content"] = f"password = '{issued}', and {TOKEN}"
    reasoning = client.forwarded(request).body["messages"][-1]["reasoning_content"]
    assert reasoning.startswith(f"password = '{issued}', and MASKED_")


@pytest.mark.parametrize("charset", ["utf-8", "latin-1"])
@pytest.mark.parametrize(
    "encode",
    [base64.b64encode, base64.encodebytes, lambda raw: base64.urlsafe_b64encode(raw).rstrip(b"=")],
    ids=["plain", "wrapped", "url-safe"],
)
def test_an_attached_text_file_is_read(served, encode, charset):
    data = encode(f"???>>> café {TOKEN} {PLAIN}\n".encode(charset)).decode()
    parts = [{"inlineData": {"mimeType": "text/plain", "data": data}}]
    blob, _note = served.client(GEMINI).forwarded({"contents": [{"parts": parts}]}).body["contents"][0]["parts"]
    files = [{"type": "input_file", "file_data": head + data} for head in ("", "data:text/plain;base64,")]
    files = (
        served.client(RESPONSES)
        .forwarded({"instructions": "Hi.", "input": [{"content": files}]})
        .body["input"][0]["content"]
    )

    for sent in (blob["inlineData"]["data"], *(file["file_data"].rpartition(",")[2] for file in files)):
        assert PLACEHOLDER.sub("X", base64.b64decode(sent).decode(charset)) == "???>>> café X X\n"


def test_a_file_that_is_not_base64_is_masked_as_text(served):
    parts = [{"inlineData": {"mimeType": "text/plain", "data": data}} for data in (PLAIN, TOKEN, AWKWARD)]
    assert len(set(PLACEHOLDER.findall(served.client(GEMINI).forwarded({"contents": [{"parts": parts}]}).text))) == 3


def test_tool_declarations_get_no_guesses(client):
    schema = {"type": "object", "properties": {"password": {"type": "string", "default": "Zq81mmK4x"}}}
    tool = {"name": "login", "description": f"Mail ann@corp.test. {TOKEN} {PLAIN}", "input_schema": schema}
    (sent,) = client.forwarded(ANTHROPIC.request(["Hi."]) | {"tools": [tool]}).body["tools"]
    assert sent["input_schema"] == schema
    assert PLACEHOLDER.sub("X", sent["description"]) == "Mail ann@corp.test. X X"


def test_the_note_follows_the_agents_system_text(served):
    blocks = [{"type": "text", "text": "Mine.", "cache_control": {"type": "ephemeral"}}]
    first, note = served.client().forwarded({"system": blocks, "messages": []}).body["system"]
    assert (first, "placeholder" in note["text"]) == (blocks[0], True)

    items = [
        {"type": "additional_tools", "tools": []},
        {"role": "developer", "content": "Mine."},
        *RESPONSES.user("Hi"),
    ]
    sent = served.client(RESPONSES).forwarded({"input": items}).body
    assert sent.keys() == {"input"}
    assert sent["input"].pop(2)["content"][0]["text"] == note["text"]
    assert sent["input"] == items


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("zstd", zstandard.compress)])
def test_compressed_requests_are_masked(client, encoding, compress):
    body = compress(json.dumps(ANTHROPIC.request([TOKEN])).encode())
    seen = client.forwarded(body, headers={"content-encoding": encoding})
    assert PLACEHOLDER.fullmatch(seen.body["messages"][0]["content"])
    assert "content-encoding" not in seen.headers
