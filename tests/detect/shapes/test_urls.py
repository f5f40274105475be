import pytest

from coatcheck.model.findings import Encoding, Kind
from tests.detect.shapes.marked import assert_finds_what_is_marked, find_shapes


@pytest.mark.parametrize(
    "template",
    [
        "postgres://app:«{alnum:12}»@db:5432/app?sslmode=require",
        "postgres://postgres:«postgres»@localhost/app",
        "redis://:«{alnum:12}»@cache",
        "mongodb+srv://ann:«p@{alnum:6}»@cluster0.acme.test/app?retryWrites=true",
        "mongodb://ann:«{alnum:8}»@a.acme.test:27017,b.acme.test:27017/app",
        "mysql://root:«p@ss/w#r?d:{alnum:4}»@db.acme.test/app",
        "mysql://root:«a@b.c@{alnum:4}»@db/app",
        "mysql://root:«#{alnum:8}»@db/app",
        "mysql://root:«/{alnum:8}»@db/app",
        "mysql://root:«2024#{alnum:8}»@db/app",
        "cloudinary://{digits:15}:«{url:27}»@acme",
        "mysql://root:«{digits:8}»@db/app",
        "amqp://ann:«tr0ub'4$x&{alnum:2}»@[::1]:5672",
        "amqp://ann:«größe{alnum:4}»@queue",
        "smtp://ann@acme.test:«{alnum:12}»@smtp.acme.test:587",
        "postgres://${DB_USER:-app}:«{alnum:12}»@${DB_HOST}/app",
        "postgres://app:«{alnum:12}»@/app?host=/run/postgresql",
        "https://ann:«{alnum:12}»@registry.acme.test/@scope/name",
        "https://ann:«{alnum:12}»@git.acme.test/app.git@main#egg=app",
        "https://ann:«{alnum:12}»@api/users?mail=bob@acme.test",
        "redis://:«{alnum:8}»@one,redis://:«{alnum:9}»@two",
        """['amqp://ann:«{alnum:8}»@queue','bob@acme.test']""",
        '{"url":"ftp://ann:«{alnum:8}»@files","mail":"bob@acme.test"}',
        r"ftp://ann:«{alnum:8}»@files\nbob@acme.test",
        "git clone https://«{hex:40}»@git.acme.test/app.git",
        "https://«{hex:40}»:x-oauth-basic@git.acme.test/app.git",
        "https://ann:«{alnum:900}»@git.acme.test/app.git",
    ],
)
def test_only_the_credential_is_found(template):
    assert_finds_what_is_marked(template)


@pytest.mark.parametrize(
    "text",
    [
        "ssh://git@git.acme.test:2222/app.git",
        "git+ssh://git@git.acme.test:acme/app.git@main",
        "http://localhost:5173/@vite/client",
        "http://localhost:${PORT}/users/ann@acme.test",
        "https://acme.test:8443?mail=ann@acme.test",
        "https://acme.test/a:b@c",
        "https://acme.test:8443#ann@acme.test",
        "file://C:/app/node_modules/@types/node",
        "docker://alpine:3.19@sha256:{hex:64}",
        "postgres://user:password@localhost/app",
        "postgres://app:${DB_PASSWORD}@db/app",
        "postgres://app:$DB_PASSWORD@db/app",
        "postgres://{user}:{password}@{host}/app",
        "postgres://%s:%s@%s/app",
        "postgres://app:<password>@db/app",
        "postgres://app:***@db/app",
        "postgres://app:@db/app",
        "postgresql://scott:tiger@localhost/test",
        "'postgres://app:'+password+'@db/app'",
        "https://continuous-integration-user@git.acme.test/app.git",
    ],
)
def test_a_url_without_a_secret_is_left_alone(text):
    assert_finds_what_is_marked(text)


@pytest.mark.parametrize("around", ["postgres://app:{}@db/app", "https://db.test/?password={}&ssl=1"])
def test_a_percent_encoded_password_carries_its_value(around):
    [finding] = find_shapes(around.format("p%40ss%2Fw%C3%B6rd7").encode())
    assert (finding.kind, finding.value, finding.encoding) == (Kind.CONNECTION_STRING, "p@ss/wörd7", Encoding.URL)


@pytest.mark.parametrize("password", ["100%sure7", "zq%ff%fe81"])
def test_a_percent_sign_that_encodes_no_text_is_itself(password):
    [finding] = find_shapes(f"postgres://app:{password}@db/app".encode())
    assert (finding.value, finding.encoding) == (None, Encoding.RAW)
