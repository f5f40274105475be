import pytest

from coatcheck.detect.names import is_sensitive_name

SENSITIVE = """
DB_PASSWORD ACME_CRED STRIPE_KEY pwd PSWD apiKey APIKey SECRET_KEY_BASE SALT PGPASSWORD MYSQL_PWD SMTP_PASS dbpass KEY
GH_PAT _authToken AWS_SECRET_ACCESS_KEY API_KEY_OPENAI GITHUB_TOKEN TOKEN_GITHUB PASSWORD_2 spring.datasource.password
x-api-key Passwort CONTRASEÑA VAULT_SECRET_ID WALLET_MNEMONIC BASIC_AUTH PIN_CODE ADMIN_PASSWORD_HASH JWT_SECRET
"""
ORDINARY = """
TOKEN_URL PASSWORD_MIN_LENGTH SSH_AUTH_SOCK PUBLIC_KEY SSH_PUBLIC_KEY max_tokens sort_key KEYBOARD PWD OLDPWD AUTHOR
bypass monkey PATH DB_PASSWORD_FILE SECRET_NAME KEY_ID TOKENIZERS_PARALLELISM USE_AUTH hasPassword first_pass
STRIPE_PUBLISHABLE_KEY JWT_EXPIRES_IN AUTH_PROVIDER XDG_SESSION_TYPE next_page_token AUTH0_DOMAIN
"""


@pytest.mark.parametrize("name", SENSITIVE.split())
def test_sensitive_names(name):
    assert is_sensitive_name(name)


@pytest.mark.parametrize("name", [*ORDINARY.split(), ""])
def test_ordinary_names(name):
    assert not is_sensitive_name(name)


def test_the_users_globs_match_in_any_case():
    assert is_sensitive_name("Acme_Handle", ("ACME_*",))
    assert not is_sensitive_name("Other_Handle", ("ACME_*",))
