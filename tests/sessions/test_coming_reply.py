from hypothesis import given
from hypothesis import strategies as st

from coatcheck.sessions.driven.coming_reply import LONGEST_SHOWN, ComingReply

PLACEHOLDERS = {"abc": "<1>", "abcde": "<2>", "dex\ny": "<3>", "aab": "<4>"}


@given(st.lists(st.sampled_from([*PLACEHOLDERS, " ", "."])), st.data())
def test_no_piece_of_a_value_is_shown_wherever_the_stream_is_cut(words, data):
    text = "".join(words)
    shown = ComingReply(1, text[: data.draw(st.integers(0, len(text)))]).masked(PLACEHOLDERS)
    assert set(shown) <= set("<1234> .")


def test_values_that_overlap_are_hidden_as_their_union():
    assert ComingReply(1, "so abcdex\ny.").masked(PLACEHOLDERS) == "so <2><3>."


def test_a_tail_is_held_only_until_the_reply_is_whole():
    reply = ComingReply().extended("use abc or ", 1).extended("ab", 1)
    assert reply.masked(PLACEHOLDERS) == "use <1> or "
    assert reply.completed().masked(PLACEHOLDERS) == "use <1> or ab"
    assert reply.extended("next", 2).text == "next"


def test_a_long_reply_is_cut_but_not_within_a_value():
    reply = ComingReply().extended("." * (LONGEST_SHOWN - 2), 1).extended("abc", 1).extended("more", 1).completed()
    assert reply.masked(PLACEHOLDERS) == "." * (LONGEST_SHOWN - 2)
