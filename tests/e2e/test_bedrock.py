"""Claude Code on Amazon Bedrock, against a provider that verifies the signature."""

import json
import shlex

import pytest

from tests.support.agents import ANSWER, Shell
from tests.support.bedrock import BEARER, KEY_ID, SECRET_KEY, SESSION_TOKEN, bedrock, signed_for
from tests.support.provider import Raw
from tests.support.secrets import AWKWARD, PLAIN

KEYS = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET_KEY, "AWS_SESSION_TOKEN": SESSION_TOKEN}
MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


@pytest.fixture
def desk(desk):
    desk.provider.script = bedrock(desk.model)
    desk.env |= {"AWS_EC2_METADATA_DISABLED": "true", "CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_MODEL": MODEL}
    desk.env["ANTHROPIC_BEDROCK_BASE_URL"] = f"{desk.provider.url}/corp"
    return desk


def ask(desk):
    return desk.ask("claude", f"The token is {PLAIN}.", key=False, upstreams=False)


def use_keys(desk):
    desk.env |= KEYS | {"AWS_REGION": "eu-west-1"}
    return "eu-west-1", "bedrock"


def use_bearer(desk):
    desk.env |= {"AWS_BEARER_TOKEN_BEDROCK": BEARER, "AWS_REGION": "eu-west-1"}


def use_profile_of_settings(desk):
    desk.write("~/.aws/config", "[profile work]\nregion = ap-south-1\n")
    desk.write("~/.aws/credentials", f"[work]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET_KEY}\n")
    desk.write("~/.claude/settings.json", {"env": {"AWS_PROFILE": "work"}})
    return "ap-south-1", "bedrock"


def use_mantle_and_export(desk):
    exported = desk.write(
        "~/keys.json",
        {"Credentials": {"AccessKeyId": KEY_ID, "SecretAccessKey": SECRET_KEY, "SessionToken": SESSION_TOKEN}},
    )
    desk.write("~/.claude/settings.json", {"awsCredentialExport": f"cat {shlex.quote(str(exported))}"})
    desk.env |= {
        "CLAUDE_CODE_USE_BEDROCK": "0",
        "CLAUDE_CODE_USE_MANTLE": "1",
        "ANTHROPIC_MODEL": "anthropic.claude-haiku-4-5",
    }
    desk.env["ANTHROPIC_BEDROCK_MANTLE_BASE_URL"] = f"{desk.provider.url}/corp"
    return "us-east-1", "bedrock-mantle"


@pytest.mark.parametrize("log_in", [use_keys, use_bearer, use_profile_of_settings, use_mantle_and_export])
def test_the_model_sees_placeholders_and_the_shell_gets_the_secret(desk, log_in):
    scope = log_in(desk)
    desk.model.will(
        Shell("cat .env; env"),
        lambda request: Shell(f"printf %s {request.placeholder('DB_PASSWORD')} > used"),
        Shell("echo MASKED_DB_PASSWORD_abcdefgh2345 > invented"),
    )
    result = ask(desk)

    assert ANSWER in result.stdout, result.stdout + result.stderr
    assert (desk.project / "used").read_text() == AWKWARD
    assert "coatcheck blocked this call:" in desk.model.turns[3].text
    assert all(turn.path.startswith("/corp/") and signed_for(turn) == scope for turn in desk.model.turns)
    assert not any(turn.path.endswith("/invoke") for turn in desk.model.turns), "it fell back from the stream"
    assert not any(map(desk.provider.saw, ("tr0ub", PLAIN, SECRET_KEY, SESSION_TOKEN, BEARER)))


def test_ask_drives_it_and_history_has_the_turn(desk):
    use_keys(desk)
    desk.prepare("claude", key=False)
    result = desk.run("coatcheck", "ask", "claude", f"The token is {PLAIN}.")

    assert result.stdout == f"{ANSWER}\n", result.stderr
    assert desk.model.turns[0].headers["x-amz-security-token"] == SESSION_TOKEN
    (session,) = json.loads(desk.run("coatcheck", "history", "list", "--json").stdout)
    assert session["counts"]["turns"] == 1 and session["usage"]["output_tokens"] == 5


def test_an_expired_login_is_refreshed_once_and_the_turn_goes_on(desk):
    def keys(token):
        return f"[default]\naws_access_key_id={KEY_ID}\naws_secret_access_key={SECRET_KEY}\naws_session_token={token}\n"

    def provider(request):
        if request.headers["x-amz-security-token"] == SESSION_TOKEN:
            return bedrock(desk.model)(request)
        return Raw.json({"message": "The token is expired"}, 403, **{"x-amzn-errortype": "ExpiredTokenException:x"})

    desk.provider.script = provider
    desk.write("~/.aws/credentials", keys("old"))
    desk.write("~/new", keys(SESSION_TOKEN))
    desk.write("~/.claude/settings.json", {"awsAuthRefresh": "echo ran | tee -a ~/runs; cp ~/new ~/.aws/credentials"})
    result = ask(desk)

    assert result.stdout == f"{ANSWER}\n", result.stderr
    assert (desk.home / "runs").read_text() == "ran\n"


def test_without_credentials_nothing_is_sent_and_the_user_is_told_why(desk):
    result = ask(desk)

    assert "cannot get AWS credentials" in result.stdout + result.stderr
    assert not desk.provider.received
