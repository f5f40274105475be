import pytest

from tests.detect.shapes.marked import assert_finds_what_is_marked


@pytest.mark.parametrize(
    "template",
    [
        "Cookie: theme=dark; sid=«{alnum:12}»; lang=en; x=«{url:32}»",
        "< set-cookie: id=«{hex:32}»; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/; HttpOnly\r\n< vary: accept",
        'Set-Cookie: auth="«{alnum:16}»"; Secure',
        "curl -b 'a=1; remember_token=«{alnum:20}»' https://acme.test",
        'curl --cookie "session=«{alnum:20}»" https://acme.test',
        '{"Cookie": "csrftoken=«{alnum:32}»; _ga=GA1.2.{digits:10}.{digits:10}"}',
        'headers["cookie"] = "connect.sid=«s%3A{alnum:32}.{alnum:43}»"',
        "Cookie: theme=dark; lang=en-US",
        "Cookie: session=${SESSION}; token=<token>",
        "cookie = session_cookie_name=default",
        'document.cookie = "session=" + id',
    ],
)
def test_logins_are_found_and_preferences_are_not(template):
    assert_finds_what_is_marked(template)
