"""Restored calls in a session: what they teach it, and what is no placeholder."""

import pytest

from coatcheck.masking.replay import BLOCKED_TOOL
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Encoding, Secret, Spelling
from tests.support.masking import Session

PASSWORD = "Summer#" + "2024!"
SECRET = Secret(PASSWORD, "PASSWORD", "SECRET", "listed")
DOTENV = f"DB_PASSWORD='{PASSWORD}'\n"


def restored(session, tool, **arguments):
    calls = session.restorer().calls
    call = calls.restore(ToolCall("call_1", tool, arguments))
    calls.commit()
    return call


@pytest.mark.parametrize(
    "command",
    [
        "PGPASSWORD=PH psql",
        'ssh db "PGPASSWORD=PH psql"',
        "sh -c 'PGPASSWORD=PH psql'",
        'echo "K=PH" > .env.local',
        "psql postgres://app:PH@db",
        "cat > /tmp/a.yml <<EOF\nk: [PH]\nEOF",
    ],
)
def test_restoring_changes_no_earlier_turn(command):
    session = Session([PASSWORD])
    texts = [DOTENV, f'k = "{PASSWORD}"', f"'\\''{PASSWORD}'\\''"]
    before = list(map(session.mask, texts))
    call = restored(session, "bash", command=command.replace("PH", session.mask(PASSWORD)))
    assert "Summer" in call.arguments["command"]
    assert list(map(session.mask, texts)) == before
    assert "Summer" not in session.mask(call.arguments["command"])


@pytest.mark.parametrize("text", [f"'{PASSWORD}'", f'"{PASSWORD}"', f"'\\''{PASSWORD}'\\''"])
def test_a_vault_that_holds_a_spelling_with_its_quotes_delivers_the_value(text):
    session = Session([PASSWORD])
    knowledge, scope, spelling = session.knowledge, session.masker.session, Spelling(text, SECRET, Encoding.ESCAPED)
    knowledge.learn(scope, [spelling])
    old = knowledge.write(knowledge.placeholders([spelling], scope)[text])

    assert session.mask(f"K={text}") == "K=" + text.replace(PASSWORD, session.mask(PASSWORD))
    assert restored(session, "bash", command=f'login "{old}"').arguments == {"command": f'login "{PASSWORD}"'}
    assert restored(session, "write", path="/tmp/password", content=old).arguments["content"] == PASSWORD
    assert restored(session, "write", path="/tmp/a.json", content=f'"{old}"').arguments["content"] == f'"{PASSWORD}"'
    # Where it was read, it stood for the quotes too.
    edit = restored(session, "edit", path="/tmp/a.env", old_string=f"K={old}", new_string="")
    assert edit.arguments["old_string"] == f"K={text}"


@pytest.mark.parametrize(
    "code",
    [
        'MASKED_PASSWORD = "****"\nprint(MASKED_PASSWORD)',
        'print(MASKED_PASSWORD)\nMASKED_PASSWORD: str = "****"',
        "export const MASKED_PASSWORD='****';",
        'const MASKED_PASSWORD: &str = "****";',
        'MASKED_PASSWORD := "****"',
        '#define MASKED_PASSWORD "****"',
        '{ MASKED_PASSWORD: "****" }',
    ],
)
def test_a_name_that_is_being_defined_is_ordinary_code(code):
    session = Session([PASSWORD])
    session.mask(PASSWORD)
    for content in (code, "assert shown == MASKED_PASSWORD"):
        assert restored(session, "write", path="a.py", content=content).arguments["content"] == content
    assert session.mask(code) == code


@pytest.mark.parametrize(
    "command",
    [
        "PGPASSWORD=MASKED_PASSWORD psql",
        "curl -u MASKED_PASSWORD: localhost",
        "curl -u MASKED_PASSWORD: 'http://localhost'",
        "test MASKED_PASSWORD == x",
        "K=MASKED_PASSWORD= login",
    ],
)
def test_a_name_that_is_used_as_a_value_is_blocked_by_name(command):
    session = Session([PASSWORD])
    session.mask(PASSWORD)
    call = restored(session, "bash", command=command)
    assert call.name.startswith(BLOCKED_TOOL)
    assert "MASKED_PASSWORD" in call.arguments["reason"]


def test_a_refusal_names_the_placeholder_and_the_context_and_gives_advice():
    session = Session(["it's $" + PASSWORD])
    placeholder = session.mask("it's $" + PASSWORD)
    reason = restored(session, "bash", command=f"echo {placeholder} | xargs login").arguments["reason"]
    assert reason == (
        f"coatcheck blocked this call: the value of {placeholder} in `command` cannot be written in "
        "the input of xargs: use printf '%s\\0' and xargs -0."
    )


@pytest.mark.parametrize(
    "url",
    [
        "https://hooks.slack.com/serv" + "ices/T01234567/B01234567/abcdEFGH1234abcdEFGH1234",
        "http://localhost/a?token=" + "Zq9%2FLm3pW7xTq81%3D",
        "postgres://app:" + "p%40ss9Zq%23Lm3@db/app",
    ],
)
def test_a_url_that_the_user_typed_is_not_encoded_again(url):
    session = Session()
    masked = session.mask(url)
    assert masked != url
    assert restored(session, "bash", command=f"curl '{masked}'").arguments == {"command": f"curl '{url}'"}
