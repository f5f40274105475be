"""What the evaluation's outputs cannot show: labels, reach, and long structures."""

import base64
import json
import random
import uuid

import pytest

from coatcheck.detect.detector import Detector
from coatcheck.model.findings import Encoding
from coatcheck.model.settings import Settings
from tests.support.secrets import random_text

DETECTOR = Detector(Settings())
VALUE = random_text("structures", 24)
KEY = random.Random(1).randbytes(16)
MANY = [random_text(number, 24) for number in range(300)]


def found(text, command=""):
    data = text.encode()
    return [data[each.start : each.end].decode() for each in DETECTOR.scan(data, produced_by=command)]


def test_an_output_is_labelled_after_what_was_asked_for_and_known_to_the_project():
    [detection] = DETECTOR.scan(VALUE.encode(), produced_by="terraform output -raw db_password")
    assert (detection.label, detection.certain) == ("db_password", True)
    assert found(VALUE) == found(VALUE, "terraform output -raw cluster_id") == []


def test_source_code_in_a_folder_of_secrets_is_no_secret():
    text = "Client {\n    inner: Sha256Hasher2x,\n}\n"
    assert found(text, "cat src/secrets/store.rs") == []
    assert found(text, "cat src/secrets/store") == ["Sha256Hasher2x"]


def test_a_password_in_a_command_is_no_label_for_its_output():
    detections = DETECTOR.scan(VALUE.encode(), produced_by="./login Winter2026" + "Secret")
    assert not any("winter" in each.label.lower() for each in detections)


@pytest.mark.parametrize("value", ["-" + VALUE, "+" + VALUE, "12-" + VALUE])
def test_a_value_that_begins_like_a_margin_is_whole(value):
    assert found(value + "\n", "op read op://prod/db/password") == [value]


@pytest.mark.parametrize(
    ("head", "row", "foot"),
    [
        ("api_keys:\n", "  - {}\n", ""),
        ('"tokens": [\n', '  "{}",\n', "]"),
        ('{"columns": ["id", "token"], "rows": [\n', '  [7, "{}"],\n', "]}"),
        ("id,api_token\n", "7,{}\n", ""),
        ("| id | secret |\n|---|---|\n", "| 7 | {} |\n", ""),
        ("[\n", '{{"value": "{}", "name": "DB_PASSWORD"}},\n', "]"),
    ],
)
def test_every_item_of_a_long_structure_is_found(head, row, foot):
    assert sorted(set(found(head + "".join(map(row.format, MANY)) + foot))) == sorted(MANY)


def test_every_sensitive_column_of_a_wide_table_is_found():
    header = ",".join(f"{letter}_password" for letter in "abcdefghijkl")
    rows = [",".join(MANY[at : at + 12]) for at in range(0, 300, 12)]
    assert set(found("\n".join([header, *rows]) + "\n")) == set(MANY)


def test_a_blob_stands_for_the_secret_inside_it():
    blob = base64.b64encode(f"DEBUG=0\nDB_PASSWORD={VALUE}\n".encode())
    [detection] = DETECTOR.scan(b"content: " + blob)
    assert (detection.start, detection.value, detection.encoding) == (9, VALUE, Encoding.BASE64)
    assert found(base64.b64encode(b"DEBUG=0\nPORT=3000\nLOG_LEVEL=info\n").decode()) == []


def test_a_password_with_a_percent_escape_in_it_stays_as_it_is_written():
    [detection] = DETECTOR.scan(f'password = "{VALUE}%22%3D"'.encode())
    assert (detection.value, detection.encoding) == (None, Encoding.RAW)


def test_no_span_crosses_a_nul():
    assert found(f"run\0--passphrase\0{VALUE}\0and\0more\0") == [VALUE]


@pytest.mark.parametrize("after", ["&&./deploy.sh", ";../bin/run", "||exit 1", ">>.env", ">/dev/null"])
def test_a_shell_operator_before_a_command_or_a_file_ends_the_value(after):
    assert found(f"DB_PASSWORD={VALUE}{after}\n") == [VALUE]


@pytest.mark.parametrize("inside", ["&&", "||", ">>", ";", "|", ";./"])
def test_a_shell_operator_amid_a_password_does_not(inside):
    value = f"{VALUE}{inside}7Kq2"
    assert found(f"DB_PASSWORD={value}\n") == [value]


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_diff_of_a_record_has_an_old_value_and_a_new_one(quote):
    old, new = "Winter" + "2025", "Summer" + "2026"
    text = f"   - name: DB_PASSWORD\n-    value: {quote}{old}{quote}\n+    value: {quote}{new}{quote}\n"
    assert found(text + "   - name: REGION\n+    value: euwest2025\n") == [old, new]


@pytest.mark.parametrize("gap", ["  ", "\t", " | "])
def test_the_heading_tells_a_digest_from_a_value(gap):
    value = random_text("digest", 32).encode().hex()[:16].replace("3", "e")
    assert found(f"NAME      {gap}DIGEST\nSECRET_KEY{gap}{value}\n") == []
    assert found(f"NAME      {gap}VALUE\nSECRET_KEY{gap}{value}\n") == [value]


def test_sed_fills_in_a_template_or_only_renames():
    assert found(f"sed 's/__DB_PASSWORD__/{VALUE}/' app.tpl") == [VALUE]
    assert found("sed 's/__DB_PASSWORD__/$DB_PASSWORD/; s/%PASSWORD%/%PASSPHRASE%/' app.tpl") == []


def test_a_key_in_capitals_is_told_from_a_constant():
    key = "SZGCZFWKHF" + "DGQMFCMRZY"
    assert found(f"'key' => '{key}',\n'key' => 'INTERNATIONALIZATION',\n") == [key]


@pytest.mark.parametrize(
    ("command", "is_secret"),
    [
        ("python - <<'END'\nfor password in items:\n    check(password)\nprint(build_id)\nEND", False),
        ("cat > a.py <<END\nprint(password)\nEND\ngit describe", False),
        ("python - <<'END'\nimport settings\nprint(settings.SECRET_KEY)\nEND", True),
        ("python - <<END\nimport secrets\nprint(secrets.token_urlsafe())\nEND", True),
        ("ssh prod <<END\ncat /run/secrets/db\nEND", True),
        ("cat > a.txt <<END\nhello\nEND\nop read op://prod/db/password", True),
    ],
)
def test_of_a_script_in_a_here_document_only_what_it_prints_counts(command, is_secret):
    assert found(VALUE + "\n", command) == [VALUE] * is_secret


@pytest.mark.parametrize(
    ("command", "is_secret"),
    [
        ("pwd && git rev-parse HEAD", False),
        ("echo $PWD; hostname", False),
        ("cd services/token && git rev-parse HEAD", False),
        ("chmod 600 secrets/db_password && git rev-parse HEAD", False),
        ("unset GITHUB_TOKEN; gh api user --jq .node_id", False),
        ("python -m pytest -k password -q && git describe", False),
        ("aws ecr get-login-password | docker login --password-stdin registry && docker run -d app", False),
        ("ssh -i ~/.ssh/deploy_key prod hostname", False),
        ("KUBECONFIG=secrets/kube kubectl config current-context", False),
        ("echo ${API_KEY:+set}; git rev-parse HEAD", False),
        ("pwd && cat db_pwd", True),
        ("cat $PWD/db_password", True),
        ("cd secrets && cat db", True),
        ("export X=$(op read op://prod/db/password); echo $X", True),
        ("read -r X < secrets/db; echo $X", True),
        ("ssh -i ~/.ssh/deploy_key prod 'cat /run/secrets/db'", True),
        ("gh auth status --show-token", True),
    ],
)
def test_a_secrets_name_counts_only_in_a_command_that_may_print_it(command, is_secret):
    assert found(VALUE + "\n", command) == [VALUE] * is_secret


def test_in_a_long_output_an_indented_word_is_code_and_one_at_the_margin_a_value():
    code = "    if a is None:\n        e.__context__2\n" * 30
    assert found(f"{code}{VALUE}\n", "./show password") == [VALUE]
    assert found(f"Here it is now:\n\n    {VALUE}\n", "./show password") == [VALUE]


def test_a_line_of_code_in_an_output_is_no_password():
    code = "self.stdin.flush()\nmain(sys.argv)\nself.error(str(err))\naddToZip(zf,\nvalue = getattr(cls, name)\n"
    assert found(f"{code}{VALUE}\n", "./show password") == [VALUE]


@pytest.mark.parametrize("place", ["const key = '§';", "key: '§'", '{"id": 7, "name": "ci", "key": "§"}'])
@pytest.mark.parametrize("value", [str(uuid.UUID(bytes=KEY, version=4)), "N4M4" + "gVR7xq2L"])
def test_a_uuid_or_a_short_token_under_a_bare_key_is_known_to_the_session_only(place, value):
    text = place.replace("§", value)
    assert found(text) == [value]
    assert not any(each.certain for each in DETECTOR.scan(text.encode()))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("let key: [u8; 16] = [§];", ", ".join(map(str, KEY))),
        ("secret = new byte[] { § };", ", ".join(str(byte - 128) for byte in KEY)),
        ("byte[] salt = { § };", ", ".join(f"(byte) 0x{byte:02X}" for byte in KEY[:8])),
        ("salt = b'§'", "".join(f"\\x{byte:02x}k" for byte in KEY)),
        ('key = "§"', KEY.hex(":")),
        ('key = "§"', KEY.hex(" ", 4)),
    ],
)
def test_a_key_that_is_written_as_bytes(place, value):
    assert found(place.replace("§", value)) == [value]


def test_arguments_that_escaped_nuls_part():
    assert found(repr(f"app\0--token\0{VALUE}\0--verbose\0".encode())) == [VALUE]


LAID_OUT = [
    "<apiKeys>\n  <item>§</item>\n</apiKeys>",
    "API keys:\n\n* §",
    "<key>ClientSecret</key>\n<string>§</string>",
    "INSERT INTO accounts (login, password) VALUES\n  ('ann', NULL),\n  ('bob', '§');",
    "COPY public.apps (id, name, client_secret) FROM stdin;\n1\tweb\t§\n\\.",
    "id,client_secret\nweb,§",
    "| user | password |\n|------|----------|\n| ann  | § |",
    'ftp.login("deploy", "§")',
]


@pytest.mark.parametrize("layout", LAID_OUT)
@pytest.mark.parametrize("margin", ["{:6}\t", "{:6}→", "src/a.txt:{}:", "+"])
def test_a_structure_behind_a_tools_margin(layout, margin):
    lines = layout.replace("§", VALUE).split("\n")
    assert set(found("\n".join(margin.format(number) + line for number, line in enumerate(lines, 1)))) == {VALUE}


@pytest.mark.parametrize("layout", LAID_OUT)
def test_a_structure_inside_a_json_string(layout):
    result = {"output": layout.replace("§", VALUE) + "\n", "metadata": {"exit_code": 0}}
    assert set(found(json.dumps(result))) == {VALUE}


@pytest.mark.parametrize(
    "code",
    [
        'def load(data) -> SSHPrivateKey:\n    """Decode a PKCS#1 format private key"""\n',
        "class EtsyOAuth2(BaseOAuth2PKCE):",
    ],
)
def test_a_definition_that_is_named_after_a_secret(code):
    assert found(code) == []
