import json
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.detect.views import views
from coatcheck.model.text import to_bytes, to_text


def source_of(text, piece):
    view = next(view for view in views(text) if piece in view.data)
    start, end = view.source_span(view.data.index(piece), view.data.index(piece) + len(piece))
    return text[start:end]


@given(st.text(st.sampled_from('ab"\\/\n\té😀\ud800 '), min_size=1), st.booleans(), st.data())
def test_any_span_of_a_json_string_maps_back_to_its_escaped_form(value, ascii_only, data):
    text = to_bytes("first line\n" + json.dumps({"out": "\n" + value}, ensure_ascii=ascii_only))
    first = data.draw(st.integers(0, len(value) - 1))
    piece = value[first : data.draw(st.integers(first + 1, len(value)))]
    start = len(b'{"out": "\n' + to_bytes(value[:first]))
    start, end = views(text)[0].source_span(start, start + len(to_bytes(piece)))
    assert to_text(text[start:end]) == json.dumps(piece, ensure_ascii=ascii_only)[1:-1]


def test_json_inside_json():
    text = json.dumps({"body": json.dumps({"out": 'KEY="a b"\n'})}).encode()
    assert source_of(text, b'KEY="a b"') == rb"KEY=\\\"a b\\\""


@pytest.mark.parametrize("wrap", [lambda text: text, lambda text: json.dumps([text])])
def test_colour_codes_count_only_inside_a_span(wrap):
    text = wrap("x \x1b[01;31m\x1b[Kabc\x1b[m\x1b[Kdef\x1b[0m y").encode()
    source = source_of(text, b"abcdef")
    assert source.startswith(b"abc") and source.endswith(b"[Kdef")


def test_json_whose_start_was_cut_off():
    assert source_of(rb"...ne\nFIRST=one two\nSECOND=three\nTHIRD=four five\nFOU", b"three\nTHIRD") == rb"three\nTHIRD"


def test_no_escape_is_lost_in_a_long_text():
    value = '😀"\n\\x' * 30_000
    assert views(json.dumps({"out": value}).encode())[0].data == b'{"out": \n%b"}' % value.encode()


@pytest.mark.parametrize("name", ["argparse.py", "netrc.py", "shlex.py", "tokenize.py", "json/encoder.py"])
def test_source_code_has_no_other_reading(name):
    assert views((Path(sysconfig.get_path("stdlib")) / name).read_bytes()) == []
