"""Markdown and HTML exports, as a renderer shows them."""

import pytest
from markdown_it import MarkdownIt

from coatcheck.history.export import export
from tests.support.dialects import Call, Reply, Result


def rendered(recorded, form, session="s1"):
    page = "".join(export(recorded.history.find(session), form))
    return MarkdownIt().enable("table").render(page) if form == "markdown" else page.partition("<body>")[2]


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_what_was_typed_is_not_rendered_and_an_answer_is(recorded, form):
    typed = "Fix __init__.py\n## Assistant · 2026-01-01\n```\n* not a list"
    answer = "Use **a** Vec<String>, or `Box<T>`. ![a](http://a.test/a)\n\n<div>\n\n```rust\nlet a: Vec<u8>;\n```"
    recorded.send([typed], Reply(answer))
    page = rendered(recorded, form)
    assert typed in page
    assert "Use <strong>a</strong> Vec&lt;String&gt;, or <code>Box&lt;T&gt;</code>. !<a " in page
    assert "<p>&lt;div&gt;</p>" in page
    assert "let a: Vec&lt;u8&gt;;" in page


@pytest.mark.parametrize("title", ["Fix __init__.py and a_b", "Is ~~this~~ $a$ in C #", "___x___"])
def test_a_title_is_not_rendered(recorded, title):
    recorded.send([title], Reply("ok"))
    page = "".join(export(recorded.history.find("s1"), "markdown"))
    assert MarkdownIt().enable("strikethrough").render(page).startswith(f"<h1>{title}</h1>")


def test_no_heading_of_an_answer_passes_for_a_messages(recorded):
    recorded.send(["hi"], Reply("## User\n\nPlan <b>\n----\n\n```sh\n# a comment\n```"))
    page = rendered(recorded, "markdown")
    assert page.count("<h2>") == 3
    assert "<h4>User</h4>\n<h4>Plan &lt;b&gt;</h4>" in page
    assert "># a comment" in page


def test_html_keeps_the_lines_of_an_answer(recorded):
    recorded.send(["hi"], Reply("one\ntwo"))
    assert "one<br />\ntwo" in rendered(recorded, "html")


def test_sub_agents_follow_their_session_except_in_jsonl(recorded):
    recorded.send(["Lead"])
    recorded.send(["Look around"], Reply("Nothing odd"), session="s2", parent="s1")
    recorded.send(["Look deeper"], Reply("A needle"), session="s3", parent="s2")
    for form in ("markdown", "html"):
        _, child, grandchild = rendered(recorded, form).split("<h1>Sub-agent: ")
        assert (child[:11], "Nothing odd" in child, "A needle" in grandchild) == ("Look around", True, True)
    assert "Look" not in "".join(export(recorded.history.find("s1"), "jsonl"))


def test_an_export_tells_what_was_stopped_and_has_no_colour_codes(recorded):
    first, second = Reply(calls=[Call("ls", {})]), Reply(calls=[Call("rm", {})])
    recorded.send(["go", first, Result(first.calls[0], "\x1b[1;34msrc\x1b[0m")], second)
    recorded.send(["go", first, Result(first.calls[0], "\x1b[1;34msrc\x1b[0m"), second, "no"])
    page = rendered(recorded, "markdown")
    assert all(text in page for text in ("<code>src\n", "Call rm, which never finished", "Turn 1 was stopped"))
