import pytest

from coatcheck.detect.detector import Detector
from coatcheck.detect.labels import holds_secret, is_name
from coatcheck.model.settings import Settings
from tests.support.templates import fill

NAMES = """
DB_PASSWORD PGPASSWORD apiKey APIKey x-api-key spring.datasource.password S3_SECRET_KEY ADMIN_PASSWORD_1 dbPass2 пароль
NEO4J_PASSWORD AUTH0_CLIENT_SECRET oauth2Token _authToken K8S_TOKEN MYSQL_PWD JWT_SECRET RABBITMQ_DEFAULT_PASS
"""
PASSWORDS = [
    "Winter2026" + "Secret",
    "my" + "pass123",
    "s3cr3t" + "_pw",
    "Xk9m" + "Q2vPw",
    "pass" + "word99",
    "qZxKvJwT" + "Pass",
]


@pytest.mark.parametrize("name", NAMES.split())
def test_a_name_is_a_name(name):
    assert is_name(name)


@pytest.mark.parametrize("password", PASSWORDS)
@pytest.mark.parametrize("line", ["./rotate.sh {} {}", "{}={}", "{}: {}", '{{"{}": "{}"}}', "tokens:\n  {}: {}\n"])
def test_a_password_with_a_keyword_in_it_is_no_label(password, line):
    found = Detector(Settings()).scan(line.format(password, fill("{alnum:24}")).encode())
    assert not is_name(password)
    assert {each.label.lower() for each in found} <= {"secret", "pass", "pw", "password", "tokens"}


def test_the_word_after_a_password_is_not_its_value():
    assert Detector(Settings()).scan(f"./rotate.sh {PASSWORDS[0]} a81f3c09d7e24b56".encode()) == []


@pytest.mark.parametrize(
    ("label", "value", "weak", "holds"),
    [
        ("MySuperSecret", "MySuperSecret", True, True),
        ("MY_SUPER_SECRET", "my-super-secret", False, True),
        ("pMySuperSecret", "MySuperSecret", True, True),
        ("ssHorseSecret", "p@ssHorseSecret", False, True),
        ("POSTGRES_PASSWORD", "postgres", True, False),
        ("password", "password123", False, False),
        ("DB_PASSWORD", "hunter22", False, False),
    ],
)
def test_a_label_that_is_spelled_like_a_name_is_told_by_the_value(label, value, weak, holds):
    assert holds_secret(label, value, weak) is holds
