"""Units, server settings, notebooks and request files, and the variables that programs paste into URLs."""

import json

import pytest

from coatcheck.masking.syntax import UncertainQuoting
from coatcheck.model.findings import Encoding
from tests.masking.syntax.calls import command, filled, spelled

VALUE = 'a"b$5%@\\c'
ENCODED = "a%22b%245%25%40%5Cc"


def written(path, content, value=VALUE):
    return filled("write", {"path": path, "content": content}, value)["content"]


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("app.service", 'Environment="PW=PH"', r"a\"b$5%%@\\c"),
        ("app.service", 'ExecStart=/bin/app \\\n  --password "PH"', r"a\"b$$5%%@\\c"),
        ("app.service.d/db.conf", "Environment=URL=pg://a:PH@db/x", ENCODED.replace("%", "%%")),
        ("redis.conf", 'requirepass "PH"', r"a\"b$5%@\\c"),
        ("requirements-dev.txt", "--extra-index-url https://a:PH@host/simple", ENCODED),
        ("pytest.ini", "[pytest]\nenv =\n    URL=pg://a:PH@db/x", ENCODED),
        ("api.http", 'POST http://localhost/\n\n{"password": "PH"}\n###\nGET /', r"a\"b$5%@\\c"),
        ("api.http", "POST /\nContent-Type: application/x-www-form-urlencoded\n\npassword=PH", ENCODED),
    ],
)
def test_a_file_gets_its_own_escapes(path, line, expected):
    assert written(path, line + "\n") == line.replace("PH", expected) + "\n"


def test_a_directive_without_quotes_takes_only_one_word():
    assert written("redis.conf", "requirepass PH\n", "a#b$&") == "requirepass a#b$&\n"
    with pytest.raises(UncertainQuoting, match="double quotes around the whole word"):
        written("redis.conf", "requirepass PH\n", "a b")


def test_a_notebooks_cell_is_python():
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": ["A = [1]\n", 'PW = "PH"\n']}]})
    names = {}
    exec("".join(json.loads(written("a.ipynb", notebook))["cells"][0]["source"]), names)
    assert names["PW"] == VALUE


def test_ansibles_pairs_are_refused_for_json():
    with pytest.raises(UncertainQuoting, match="pass JSON"):
        command("ansible-playbook site.yml -e 'pw=PH'", "a b")
    assert command("""ansible-playbook -e '{"pw": "PH"}'""", "a b") == """ansible-playbook -e '{"pw": "a b"}'"""


@pytest.mark.parametrize(
    ("path", "program"),
    [
        ("a.py", 'pw = "PH"\nurl = f"pg://{user}:{pw}@db/x"\n'),
        ("a.py", 'pw = "PH"\nurl = "pg://a:" + pw + "@db/x"\n'),
        ("a.js", "const pw = 'PH';\nconnect(`pg://a:${pw}@db/x`);\n"),
    ],
)
def test_a_variable_is_not_pasted_into_a_url_that_it_would_break(path, program):
    with pytest.raises(UncertainQuoting, match="percent-encode it there"):
        written(path, program, "p@ss/1")
    assert written(path, program, "pass!1") == program.replace("PH", "pass!1")
    assert written(path, program, spelled("p@ss", "p%40ss", Encoding.URL)) == program.replace("PH", "p%40ss")


def test_a_variable_that_the_program_encodes_holds_the_value():
    program = 'pw = "PH"\nurl = f"pg://a:{quote(pw)}@db/x"\n'
    assert written("a.py", program, "p@ss/1") == program.replace("PH", "p@ss/1")


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("Procfile", 'web: PW="PH" app', r"a\"b\$5%@\\c"),
        ("application.conf", 'db.password = "PH"', r"a\"b$5%@\\c"),
        ("build.gradle", 'password "PH"', r"a\"b\$5%@\\c"),
        ("dev.exs", 'config :app, user: "app", url: "ecto://a:PH@db/x"', ENCODED),
        ("main.dart", "const pw = 'PH';", r'a"b\$5%@\\c'),
        ("schema.prisma", 'url = "postgresql://a:PH@db/x"', ENCODED),
        ("cloud-init.yaml", 'runcmd:\n  - login "PH"', r"a\"b\$5%@\\c"),
        ("composer.json", """{"scripts": {"db": "login \\"PH\\""}}""", r"a\\\"b\\$5%@\\\\c"),
        (".vscode/tasks.json", """{"tasks": [{"command": "login \\"PH\\""}]}""", r"a\\\"b\\$5%@\\\\c"),
        ("Secrets.swift", 'let pw = "PH"', r"a\"b$5%@\\c"),
        (".Rprofile", 'pw <- "PH"', r"a\"b$5%@\\c"),
        ("run.ps1", '$env:PW = "PH"', r'a`"b`$5%@\c'),
    ],
)
def test_a_setting_gets_its_languages_escapes(path, line, expected):
    assert written(path, line + "\n") == line.replace("PH", expected) + "\n"


@pytest.mark.parametrize(
    ("path", "program"),
    [
        ("a.lua", 'os.execute("login PH")'),
        ("a.lua", 'command = "login PH"'),
        ("a.lua", 'text = [[\npw = "PH"\n]]'),
        ("a.dart", "const pw = r'PH';"),
        ("a.ps1", '$text = @"\npw = "PH"\n"@'),
    ],
)
def test_a_string_that_may_be_more_than_a_setting_is_refused(path, program):
    with pytest.raises(UncertainQuoting, match="does not know"):
        written(path, program)


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("""terraform apply -var 'db={password="PH"}'""", 'a"b${c', r"a\"b$${c"),
        ("terraform apply -var 'password=PH'", 'a"b${c', 'a"b${c'),
        ("cypher-shell \"ALTER USER a SET PASSWORD 'PH'\"", "a'b", r"a\\'b"),
        ("""npm pkg set 'scripts.db=login "PH"'""", "a$b", r"a\$b"),
        ("""nodemon --exec 'login "PH"'""", "a$b", r"a\$b"),
        ("""wp eval 'echo "PH";'""", "a$b", r"a\$b"),
        ("""t=$(mktemp); cat > "$t" <<'E'\n{"pw": "PH"}\nE\nmv -f "$t" a.json""", 'a"b', r"a\"b"),
        ("""tmux send-keys 'export PW="PH"' Enter""", "a$b", r"a\$b"),
    ],
)
def test_an_argument_in_a_programs_own_language_gets_its_escapes(template, value, expected):
    assert command(template, value) == template.replace("PH", expected)


def test_a_variable_that_is_cut_is_not_encoded_for_its_other_uses():
    with pytest.raises(UncertainQuoting):
        command('PW=PH; echo "${PW%x}"; psql "pg://a:$PW@db"', "p@ss")


def test_a_tools_manifest_is_yaml():
    manifest = 'stringData:\n  pw: "PH"\n'
    assert filled("kubectl_apply", {"manifest": manifest}, 'a"b') == {"manifest": manifest.replace("PH", 'a\\"b')}
