import io
import json
import tomllib

import pytest
import yaml
from dotenv import dotenv_values

from coatcheck.model.findings import Encoding
from tests.masking.syntax.calls import AWKWARD, WORSE, filled, spelled, unless_refused

PARSERS = {
    "json": json.loads,
    "yaml": yaml.safe_load,
    "toml": tomllib.loads,
    "env": lambda text: dotenv_values(stream=io.StringIO(text), interpolate=False),
}
KEY = "-----BEGIN " + "KEY-----\nTUlJQg+/\nQUJD==\n-----END KEY-----"
ALWAYS_FITS = [
    ("json", '{"note": "it\'s \\"a\\" // b", "k": "PH"}'),
    ("json", '{\r\n  "k": ["a PH b", {"PH": 1}]\r\n}'),
    ("yaml", 'note: it\'s # "\nk: "PH"\n'),
    ("yaml", "k: PH\n"),
    ("yaml", "\ufeffk:\r\n  - PH  # why\r\n  - n: &a PH\r\n"),
    ("yaml", 'k: {a: PH, b: [PH, "x PH"]}\n'),
    ("yaml", 'a: |\n  "\n  b: \'\n\nk: "PH"\n'),
    ("toml", '# "\nk = "PH"\n'),
    ("toml", 'a = \'"\'\nk = """\nx PH"""\n[t]\nu = ["PH", {v = "PH"}]\n'),
    ("yaml", "k: 'PH'\n"),
    ("yaml", "k: a PH b\n"),
    ("toml", "k = 'PH'\n"),
    ("toml", "k = '''a PH'''\n"),
]
DOTENV = ['A=it\'s\n# "\nexport K = "PH" # why\n', "\ufeffA=1\r\nK=aPHb\r\n", 'A="one\nB=\'two"\nK="a PH b"\n']


def write(kind, content, value):
    arguments = unless_refused("Write", {"file_path": f"/app/config.{kind}", "content": content}, value)
    return arguments and arguments["content"]


def with_value(parsed, value):
    if isinstance(parsed, dict):
        return {with_value(key, value): with_value(item, value) for key, item in parsed.items()}
    if isinstance(parsed, list):
        return [with_value(item, value) for item in parsed]
    return parsed.replace("PH", value) if isinstance(parsed, str) else parsed


@pytest.mark.parametrize(("kind", "content"), ALWAYS_FITS)
@pytest.mark.parametrize("value", [AWKWARD, WORSE, KEY, "*a: #b", '"a\\n'])
def test_a_parser_reads_the_value_back(kind, content, value):
    assert PARSERS[kind](write(kind, content, value)) == with_value(PARSERS[kind](content), value)


@pytest.mark.parametrize("content", DOTENV)
@pytest.mark.parametrize("value", ['a$b"c', "it's #1", KEY])
def test_a_dotenv_value_gets_the_quotes_that_it_needs(content, value):
    assert PARSERS["env"](write("env", content, value)) == with_value(PARSERS["env"](content), value)


@pytest.mark.parametrize("value", ["012345", "123456", "1e5", "true", "2024-01-31"])
def test_yaml_reads_a_value_as_a_string(value):
    assert write("yaml", "k: PH", value) == f'k: "{value}"'


@pytest.mark.parametrize(
    ("kind", "content", "spelling"),
    [
        ("json", '{"k": "PH"}', spelled('é"/', '\\u00e9\\"\\/')),
        ("json", '{"k": "{\\"k\\": \\"PH\\"}"}', spelled('a"b', 'a\\\\\\"b')),
        ("json", '{"k": "PH"}', spelled(KEY, "TUlJQg+/\\nQUJD", Encoding.PART)),
        ("json", '["PH"]', spelled(KEY.replace("\n", '\\n",\n  "'))),
        ("json", "PH\n", spelled('{"k": "v"}')),
        ("yaml", "k: 'PH'", spelled("it's", "it''s")),
        ("yaml", "k: PH", spelled(AWKWARD)),
        ("yaml", "k: |\n  PH\n", spelled(KEY.replace("\n", "\n  "))),
        ("yaml", 'k: "PH"\n', spelled(KEY.replace("\n", "\n  "))),
        ("toml", "k = 'PH'", spelled('C:\\new"')),
        ("toml", 'k = """PH"""', spelled(KEY)),
        ("env", 'K="PH"', spelled(KEY)),
        ("env", 'K="PH"', spelled("C:\\path$x")),
        ("env", 'K="PH"', spelled(KEY, KEY.replace("\n", "\\n"))),
        ("env", "K='PH'", spelled("it's", "it\\'s")),
        ("env", "K=PH", spelled(WORSE)),
        ("env", "K='PH'", spelled("a\\\\b\\")),
        ("env", 'K="PH"', spelled("{a:b}", '{"a":"b"}')),
        ("env", 'K="PH"', spelled('a"b', 'a"b')),
        ("py", 'k = "PH"', spelled(WORSE, json.dumps(WORSE)[1:-1])),
        ("txt", '"PH"', spelled(WORSE)),
        ("env", "K=PH", spelled("Xk9$mP2&")),
        ("sh", 'K="PH"', spelled("a$b")),
        ("xml", "<k>PH</k>", spelled("a&amp;b")),
        ("yaml", "k: PH", spelled("123456")),
        ("properties", "k=postgres://app:PH@db", spelled("p#ss/é")),
    ],
)
def test_what_the_model_copied_goes_back_as_it_was_read(kind, content, spelling):
    path, expected = f"a.{kind}", content.replace("PH", spelling.text)
    disk, shown = (
        {path: expected},
        [(f"cat {path}", "".join(f"{n:6}\t{line}\n" for n, line in enumerate(content.split("\n"))))],
    )
    assert filled("write", {"path": path, "content": content}, spelling, disk)["content"] == expected
    assert filled("write", {"path": f"b.{kind}", "content": content}, spelling, disk, shown)["content"] == expected
    edit = {"path": path, "edits": [{"oldText": content, "newText": content + "\n"}]}
    for files in (disk, {}):
        assert filled("edit", edit, spelling, files)["edits"] == [{"oldText": expected, "newText": expected + "\n"}]


def test_a_line_from_a_file_of_another_syntax_is_no_copy():
    call = filled("write", {"path": "a.sh", "content": "K=PH"}, "a$b", {}, [("cat .env", "K=PH")])
    assert call["content"] == "K='a$b'"


def test_a_spelling_for_other_quotes_is_escaped_anew():
    assert json.loads(write("json", '{"k": "PH"}', spelled("it's \"", "it\\'s \""))) == {"k": "it's \""}


def test_a_key_is_indented_in_a_block():
    assert yaml.safe_load(write("yaml", "tls:\n  key: |\n    PH\n  n: 1\n", KEY)) == {
        "tls": {"key": KEY + "\n", "n": 1}
    }


def test_a_value_that_dotenv_readers_disagree_on_is_refused():
    assert write("env", "K=PH", AWKWARD) is None


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        *((path, "K=PH", "K='a\"$b'") for path in (".env", "a/.env.production.local", "prod.env", "C:\\a\\.ENV")),
        ("config.json.example", '"PH"', '"a\\"$b"'),
        (".env.js", '"PH"', '"a\\"$b"'),
        ("compose.prod.yaml", "k: PH", 'k: a"$$b'),
        ("Dockerfile.dev", "ENV K=PH", 'ENV K="a\\"\\$b"'),
        ("bin/seed", '#!/usr/bin/env -S python3 -u\n"PH"', '#!/usr/bin/env -S python3 -u\n"a\\"$b"'),
        ("index.html", '<a b="PH"><script>f("PH")</script>', '<a b="a&quot;$b"><script>f("a\\"$b")</script>'),
        ("App.tsx", 'const a = <b c="PH">PH</b>', 'const a = <b c="a&#34;$b">a&#34;$b</b>'),
        ("Main.cs", 'var a = """PH""";', 'var a = """a"$b""";'),
        ("notes", '{"k": "postgres://app:PH@db"}', '{"k": "postgres://app:a"$b@db"}'),
    ],
)
def test_files_are_known_by_name_or_shebang(path, content, expected):
    assert filled("write", {"path": path, "content": content}, 'a"$b')["content"] == expected


def test_the_directives_of_a_template_do_not_hide_its_yaml():
    template = '{{- if .Values.a }}\nk: "PH"\n{{- end }}\nl: "PH"\n'
    assert write("yaml", template, 'a"b') == template.replace("PH", 'a\\"b')


def test_a_language_without_a_reader_takes_only_what_means_nothing_in_a_string():
    assert write("zig", 'k = "PH"', "Summer#2024!") == 'k = "Summer#2024!"'
    assert write("zig", 'k = "PH"', 'a"b') is None
