"""A password that the model saw only in the escapes of its source is still the password in any other place."""

import json
import re
from urllib.parse import quote

import pytest

from tests.masking.syntax.calls import run
from tests.support.shop import Shop

PASSWORD = "".join(["Vq7$", "nT@4", "x/Lm2"])
ENCODED, DOUBLED = quote(PASSWORD, safe=""), PASSWORD.replace("$", "$$")
URL = f"postgres://app:{ENCODED}@db/app"
SERVICE = "services:\n  db:\n    environment:\n"
SOURCES = {
    "env file": ("cat .env.local", f"DATABASE_URL={URL}\n"),
    "output": ("./show", f"Connecting to {URL}\n"),
    "query": ("./show", f"jdbc:postgresql://db/app?user=app&password={ENCODED}\n"),
    "compose": ("cat compose.yaml", f"{SERVICE}      POSTGRES_PASSWORD: {DOUBLED}\n"),
    "compose list": ("cat stack.yml", f'{SERVICE}      - "POSTGRES_PASSWORD={DOUBLED}"\n'),
    "compose url": ("cat compose.yaml", f"{SERVICE}      DB: {URL.replace('%24', '$$')}\n"),
    "grep": ("grep -rn PASS .", f"./compose.yaml:4:      - POSTGRES_PASSWORD={DOUBLED}\n"),
    "makefile": ("cat Makefile", f"DB_PASSWORD = {DOUBLED}\n"),
    "alembic": ("cat alembic.ini", f"[alembic]\nsqlalchemy.url = {URL.replace('%', '%%')}\n"),
    "container": ("docker compose -f compose.yaml exec db env", f"POSTGRES_PASSWORD={PASSWORD}\n"),
}


@pytest.fixture
def shop(tmp_path):
    with Shop(tmp_path) as shop:
        shop.write(".gitignore", "*\n")
        yield shop


def having_read(shop, command, text):
    """A function that restores a call in which `PH` is the placeholder, and the text as the model saw it."""
    if command.startswith("cat "):
        shop.write(command[4:], text)
        shop.restart()
    session = shop.session(reads=())
    session.ran(command, text)
    session.request()
    shown = json.loads(session.sent)["messages"][-1]["content"][0]["content"]
    (placeholder,) = re.findall(r"MASKED_\w+_[a-z2-7]{12}", shown)

    def restored(call):
        assert session.cause(call.replace("PH", placeholder)) is None
        return session.delivered.arguments

    return restored, shown


def write(path, content):
    return "write: " + json.dumps({"path": path, "content": content})


@pytest.mark.parametrize("source", SOURCES)
def test_it_reaches_a_variable_a_field_and_a_url_as_the_password(shop, tmp_path, source):
    restored, _ = having_read(shop, *SOURCES[source])

    assert run(["sh", "-c", restored("PGPASSWORD=PH printenv PGPASSWORD")["command"]], tmp_path) == PASSWORD + "\n"
    assert json.loads(restored(write("db.json", '{"password": "PH"}'))["content"]) == {"password": PASSWORD}
    assert restored("psql 'postgres://app:PH@db/app'")["command"] == f"psql '{URL}'"
    other = restored(write("compose.test.yaml", f"{SERVICE}      PW: PH\n"))["content"]
    assert other == f"{SERVICE}      PW: {DOUBLED}\n"


@pytest.mark.parametrize("source", [name for name, (command, _) in SOURCES.items() if command.startswith("cat ")])
def test_its_own_file_is_written_again_unchanged(shop, source):
    command, text = SOURCES[source]
    restored, shown = having_read(shop, command, text)

    assert restored(write(command[4:], shown + "# End\n"))["content"] == text + "# End\n"


def test_the_label_says_that_it_is_percent_encoded(shop):
    assert "MASKED_DATABASE_URL_URL_" in having_read(shop, *SOURCES["env file"])[1]


def test_a_percent_sign_that_a_variable_holds_as_it_stands_is_not_decoded(shop):
    text = f"MAIL_PASSWORD={ENCODED}\n"
    shop.write(".env.test", f"DATABASE_URL={URL}\n{text}")
    restored, _ = having_read(shop, "cat .env.local", text)

    assert restored("login 'PH'")["command"] == f"login '{ENCODED}'"


@pytest.mark.parametrize(
    "command",
    [
        "grep -rnF 'PH' .",
        "env | grep 'PH'",
        "git log -S 'PH'",
        "sed -i 's/PH/new/' .env.local",
        "echo 'postgres://app:PH@db/app' > url.txt",
        "export PASSWORD_ENCODED='PH'",
        "curl -H 'Cookie: a=1; sid=PH' localhost",
        "node -e 'console.log(decodeURIComponent(\"PH\"))'",
    ],
)
def test_it_stays_percent_encoded_where_the_text_of_the_url_is_meant(shop, command):
    restored, _ = having_read(shop, *SOURCES["env file"])

    assert restored(command)["command"] == command.replace("PH", ENCODED)
