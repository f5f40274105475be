"""A call's arguments come as the tool gets them, since masking may not know a secret that is respelled or cut."""

import shlex

import pytest
from acp import schema
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.agents.codex.driver_items import command_arguments
from tests.support.drivers import new_driver


def test_codex_quotes_a_script_in_pieces_and_repeats_it_in_a_reason():
    shown = r"""/bin/bash -lc "touch 'a'\\''b "'$x&"Z'"' 'K"'!v''^p'"'" """.strip()
    assert command_arguments({"command": shown, "reason": f"`{shown}` requires approval"}) == {
        "command": r"""touch 'a'\''b $x&"Z' 'K!v^p'""",
        "shell": "/bin/bash",
        "reason": "the command requires approval",
    }


@given(st.text("ab '\"\\$`\n", min_size=1))
def test_any_script_comes_back_from_its_quotes(script):
    assert command_arguments({"command": shlex.join(["sh", "-c", script])})["command"] == script


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [("edit", {"path": "app.ini"}), ("think", {"path": "app.ini"}), ("execute", {"description": "the title"})],
)
def test_a_title_that_gemini_cuts_short_is_left_out(kind, arguments):
    places = [schema.ToolCallLocation(path="app.ini")]
    call = schema.ToolCallUpdate(tool_call_id="tool__1", title="the title", kind=kind, locations=places)
    assert new_driver("gemini").describe(call).arguments == arguments
