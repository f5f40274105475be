import io
import json
import tomllib

import pytest
import yaml
from dotenv import dotenv_values
from hypothesis import assume, given, settings

from coatcheck.masking.syntax import UncertainQuoting
from coatcheck.model.findings import Encoding
from tests.masking.syntax.calls import AWKWARD, WORSE, filled, spelled, unless_refused, values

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
    ("env", 'A=it\'s\n# "\nexport K = "PH" # why\n'),
    ("env", "\ufeffA=1\r\nK=PH\r\n"),
    ("env", 'A="one\nB=\'two"\nK="a PH b"\n'),
]
MAY_NOT_FIT = [
    ("yaml", "k: 'PH'\n"),
    ("yaml", "k: a PH b\n"),
    ("yaml", 'k:\n  - run: |-\n      login "PH" b\n    z: 1\n'),
    ("toml", "k = 'PH'\n"),
    ("toml", "k = '''a PH'''\n"),
    ("toml", "k = 1 # PH\n"),
    ("env", "K='PH'\n"),
    ("env", "K=aPHb\n"),
]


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


@pytest.mark.parametrize(("kind", "content"), ALWAYS_FITS + MAY_NOT_FIT)
@settings(max_examples=100)
@given(value=values.map("x{}".format) | values.map("{}x".format))
def test_any_value_is_read_back_or_refused(kind, content, value):
    # Unlike a shell or Node, python-dotenv reads escapes between single quotes.
    assume(not (content == "K='PH'\n" and "\\" in value))
    if written := write(kind, content, value):
        assert PARSERS[kind](written) == with_value(PARSERS[kind](content), value)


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
    ],
)
def test_a_spelling_goes_back_as_it_was_read(kind, content, spelling):
    expected = content.replace("PH", spelling.text)
    assert write(kind, content, spelling) == expected
    edit = {"path": f"a.{kind}", "edits": [{"oldText": content, "newText": content + "\n"}]}
    assert filled("edit", edit, spelling)["edits"] == [{"oldText": expected, "newText": expected + "\n"}]


def test_a_spelling_for_other_quotes_is_escaped_anew():
    assert json.loads(write("json", '{"k": "PH"}', spelled("it's \"", "it\\'s \""))) == {"k": "it's \""}


def test_a_key_is_indented_in_a_block():
    assert yaml.safe_load(write("yaml", "tls:\n  key: |\n    PH\n  n: 1\n", KEY)) == {
        "tls": {"key": KEY + "\n", "n": 1}
    }


@pytest.mark.parametrize(("kind", "content"), [("toml", "k = 'PH'"), ("env", "K='PH'")])
def test_a_quote_that_has_no_escape_is_refused(kind, content):
    assert write(kind, content, AWKWARD) is None


@pytest.mark.parametrize("path", [".env", "a/.env.local", ".env.production.local", "prod.env", "C:\\a\\.ENV", "x.json"])
def test_files_are_known_by_name(path):
    assert filled("write", {"path": path, "content": 'K="PH"'}, 'a"b')["content"] == 'K="a\\"b"'


@pytest.mark.parametrize("fragment", ["PH", 'word": "PH",', 'PH",\n  "next": "'])
def test_a_fragment_of_json_may_begin_inside_a_string(fragment):
    edit = filled("Edit", {"file_path": "a.json", "old_string": "x", "new_string": fragment}, 'a"b')
    assert edit["new_string"] == fragment.replace("PH", 'a\\"b')


def test_an_edit_that_hides_the_quotes_is_refused():
    edit = {"path": ".env", "edits": [{"oldText": "changeme", "newText": "PH"}]}
    assert filled("edit", edit, "a$b&c")["edits"][0]["newText"] == "a$b&c"
    with pytest.raises(UncertainQuoting) as refusal:
        filled("edit", edit, AWKWARD)
    assert refusal.value.path == "edits[0].newText"


def test_an_edit_matches_what_an_earlier_write_escaped():
    edit = filled("replace", {"file_path": "a.toml", "old_string": 'k = "PH"', "new_string": ""}, WORSE)
    assert edit["old_string"] == write("toml", 'k = "PH"', WORSE)
