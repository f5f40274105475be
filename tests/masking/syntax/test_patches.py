import json

import pytest

from coatcheck.model.findings import Encoding
from tests.masking.syntax.calls import AWKWARD, command, fill_call, filled, run

LINES = "first line\nsecond line\nthird line"
ENVELOPE = "*** Begin Patch\n*** Update File: {}\n@@\n{}\n*** End Patch\n"


@pytest.mark.parametrize("prefix", "+- ")
def test_each_line_gets_the_prefix(prefix):
    patch = filled("apply_patch", ENVELOPE.format("key.pem", f"{prefix}PH"), LINES)
    assert patch == ENVELOPE.format("key.pem", "\n".join(prefix + line for line in LINES.split("\n")))


def test_each_file_has_its_own_rules():
    template = '*** Begin Patch\n*** Add File: a.json\n+{{"k": "{}"}}\n*** Add File: b.txt\n+"{}"\n*** End Patch'
    patch = filled("apply_patch", {"patchText": template.format("PH", "PH")}, 'a"\nb')["patchText"]
    assert patch == template.format('a\\"\\nb', 'a"\n+b')


def test_context_decides_the_place_of_an_added_line():
    hunk = " key: |\n-  old\n+  PH"
    assert filled("apply_patch", ENVELOPE.format("a.yml", hunk), "a: 1\nb") == ENVELOPE.format(
        "a.yml", " key: |\n-  old\n+  a: 1\n+  b"
    )


def test_a_bare_diff_takes_its_path_from_the_operation():
    operation = {"type": "create_file", "path": "a.json", "diff": '+{"k": "PH"}\n'}
    assert json.loads(filled("apply_patch_call", operation, AWKWARD)["diff"][1:]) == {"k": AWKWARD}


@pytest.mark.parametrize("header", ["@@ -1,2 +1,3 @@", "@@ -1,2 +1,5 @@"])
def test_git_applies_a_unified_diff_whole(header, tmp_path):
    (tmp_path / "a").write_text("top\nbottom\n")
    diff = f"--- a/a\n+++ b/a\n{header}\n top\n+PH\n bottom\n--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+PH\n"
    run(["bash", "-c", command(f"git apply <<'END'\n{diff}END", LINES)], tmp_path)
    assert (tmp_path / "a").read_text() == f"top\n{LINES}\nbottom\n"
    assert (tmp_path / "b").read_text() == LINES + "\n"


def test_the_lines_are_reported_as_parts():
    result = fill_call("apply_patch", ENVELOPE.format("key.pem", "+PH"), LINES)
    assert [spelling.encoding for spelling in result.written] == [Encoding.RAW, Encoding.ESCAPED, *[Encoding.PART] * 3]
    assert all(spelling.text in result.arguments for spelling in result.written[1:])
