"""Which syntax a place is taken for. That each syntax is written rightly is shown in `read_back`."""

import pytest

from coatcheck.model.findings import Encoding
from tests.masking.syntax.calls import command, filled, spelled, unless_refused

VALUE = 'a"/b;\\c'
IN_URL, IN_JSON = "a%22%2Fb%3B%5Cc", 'a\\"/b;\\\\c'


@pytest.mark.parametrize(
    ("template", "written"),
    [
        ("docker run -e 'URL=postgres://app:PH@db/app' image", IN_URL),
        ("git clone 'https://ci:PH@git.internal/a.git'", IN_URL),
        ("java '-Durl=jdbc:postgresql://db/a?user=a&password=PH' A", IN_URL),
        ("curl \"$URL\"'&token=PH'", IN_URL),
        ("wget --post-data 'password=PH' localhost", IN_URL),
        ('printf %s \'{"a": "PH"}\' | /usr/bin/curl -d @- localhost -s', IN_JSON),
        ('kubectl patch secret a -p \'{"stringData": {"k": "PH"}}\'', IN_JSON),
        ('curl -d \'{"query": "mutation { in(k: \\"PH\\") }"}\' localhost', 'a\\\\\\"/b;\\\\\\\\c'),
        ("curl -d '<login><k>PH</k></login>' localhost", VALUE),
        ("docker run -e 'Conn__Db=Driver={x};Server=db;Pwd=PH' image", "{" + VALUE + "}"),
        ("dotnet user-secrets set Db 'Server=db;Password=PH'", '"a""/b;\\c"'),
        ("docker compose -f a.yml exec -T db mysql -e 'select \"PH\"'", 'a""/b;\\\\c'),
        ("sudo -u postgres psql -c 'create user \"PH\"'", 'a""/b;\\c'),
        ('mongosh --eval \'db.auth("a", "PH")\'', IN_JSON),
        ("uv run --with x python manage.py shell -c 'f(\"PH\")'", IN_JSON),
        ("kubectl exec -it pod -c app -- sh -c 'login \"PH\"'", IN_JSON),
        ("docker run --entrypoint sh image -c 'login \"PH\"'", IN_JSON),
        ("su - app -c 'login \"PH\"'", IN_JSON),
        ("gcloud compute ssh vm --command='login \"PH\"'", IN_JSON),
        ("watch -n1 'login \"PH\"'", IN_JSON),
        ("kubectl apply -f - <<'E'\nstringData:\n  k: \"PH\"\nE", IN_JSON),
        ("git log -G 'PH'", 'a"/b;\\\\c'),
        ("git log -S 'PH'", VALUE),
    ],
)
def test_a_command(template, written):
    assert command(template, VALUE) == template.replace("PH", written)


@pytest.mark.parametrize(
    ("tool", "arguments", "written"),
    [
        ("mcp__api__request", {"path": "/login", "body": '{"k": "PH"}'}, IN_JSON),
        ("mcp__api__request", {"path": "/login?k=PH", "body": "password=PH"}, IN_URL),
        ("mcp__mysql__query", {"sql": "select 'PH'"}, 'a"/b;\\\\c'),
        ("mcp__postgres__query", {"query": "select 'PH'"}, VALUE),
        ("mcp__playwright__browser_evaluate", {"function": '() => login("PH")'}, IN_JSON),
        ("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": 'login("PH")'}, IN_JSON),
        ("Grep", {"pattern": "PH"}, 'a"/b;\\\\c'),
        ("grep", {"pattern": "PH", "literal": True}, VALUE),
        ("create", {"path": "a.go", "file_text": 'package a\nvar k = "PH"'}, IN_JSON),
    ],
)
def test_a_tool(tool, arguments, written):
    expected = {key: item.replace("PH", written) if isinstance(item, str) else item for key, item in arguments.items()}
    assert filled(tool, arguments, VALUE) == expected
    assert filled("tool_call", {"name": tool, "arguments": arguments}, VALUE)["arguments"] == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "value"),
    [
        ("bash", {"command": 'export K=PH; psql "postgres://app:$K@db"'}, "a#b"),
        ("bash", {"command": "K=PH; login $K"}, "a b"),
        ("bash", {"command": "curl -b 'k=PH' localhost"}, "a;b"),
        ("write", {"path": "a.sh", "content": 'K=PH\npsql "postgres://app:$K@db"'}, "a#b"),
        ("write", {"path": "a.sql", "content": "update users set k = 'PH'"}, "a\\b"),
        ("write", {"path": "a.ini", "content": "k = PH"}, "a%b"),
        ("write", {"path": "a.csproj", "content": "<K>PH</K>"}, "a%41"),
        ("write", {"path": "a.yml", "content": "apiVersion: v1\ncontainers:\n- env:\n  - value: PH"}, "Pa$$w0rd"),
    ],
)
def test_what_consumers_would_read_differently_is_refused(tool, arguments, value):
    assert unless_refused(tool, arguments, value) is None
    assert unless_refused(tool, arguments, "hunter22") is not None


def test_a_percent_encoded_spelling_is_not_encoded_again():
    assert command("psql postgres://a:PH@db", spelled("a#b", "%61%23b", Encoding.URL)) == "psql postgres://a:%61%23b@db"
    assert command("psql postgres://a:PH@db", spelled("a b", "a+b", Encoding.URL)) == "psql postgres://a:a%20b@db"


def test_a_value_that_was_shown_as_a_piece_of_a_url_stays_one():
    call, shown = {"command": "curl http://hooks/services/PH"}, [("cat a", "url: http://hooks/services/PH\n")]
    assert filled("bash", call, "T0/B0/x", results=shown)["command"].endswith("/T0/B0/x")
    assert filled("bash", call, "T0/B0/x")["command"].endswith("/T0%2FB0%2Fx")
    assert filled("bash", call, "T0#x", results=shown)["command"].endswith("/T0%23x")
