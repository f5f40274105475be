"""An edit's new text takes its context from the file on disk."""

import pytest

from coatcheck.masking.syntax import UncertainQuoting
from tests.masking.syntax.calls import filled, run, spelled, unless_refused

VALUE = 'a"$b&/c'
# A file that says OLD, and the same with the value.
FILES = [
    ("a.py", 'note = "it\'s"\npassword = """\nOLD"""\n', 'a\\"$b&/c'),
    ("a.py", "url = 'postgres://app:OLD@db'\n", "a%22%24b%26%2Fc"),
    ("a.json", '\ufeff{\r\n  "k": "OLD"\r\n}\r\n', 'a\\"$b&/c'),
    ("deploy", '#!/bin/sh\nlogin "OLD"\n', 'a\\"\\$b&/c'),
    ("a.sh", "ssh db <<END\nlogin OLD\nEND\n", "'a\"\\$b&/c'"),
    (".env", "A=1\nK=OLD\n", "'a\"$b&/c'"),
    ("a.xml", '<a\n  k="OLD"/>\n', "a&quot;$b&amp;/c"),
    ("compose.yml", 'k:\n  - "A=OLD"\n', 'a\\"$$b&/c'),
]


def edit(path, old, new, text, value=VALUE):
    call = unless_refused("Edit", {"file_path": path, "old_string": old, "new_string": new}, value, {path: text})
    assert call is None or call["old_string"] in text
    return call and text.replace(call["old_string"], call["new_string"])


@pytest.mark.parametrize(("path", "text", "written"), FILES)
def test_an_edit_shows_no_context(path, text, written):
    assert edit(path, "OLD", "PH", text) == text.replace("OLD", written)


@pytest.mark.parametrize(("path", "text", "written"), FILES)
def test_a_patch_shows_one_line(path, text, written):
    line = next(line for line in text.splitlines() if "OLD" in line)
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{line}\n+{line.replace('OLD', '{}')}\n*** End Patch"
    assert filled("apply_patch", patch.replace("{}", "PH"), VALUE, {path: text}) == patch.replace("{}", written)


@pytest.mark.parametrize(("path", "text", "written"), FILES)
@pytest.mark.parametrize(
    "command",
    [
        "sed -i 's/OLD/PH/' FILE",
        "sed -i -e 's|\\(O\\)LD|PH|' FILE",
        "perl -pi -e 's/O\\w{2}/PH/' FILE",
        'cat FILE | sed "s#OLD#PH#" > new; mv new FILE',
        "F=FILE; sed -i 's/OLD/PH/' \"$F\"",
        "sed 's/OLD/PH/' < FILE | tee new; mv new FILE",
    ],
)
def test_a_stream_editor_writes_for_the_file(path, text, written, command, tmp_path):
    (tmp_path / path).write_bytes(text.encode())
    call = filled("bash", {"command": command.replace("FILE", path)}, VALUE, {path: text})
    run(["bash", "-c", call["command"]], tmp_path)
    assert (tmp_path / path).read_bytes().decode() == text.replace("OLD", written)


def test_a_python_script_edits_a_file(tmp_path):
    (tmp_path / ".env").write_text("K=OLD\n")
    script = 'from pathlib import Path\np = Path(".env")\np.write_text(p.read_text().replace("OLD", "PH"))\n'
    call = filled("bash", {"command": f"python3 -IS - <<'END'\n{script}END"}, VALUE, {".env": "K=OLD\n"})
    run(["bash", "-c", call["command"]], tmp_path)
    assert (tmp_path / ".env").read_text() == f"K='{VALUE}'\n"


def test_a_variable_may_name_the_file():
    call = filled("bash", {"command": 'D=a; F="$D/b.json"; echo \'"PH"\' > "$F"'}, 'a"b')
    assert '"a\\"b"' in call["command"]


def test_a_group_of_the_match_is_context():
    call = {"command": "cd app && sed -Ei 's/(k = \")[^\"]*/\\1PH/' a.toml", "workdir": "/srv"}
    assert '\\1a\\\\"b/' in filled("bash", call, 'a"b', {"/srv/app/a.toml": 'k = "x"\n'})["command"]


def test_places_that_need_different_quoting_are_refused():
    assert edit("a.sh", "OLD", "PH", 'a "OLD"\nb "OLD"\n') == 'a "a\\"\\$b&/c"\nb "a\\"\\$b&/c"\n'
    assert edit("a.sh", "OLD", "PH", "a \"OLD\"\nb 'OLD'\n") is None


def test_quotes_change_only_if_the_edit_holds_them():
    assert edit(".env", 'K="OLD"', 'K="PH"', 'K="OLD"\n') == "K='a\"$b&/c'\n"
    assert edit(".env", "OLD", "PH", 'K="OLD"\n') is None


@pytest.mark.parametrize("path", [".env", "a.sh", "a.json", "a.py", "a.yml"])
def test_without_the_file_an_edit_must_show_the_context(path):
    call = {"path": path, "edits": [{"oldText": "changeme", "newText": "PH"}]}
    assert filled("edit", call, "hunter-22")["edits"][0]["newText"] == "hunter-22"
    with pytest.raises(UncertainQuoting) as refusal:
        filled("edit", call, VALUE)
    assert refusal.value.path == "edits[0].newText"
    assert "include the whole line" in refusal.value.reason


@pytest.mark.parametrize(("path", "line"), [("a.toml", 'k = "PH"'), (".env", 'K="PH"'), ("a.py", 'u = "x://a:PH@b"')])
def test_old_text_matches_what_an_earlier_write_encoded(path, line):
    written = filled("write", {"path": path, "content": line + "\n"}, VALUE)["content"]
    assert edit(path, line, line + " # why", written) == written.replace("\n", " # why\n")


def test_a_spelling_stays_when_the_rest_of_its_line_changes():
    spelling = spelled("é'", "\\u00e9\\'")
    text = 'connect(host="a", password="\\u00e9\\\'")\n'
    changed = edit("a.py", '"a", password="PH"', '"b", password="PH"', text, spelling)
    assert changed == text.replace('"a"', '"b"')
    assert edit("a.py", "connect(", "x = 'PH'; connect(", text, spelling) == "x = 'é\\''; " + text


def test_a_piece_of_an_encoded_value_is_not_taken_for_a_copy():
    assert edit("a.sql", ";", ", 'PH';", "select 'ab''';", "ab'") == "select 'ab''', 'ab''';"


def test_a_search_looks_for_what_the_file_has():
    spelling, call = spelled('a"b', 'a\\"b'), {"command": "grep -F 'PH' a"}
    assert filled("bash", call, spelling, {"a": 'K="a\\"b"'})["command"] == "grep -F 'a\\\"b' a"
    assert filled("bash", call, spelling, {"a": 'a"b'})["command"] == "grep -F 'a\"b' a"
