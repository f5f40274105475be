import copy
import json
import sys

import pytest

from coatcheck.masking.syntax import UncertainQuoting
from coatcheck.model.findings import Encoding
from tests.masking.syntax.calls import AWKWARD, fill_call, filled, run, spelled, unless_refused

QUOTED = "'tr0ub'\\''4dor $x&\"Zq'"


@pytest.mark.parametrize(
    ("tool", "key"),
    [("Bash", "command"), ("exec_command", "cmd"), ("run_shell_command", "command"), ("mcp__a__run", "commandLine")],
)
def test_a_command_is_quoted_and_its_description_is_not(tool, key):
    arguments = {key: "login PH", "description": "use PH", "timeout": 5}
    before = copy.deepcopy(arguments)
    assert filled(tool, arguments, AWKWARD) == {key: f"login {QUOTED}", "description": f"use {AWKWARD}", "timeout": 5}
    assert arguments == before


def test_a_list_of_commands_is_no_argv():
    assert filled("shell_call", {"commands": ["ls", "login PH"]}, AWKWARD) == {"commands": ["ls", f"login {QUOTED}"]}


def test_data_goes_in_as_it_is_at_any_depth_and_in_keys():
    arguments = {"a": [{"PH": ["x PH \U000f0000", None, 1.5]}], "other": "MASKED_A_b"}
    expected = {"a": [{AWKWARD: [f"x {AWKWARD} \U000f0000", None, 1.5]}], "other": "MASKED_A_b"}
    assert filled("mcp__a__b", arguments, AWKWARD) == expected


def test_keys_that_would_collide_are_refused():
    assert unless_refused("tool", {"PH": 1, "abc": 2}, "abc") is None


def test_json_in_a_string_stays_json():
    body = filled("mcp__http__post", {"uri": "http://localhost/a", "body": '{"k": "PH"}'}, AWKWARD)["body"]
    assert json.loads(body) == {"k": AWKWARD}


def test_a_field_gets_the_value_of_an_escaped_spelling_and_a_search_the_spelling():
    arguments = filled("tool", {"password": "PH", "pattern": "PH"}, spelled('a"b', 'a\\"b'))
    assert arguments == {"password": 'a"b', "pattern": 'a\\"b'}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("PowerShell", {"command": "login 'PH'"}),
        ("mcp__lab__run", {"code": "login('PH')"}),
        ("bash", '{"command": "login PH'),
    ],
)
def test_other_languages_are_not_guessed_at(tool, arguments):
    assert unless_refused(tool, arguments, AWKWARD) is None
    assert "a+b/c=" in str(filled(tool, arguments, "a+b/c="))


def test_what_was_written_is_reported_without_the_quotes_added_around_it():
    result = fill_call("bash", {"command": "login PH PH", "description": "PH"}, AWKWARD)
    assert [(it.text, it.encoding) for it in result.written] == [
        (AWKWARD, Encoding.RAW),
        (QUOTED[1:-1], Encoding.ESCAPED),
    ]
    assert {it.secret.value for it in result.written} == {AWKWARD}


def test_a_quoted_encoding_never_comes_to_stand_for_the_value():
    result = fill_call("bash", {"command": "login x://a:PH@db"}, spelled("tr0ub'4 r", "tr0ub'4%20r", Encoding.URL))
    assert {it.encoding for it in result.written} == {Encoding.URL}


def test_very_deep_arguments_are_refused():
    arguments = "PH"
    for _ in range(5000):
        arguments = {"a": arguments}
    with pytest.raises(UncertainQuoting):
        filled("tool", arguments, AWKWARD)


def test_a_plain_value_loads_no_parser(tmp_path):
    program = """
import sys
from coatcheck.masking.syntax import Insertion, Originals, read_call
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Secret, Spelling
spelling = Spelling("abc-1", Secret("abc-1", "A", "SECRET", "listed"))
call = ToolCall("", "write", {"path": "a.py", "content": "f('PH')"})
reading = read_call(call, lambda text: [Insertion(3, 5, spelling)] * ("PH" in text))
print(reading.fill(Originals()).arguments["content"], "tree_sitter" in sys.modules)
"""
    assert run([sys.executable, "-c", program], tmp_path) == "f('abc-1') False\n"
