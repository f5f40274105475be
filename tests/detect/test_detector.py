import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.detect.detector import Detector
from coatcheck.detect.shapes.rule import load_rules
from coatcheck.model.findings import Encoding, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes, to_text
from tests.support.templates import fill

TOKEN = fill("ghp_{alnum:36}")
PASSWORD = fill("Tr0ub-{alnum:8}")
MIXED = f'see {TOKEN}\ndb_password = "{PASSWORD}"\nwrite to ann.lee@acme-corp.io\n'


def found(text, *, name="", shaped_only=False, **settings):
    data = to_bytes(text)
    findings = Detector(Settings(**settings)).scan(data, name=name, shaped_only=shaped_only)
    return {to_text(data[finding.start : finding.end]) for finding in findings}


def test_shapes_context_and_personal_data_are_all_found():
    assert found(MIXED) == {TOKEN, PASSWORD, "ann.lee@acme-corp.io"}


def test_shaped_only_leaves_out_guesses():
    assert found(MIXED + fill("acme_{alnum:40}"), shaped_only=True) == {TOKEN}


def test_the_key_of_a_json_string_is_context():
    assert found(PASSWORD, name="password") == {PASSWORD}
    assert found(PASSWORD, name="title") == set()


def test_a_kind_can_be_turned_off_and_the_others_stay_on():
    assert found(MIXED, disable_types=("API_KEY", "EMAIL")) == {PASSWORD}


def test_a_kind_that_is_off_by_default_can_be_turned_on():
    text = "connected from 93.184.216.34 today"
    assert found(text) == set()
    assert found(text, enable_types=("IP_ADDRESS",)) == {"93.184.216.34"}


def test_a_threshold_drops_the_less_confident_findings_of_its_kind():
    guess = fill("acme_{alnum:40}")
    assert found(f"{guess} {TOKEN}") == {guess, TOKEN}
    assert found(f"{guess} {TOKEN}", thresholds={"SECRET": 0.9}) == {TOKEN}


def test_min_value_length_applies_to_passwords_and_not_to_tokens():
    text = f"redis://:k9Zq2@cache {TOKEN}"
    assert found(text) == {"k9Zq2", TOKEN}
    assert found(text, min_value_length=64) == {TOKEN}


def test_the_most_specific_rule_names_a_token():
    [finding] = Detector(Settings()).scan(fill("sk-ant-api03-{url:95}").encode())
    assert (finding.kind, finding.label, finding.certain) == (Kind.API_KEY, "ANTHROPIC_KEY", True)


def test_a_secret_inside_json_is_one_finding_with_its_value():
    password = "Zq\\81é" + PASSWORD
    text = json.dumps({"out": f"url redis://:{password}@cache\n"}).encode()
    [finding] = Detector(Settings()).scan(text, shaped_only=True)
    assert text[finding.start : finding.end].decode() == json.dumps(password)[1:-1]
    assert (finding.value, finding.encoding) == (password, Encoding.ESCAPED)


def test_a_placeholder_is_no_new_secret():
    placeholder = "HIDDEN_TOKEN_k3f2q7m4xa6d"
    text = f"redis://:{placeholder}@cache\nAuthorization: Bearer {placeholder}"
    assert found(text, shaped_only=True) == {placeholder}
    assert found(text, shaped_only=True, placeholder_prefix="HIDDEN") == set()


def test_a_url_whose_slashes_json_escapes():
    assert found(rf'{{"url":"ftp:\/\/ann:{PASSWORD}@files\/a"}}', shaped_only=True) == {PASSWORD}


def test_a_token_that_colour_codes_break_is_found_whole():
    written = f"{TOKEN[:4]}\x1b[m\x1b[K{TOKEN[4:]}"
    text = f"a: \x1b[01;31m\x1b[K{written}\n".encode()
    [finding] = Detector(Settings()).scan(text)
    assert (text[finding.start : finding.end].decode(), finding.value) == (written, TOKEN)
    assert finding.encoding is Encoding.PART


@pytest.mark.parametrize("shift", range(-6, 2))
def test_a_token_is_found_where_a_long_text_is_cut_into_pieces(shift):
    assert found(" " * ((1 << 18) + shift) + TOKEN, shaped_only=True) == {TOKEN}


FRAGMENTS = [fill(example).replace("«", "").replace("»", "") for rule in load_rules() for example in rule.examples]


@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from([*'é\ud800\\"\n@:= ', "://", "\x1b[m", "\\n"]), max_size=12)
)
def test_findings_lie_between_characters(pieces):
    text = to_bytes("".join(pieces))
    for finding in Detector(Settings()).scan(text):
        assert 0 <= finding.start < finding.end <= len(text)
        assert to_text(text[finding.start : finding.end])


def test_a_placeholder_in_a_passwords_place_is_no_secret():
    assert Detector(Settings()).scan(b"DB_PASSWORD=MASKED_DB_PASSWORD_k3f2q7m4xa6d\n") == []


@pytest.mark.parametrize(
    ("line", "certain"),
    [
        (fill("password: {alnum:20}"), True),
        (fill("password: {alnum:5}#{alnum:4}^{alnum:5}"), True),
        ("password: " + "Summer" + "2024!", False),
        (fill("key: {hex:40}"), False),
    ],
)
def test_only_a_random_value_under_a_telling_name_is_certain(line, certain):
    assert [each.certain for each in Detector(Settings()).scan(line.encode())] == [certain]
