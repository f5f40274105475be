"""What counts as a secret in a secret file, in each format."""

import base64
import json
from pathlib import Path

import pytest

from coatcheck.project.secret_files.kinds import is_secret_file
from tests.support.secret_files import read_secret_file
from tests.support.secrets import PLAIN, github_token, random_text

RANDOM = random_text("file", 40)
HEX = RANDOM.encode().hex()[:40].replace("3", "c").replace("5", "e")
UUID = "-".join([HEX[:8], HEX[8:12], HEX[12:16], HEX[16:20], HEX[20:32]])


def b64(text):
    return base64.b64encode(text.encode()).decode()


def secrets(path, text, project_path=None):
    """For each value, whether it is weak."""
    held = read_secret_file(path, text, project_path).held
    return {each.spelling.secret.value: each.spelling.secret.weak for each in held}


@pytest.mark.parametrize(
    "name",
    [
        "S3_KEY",
        "API_KEY_SERVER",
        "JWT_SECRET_RESET",
        "INNGEST_EVENT_KEY",
        "GITHUB_TOKEN_ACTION",
        "NEXT_TOKEN",
        "STRIPE",
    ],
)
@pytest.mark.parametrize("value", [RANDOM, RANDOM[:16], HEX, UUID, b64(RANDOM[:32]), "k#9$Lq@2!xZ&7^mW*4vB"])
def test_no_name_vetoes_a_random_value(name, value):
    assert secrets(".env", f"{name}='{value}'\n")[value] is False


@pytest.mark.parametrize(
    "line",
    [
        "SA_PASSWORD=YourStrong!Passw0rd",
        "SA_PASSWORD=yourStrong(!)Password",
        "PG_PASSWORD=change-is-coming-soon",
        "PG_PASSWORD=here.comes.the.sun",
        "PG_PASSWORD=fake_plastic_trees",
        "PG_PASSWORD=Example2026!",
        "PG_PASSWORD=sunshine",
        "PG_PASSWORD=blue-river",
        "PG_PASSWORD=482133",
        "DB_PASSWORD_SERVER=Summer2026!",
    ],
)
def test_what_a_person_chose_is_masked_everywhere(line):
    assert secrets(".env", line)[line.partition("=")[2]] is False


@pytest.mark.parametrize("name", ["API_KEY_HOST", "TOKEN_USER", "SECRET_DB", "BILLING_ACCOUNT"])
def test_a_long_random_value_is_more_than_an_id(name):
    assert secrets(".env", f"{name}={RANDOM}") == {RANDOM: False}


def test_only_the_random_part_of_a_url_is_a_secret():
    assert secrets(".env", f"RPC_URL=https://eth.node.example/v2/{RANDOM}?fast=1") == {RANDOM: False}


@pytest.mark.parametrize(
    "line",
    [
        "COMPOSE_PROJECT_NAME=storefront",
        "TOKEN_PORT=8443",
        "PASSWORD_MIN_LENGTH=12",
        "JWT_ALGORITHM=HS256",
        "TOKEN_TTL=3600s",
        "JWT_KEY_ALGORITHM=AES-256-GCM",
        "PASSWORD_REGEX=^(?=.*[A-Z])(?=.*\\d)[A-Za-z0-9]{8,}$",
        "SECRET_NAME=shop-pg-v3",
        "S3_KEY=uploads/2026/report.csv",
        "CACHE_KEY_PREFIX=shop_v2",
        "ASSETS=shop-assets-7f9c2a41",
        "DB=shop-prod-7f9c2a41.c9akciq32.eu-west-1.rds.amazonaws.com",
        "MODEL=meta-llama/Llama-3.1-8B-Instruct",
        "MODEL=claude-3-5-sonnet-20241022",
        "LLM=Qwen2.5-Coder-32B-Instruct-Q4_K_M",
        "JAVA_OPTS=-XX:+UseG1GC",
        "NODE_OPTIONS=--max-old-space-size=4096",
        "DATE_FORMAT=%Y-%m-%dT%H:%M:%S",
        "STARTED=2026-01-15T10:30:00.000Z",
        "ORIGINS=http://localhost:3000,https://shop.example",
        "ADMIN=ann.lee2026@shop.example",
        f"GIT_SHA={HEX}",
        f"KMS_KEY_ID={UUID}",
        f"STRIPE_PRICE=price_{RANDOM}",
        f"AZURE_TENANT_ID={UUID}",
        f"RECAPTCHA_SITE_KEY={RANDOM}",
        f"PUSH_PUBLIC_KEY={RANDOM}",
        "OPENAI_API_KEY=your-openai-api-key-here",
        "API_KEY=YOUR_STRIPE_KEY",
        "JWT_SECRET=change-me-in-production",
        "DB_PASSWORD=changeme",
    ],
)
def test_settings_and_instructions_stay_readable(line):
    assert secrets(".env", line) == {}


def test_an_example_file_gives_only_what_looks_real():
    text = (
        f"A_PASSWORD=sunshine\nB_SECRET=generate-a-long-one\nC_PASSWORD=YourStrong!Passw0rd\nD={HEX}\nE_TOKEN={RANDOM}"
    )
    assert list(secrets(".env.example", text)) == [RANDOM]


@pytest.mark.parametrize(
    "value", ["postgres", "minioadmin", "Admin", "shadow", "dev_secret", "48213", "Walrus", "fennel_db", "heron"]
)
def test_a_default_a_common_word_and_the_projects_own_words_are_weak(value):
    text = f"DB_PASSWORD={value}\nDB_NAME=fennel_db\nURL=postgres://heron:{RANDOM}@db/x"
    assert secrets(".env", text, Path("/work/walrus-api")) == {value: True, RANDOM: False}


def test_a_real_password_is_not_made_weak_by_a_plain_copy():
    assert secrets(".env", f"BASE={PLAIN}\nDB_PASSWORD={PLAIN}") == {PLAIN: False}


FILES = {
    "prod.env": "A=1\nDB_PASSWORD=@\n",
    ".envs/.production/.postgres": "\nPOSTGRES_PASSWORD=@\n",
    ".dev.vars": "# local\r\nAPI_TOKEN=@\r\n",
    "infra/prod.auto.tfvars": 'region = "eu-west-1"\ndb_password = "@" # rotate\n',
    "map.tfvars": 'db = {\n  user = "app", password = "@" }\n',
    "list.tfvars": 'api_keys = [\n  "@",\n]\n',
    "heredoc.tfvars": "\npassword = <<-EOT\n  @\n  EOT\n",
    ".streamlit/secrets.toml": "[db]\r\npassword = '@'\r\n",
    "config/secrets.yml": "production:\n  secret_key_base: @\n  host: db\n",
    "deploy/secrets.yaml": "- name: DB_PASSWORD\n  value: '@'\n",
    "k8s/db-secret.yaml": f"data:\n  password: {b64(PLAIN)}\nkind: Secret\n",
    "templates/secrets.yaml": "{{- if .Values.db }}\npassword: @\ntoken: {{ .Values.token }}\n{{- end }}\n",
    "secrets.json": '{\n\t"db": {"user": "app", "password": "@"}\n}',
    "secrets.properties": "db.user=app\ndb.password=@\n",
    "res/values/secrets.xml": '<resources>\n<string name="maps_api_key">@</string></resources>',
    "secrets/db_password.txt": "\n@\n",
    ".npmrc": "fund=false\n//npm.corp.example/:_authToken=@\n",
    "web/.npmrc": f"fund=false\n_auth={b64('ann:' + PLAIN)}\n",
    "/home/.pgpass": "# hostname:port:database:username:password\ndb:5432:app:app:@\n",
    "/home/.netrc": "machine api.corp.example login ann\n  password @\n# the password above is new\n",
    "/home/.my.cnf": '[client]\npassword="@"\nuser=root\n',
    "/home/.aws/credentials": "[default]\naws_secret_access_key = @\n",
    "/home/.pypirc": "[pypi]\npassword: @\nusername = __token__\n",
    "/home/.git-credentials": "\nhttps://ann:@@git.corp.example\n",
    "/home/.config/gh/hosts.yml": "git.corp.example:\n    oauth_token: @\n    user: ann\n",
    "/home/.kube/config": "users:\n- {name: ann, user: {token: @}}\n",
}


@pytest.mark.parametrize("path", FILES)
def test_each_format_gives_its_secret_with_its_line(path):
    held = read_secret_file(path, FILES[path].replace("@", PLAIN, 1)).held
    assert {(each.spelling.secret.value, each.line) for each in held if PLAIN in each.spelling.secret.value} == {
        (PLAIN, 2)
    }
    assert {each.line for each in held} == {2}


def test_a_registry_login_and_its_host():
    text = json.dumps({"auths": {"ghcr.example": {"auth": b64(f"ann:{PLAIN}")}}, "credsStore": "desktop"})
    found = read_secret_file("/home/.docker/config.json", text)
    assert {each.spelling.text for each in found.held} == {PLAIN, b64(f"ann:{PLAIN}")}
    assert found.variables["HOST"] == "ghcr.example"


def test_escapes_of_a_format_are_undone():
    assert list(secrets("/home/.pgpass", r"db:*:*:app:Vx81\:55kTn")) == ["Vx81:55kTn"]
    assert list(secrets("a.tfvars", r'password = "Vx81\"55kTn"')) == ['Vx81"55kTn']


def test_a_key_file_holds_one_random_line_or_a_token():
    assert secrets("config/master.key", f"{HEX}\n") == {HEX: False}
    assert secrets("deploy.token", f"made for ci\n{github_token('file')}\n") == {github_token("file"): False}
    assert secrets("licence.key", "community\n") == {}


@pytest.mark.parametrize(
    "path",
    [
        "secrets.py",
        "secrets.ts",
        "docs/secrets.md",
        "secrets/README",
        "locales/en/secrets.json",
        "jwt_public.pem",
        "env",
    ],
)
def test_what_is_no_secret_file(path):
    assert not is_secret_file(path)


def test_a_directive_with_no_equals_sign():
    text = f'# Secret settings\nport 6379\nrequirepass {RANDOM}\r\n  password "{PLAIN}"\n'
    assert secrets("secrets.conf", text) == {RANDOM: False, PLAIN: False}
