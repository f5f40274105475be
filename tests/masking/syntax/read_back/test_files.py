"""Files of configuration, read back by their real parsers."""

import configparser
import csv
import io
import json
import netrc
import tomllib
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest
import yaml
from dotenv import dotenv_values

from tests.masking.syntax.read_back.trial import (
    SEPARATOR,
    assert_read_back,
    cases,
    in_file,
    need,
    output,
    outputs_of_each,
)


def ini(text, **options):
    parser = configparser.ConfigParser(**options)
    parser.read_string(text)
    return parser["s"]["k"]


def url_password(url):
    return unquote(urlsplit(url).password)


def by_key(parse):
    return lambda text: parse(text)["k"]


def xml_value(text):
    root = ElementTree.fromstring(text)
    return root.get("k") or root.text


# A file, how the value is read from its text, and texts.
PARSED = [
    ("a.json", by_key(json.loads), ['{"a": "it\'s \\" // b", "k": "PH"}', '\r\n{\r\n"k":"PH"}']),
    ("a.json", lambda text: json.loads(json.loads(text)["k"])["k"], ['{"k": "{\\"k\\": \\"PH\\"}"}']),
    ("a.json", lambda text: url_password(json.loads(text)["k"]), ['{"k": "amqp://app:PH@mq:5672/v"}']),
    (
        "a.yml",
        by_key(yaml.safe_load),
        [
            "k: PH\n",
            "\ufeffa: it's # \"\r\nk: &x PH # why\r\n",
            'k: "PH"\n',
            "k: 'PH'\n",
            "{a: 1, k: PH}",
            "a: |\n  \"\n  k: '\nk: |-\n  PH\n",
            "k: >-\n  PH\nb: 1\n",
        ],
    ),
    ("a.yml", lambda text: yaml.safe_load(text)["k"][0][2:], ["k:\n  - A=PH\n", "k: [A=PH, b]\n", "k:\n- 'A=PH'\n"]),
    ("a.yml", lambda text: url_password(yaml.safe_load(text)["k"]), ["k: mysql://app:PH@db/app\n"]),
    ("a.toml", by_key(tomllib.loads), ['# "\nk = "PH"', "k = 'PH'", 'k = """\nPH"""', "a = '\"'\nk = '''PH'''"]),
    ("alembic.ini", ini, ["[s]\nk = PH\n"]),
    ("alembic.ini", lambda text: url_password(ini(text)), ["[s]\nk = postgresql://app:PH@db/app\n"]),
    (".aws/credentials", lambda text: ini(text, interpolation=None), ["[s]\nk=PH\n"]),
    ("app.ini", ini, ["[s]\n; it's\nk = PH\n", "[s]\nk: PH\n"]),
    ("app.ini", lambda text: ini(text, interpolation=None, inline_comment_prefixes="#;"), ["[s]\nk = PH ; why\n"]),
    ("a.xml", xml_value, ["<a>PH</a>", '<a k="PH"/>', "<!-- ' --><a b=\"'>\" k='PH'/>", "<a><![CDATA[PH]]></a>"]),
    ("Web.config", xml_value, ['<add k="PH"/>']),
    ("a.csproj", xml_value, ["<Password>PH</Password>"]),
    ("a.csv", lambda text: next(csv.reader(io.StringIO(text)))[1], ["a,PH,c\n", 'a,"PH"\n']),
]


@pytest.mark.parametrize(("path", "read", "templates"), PARSED, ids=[each[0] for each in PARSED])
def test_the_parser_reads_the_value_back(path, read, templates):
    tried = cases(templates, in_file(path), 40)
    assert_read_back(tried, [attempt(read, case.filled) for case in tried])


def attempt(read, text):
    try:
        return read(text)
    except Exception as error:
        return error


def numbered(tried, name="K"):
    return "".join(case.filled.replace(name, f"K{number}", 1) for number, case in enumerate(tried))


def in_order(values, tried):
    return [values.get(f"K{number}") for number in range(len(tried))]


def composed(folder):
    """The environment of the service `a`. Compose writes `$` as `$$` again, so that its output is a Compose file."""
    need("docker-compose")
    services = json.loads(output("docker-compose -p test config --format json", folder))["services"]
    return {name: value and value.replace("$$", "$") for name, value in services["a"]["environment"].items()}


@pytest.mark.slow
@pytest.mark.parametrize("reader", ["sh", "bash", "zsh", "node", "python-dotenv", "compose"])
def test_every_reader_of_a_dotenv_file_agrees(reader, tmp_path):
    tried = cases(["K=PH\n", 'K="PH"\n', "K='PH'\n", "export K=PH # it's\n"], in_file(".env.local"), 60)
    (tmp_path / "a.env").write_bytes(numbered(tried).encode())
    if reader == "python-dotenv":
        values = dotenv_values(tmp_path / "a.env")
    elif reader == "compose":
        (tmp_path / "compose.yaml").write_text("services: {a: {image: a, env_file: a.env}}")
        values = composed(tmp_path)
    elif reader == "node":
        need("node")
        values = json.loads(output("node --env-file=a.env -p 'JSON.stringify(process.env)'", tmp_path))
    else:
        need(reader)
        printed = output(f"{reader} -c 'set -a; . ./a.env; env -0'", tmp_path)
        values = dict(variable.split("=", 1) for variable in printed.split("\0")[:-1])
    assert_read_back(tried, in_order(values, tried))


@pytest.mark.slow
@pytest.mark.parametrize("templates", [["  K: PH\n", '  K: "PH"\n', "  K: 'PH'\n"], ["  - K=PH\n", '  - "K=PH"\n']])
def test_compose_reads_its_file(templates, tmp_path):
    start = "services:\n a:\n  image: a\n  environment:\n"
    templates = [" " + template for template in templates]
    tried = cases(templates, in_file("docker-compose.yml", start), 40)
    (tmp_path / "compose.yaml").write_bytes((start + numbered(tried)).encode())
    assert_read_back(tried, in_order(composed(tmp_path), tried))


@pytest.mark.slow
def test_java_reads_properties(tmp_path):
    need("java")
    tried = cases(["K=PH\n", "K = PH\n", "K: \\\n  PH\n", "K PH\n"], in_file("application.properties"), 40)
    (tmp_path / "a").write_bytes(numbered(tried).encode())
    (tmp_path / "Main.java").write_text(
        "class Main { public static void main(String[] a) throws Exception { var p = new java.util.Properties();"
        'p.load(System.in); for (int n = 0; n < p.size(); n++) System.out.print(p.get("K" + n) + "\\036"); } }'
    )
    assert_read_back(tried, output("java -XX:TieredStopAtLevel=1 Main.java < a", tmp_path).split(SEPARATOR)[:-1])


@pytest.mark.slow
def test_opentofu_reads_hcl(tmp_path):
    need("tofu")
    templates = [
        'K = "PH"\n',
        'K = "${""}PH${lower("")}" # "\n',
        'K = trimsuffix(<<END\nPH\nEND\n, "\\n")\n',
        'K = "${"PH"}"\n',
    ]
    tried = cases(templates, in_file("main.tf", "locals { a = {\n", "}\n}\n"), 40)
    (tmp_path / "main.tf").write_bytes(("locals {\na = {\n" + numbered(tried) + "}\n}\n").encode())
    printed = output("tofu console", tmp_path, "base64encode(jsonencode(local.a))")
    assert_read_back(tried, in_order(json.loads(output("base64 -d", tmp_path, printed.strip('"\n'))), tried))


@pytest.mark.slow
def test_buildah_reads_a_dockerfile(tmp_path):
    need("buildah")
    templates = ["ENV K=PH\n", 'ENV A=1 \\\n  K="PH"\n', "ENV K='PH'\n", "ENV K PH\n"]
    tried = cases(templates, in_file("Dockerfile", "FROM scratch\n"), 20)
    (tmp_path / "Dockerfile").write_bytes(("FROM scratch\n" + numbered(tried)).encode())
    buildah = "buildah --root $PWD/root --runroot $PWD/run --storage-driver vfs"
    built = output(f"{buildah} build -q --isolation chroot -t a . >&2 && {buildah} inspect --type image a", tmp_path)
    values = dict(variable.split("=", 1) for variable in json.loads(built)["OCIv1"]["config"]["Env"])
    assert_read_back(tried, in_order(values, tried))


@pytest.mark.parametrize(
    ("path", "command", "templates"),
    [
        (
            "Makefile",
            "make",
            [
                "all:\n\t@printf %s PH\n",
                'all:\n\t@X="PH"; \\\n\tprintf %s "$$X"\n',
                'export X := PH\nall:\n\t@printf %s "$$X"\n',
                'X = PH\nall:\n\t@printf %s "$(X)"\n',
                "X ?= PH\nRUN = printf %s ${X}\nall:\n\t@$(RUN)\n",
            ],
        ),
        (
            "deploy",
            "sh deploy",
            ['#!/usr/bin/env sh\nX="PH"\nprintf %s "$X"\n', "#!/bin/sh\ncat <<E | head -c-1\nPH\nE\n"],
        ),
        (".envrc", '. ./.envrc; printf %s "$X"', ["export X=PH\n"]),
        (".gitconfig", "git config -zf .gitconfig s.k | tr -d '\\0'", ["[s]\n\tk = PH\n", '[s]\nk = "PH"\n']),
        (
            ".my.cnf",
            "my_print_defaults --defaults-file=.my.cnf s | tail -c+5 | head -c-1",
            ["[s]\nk=PH\n", "[s]\nk='PH'"],
        ),
        ("package.json", 'sh -c "$(jq -r .scripts.a package.json)"', ['{"scripts": {"a": "printf %s \\"PH\\""}}']),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_the_program_reads_its_file(path, command, templates, tmp_path):
    need("make", "git", "jq", "my_print_defaults")
    tried = cases(templates, in_file(path), 8)
    assert_read_back(tried, outputs_of_each([case.filled for case in tried], path, command, tmp_path))


def test_a_workflow_runs_its_script(tmp_path):
    templates = [
        "run: printf %s PH\n",
        "run: |\n  X='PH'\n  printf %s \"$X\"\n",
        'command: ["sh", "-c", "printf %s PH"]',
    ]
    tried = cases(templates, in_file(".github/workflows/ci.yml"), 12)
    steps = [yaml.safe_load(case.filled) for case in tried]
    scripts = [step.get("run") or step["command"][2] for step in steps]
    assert_read_back(tried, outputs_of_each(scripts, "step", ". ./step", tmp_path))


def test_python_reads_netrc(tmp_path):
    tried = cases(["machine K login a password PH\n", 'machine K\n  login a\n  password "PH"\n'], in_file(".netrc"), 40)
    (tmp_path / "a").write_bytes(numbered(tried).encode())
    hosts = netrc.netrc(tmp_path / "a").hosts
    assert_read_back(tried, in_order({name: entry[2] for name, entry in hosts.items()}, tried))
