import json

import pytest

from coatcheck.detect.detector import Detector
from coatcheck.detect.variables import secrets_in_variable
from coatcheck.model.settings import Settings

TOKEN = "ghp_" + "Jd4Kq9Xw2Lm7Rb5Tz8Vn1Yc6Hf3Gs0Pe4Ua7"


def secrets(name, value, **options):
    settings = Settings(**options)
    return secrets_in_variable(name, value, "environment", Detector(settings), settings)


def values(name, value, **options):
    return [secret.value for secret in secrets(name, value, **options)]


@pytest.mark.parametrize(
    "value",
    [
        "plum-otter-4412",
        "p@ss\"w0rd\\ $HOME`id`&'x9",
        "Xk9${q}Lm2zP8",
        "Xk9${Lm2zP8",
        "Xk9***Lm2zP8",
        "Xk9{{Lm}}2zP8",
        "/Jd4Kq9Xw2Lm7Rb5/Tz8Vn1Yc6Hf3Gs0Pe4Ua7xQ",
        "/Zq81mVx7",
        "\\Zq81mVx7",
        "48213377",
    ],
)
def test_the_value_of_a_sensitive_name(value):
    (secret,) = secrets("DB_PASSWORD", value)
    assert (secret.value, secret.label, secret.rule, secret.weak) == (value, "DB_PASSWORD", "environment", False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "8443"),
        ("APP_NAME", "storefront"),
        ("PWD", "/home/ann/shop (2)"),
        ("DESKTOP_SESSION", "ubuntu-wayland2"),
        ("DBUS_SESSION_BUS_ADDRESS", "unix:path=/run/user/1000/bus,guid=4f9a81c2d7e34f9a81c2d7e3"),
        ("SSH_KEY", "$HOME/.ssh/id_ed25519"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Xk9Lm2zP8q/agent.4412"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/ann/keys/shop-4f9a81c2d7e3"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "keys/shop.json"),
        ("DB_PASSWORD", "/run/secrets/db"),
        ("SSH_KEY", "~/.ssh/id_ed25519"),
        ("SSH_KEY", "C:\\Users\\ann\\key"),
        ("AUTH", "true"),
        ("AUTH", "8443"),
        ("AUTH", "https://login.corp.test/oauth/token"),
        ("DATABASE_URL", "postgres://db.internal/shop"),
        ("API_KEY", "${OTHER_KEY}"),
        ("API_KEY", "${PREFIX}_suffix"),
        ("API_KEY", "{{ vault_api_key2 }}"),
        ("API_KEY", "$(cat /run/key2)"),
        ("API_KEY", "op://shop/stripe/key"),
        ("API_KEY", "<your-key>"),
        ("API_KEY", "your_api_key_here"),
        ("API_KEY", "sk-xxxxxxxxxxxxxxxx"),
        ("API_KEY", "Bearer ${TOKEN}"),
        ("API_KEY", ""),
    ],
)
def test_what_is_no_secret(name, value):
    assert values(name, value) == []


@pytest.mark.parametrize("value", ["postgres", "dev_secret", "4412"])
def test_an_ordinary_value_is_weak(value):
    assert [secret.weak for secret in secrets("DB_PASSWORD", value)] == [True]


@pytest.mark.parametrize(
    ("name", "value"),
    [("API_KEYS", "Zt5Nw8Bq1Xc4,@,Hq3Ym6Tb9Kd2"), ("API_TOKEN", "Bearer @"), ("BASIC_AUTH", "ann:@"), ("TOKEN", "@\n")],
)
def test_a_secret_that_is_part_of_the_value(name, value):
    assert "Vx81mQzr55kTn" in values(name, value.replace("@", "Vx81mQzr55kTn"))


@pytest.mark.parametrize("name", ["PWD", "BW_SESSION"])
def test_an_unclear_name_with_a_random_value(name):
    assert values(name, "Zt5Nw8Bq1Xc4Hq3Ym6Tb9Kd2") == ["Zt5Nw8Bq1Xc4Hq3Ym6Tb9Kd2"]


def test_a_password_in_a_url_decoded_and_as_written():
    assert values("DATABASE_URL", "postgres://app:Vx81%40mQzr55@db/shop") == ["Vx81@mQzr55", "Vx81%40mQzr55"]


def test_a_token_under_an_innocent_name():
    assert [(secret.value, secret.label) for secret in secrets("EXTRA", f"--x {TOKEN}")] == [(TOKEN, "EXTRA")]


def test_secrets_inside_json():
    value = json.dumps({"db": {"user": "shop", "password": 'Vx81"mQzr55'}, "notes": [TOKEN]})
    assert values("SERVICES", value) == ['Vx81"mQzr55', TOKEN]


def test_settings():
    assert values("DB_PASSWORD", "k9Zq2", min_value_length=6) == []
    assert values("DB_PASSWORD", "plum-otter-4412", disable_types=("ENV_VAR_SECRET",)) == []
    assert values("DB_PASSWORD", TOKEN, disable_types=("ENV_VAR_SECRET",)) == [TOKEN]
    assert values("ACME_THING", "plum-otter-4412", secret_names=("acme_*",)) == ["plum-otter-4412"]
