import base64
import json
from itertools import pairwise
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.detect.ner import NerError
from coatcheck.masking.masker import Mode, Passage
from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.settings import NerSettings
from tests.support.masking import Session
from tests.support.provider import PLACEHOLDER
from tests.support.secrets import AWKWARD, PLAIN, github_token, random_text

TOKEN = github_token("round trip")
ISSUED = Session([PLAIN]).mask(PLAIN)
SPELLINGS = [PLAIN, AWKWARD, quote(AWKWARD), json.dumps(AWKWARD), base64.b64encode(PLAIN.encode()).decode()]
LOOKALIKES = [ISSUED, ISSUED.lower(), ISSUED[:-4], ISSUED.replace("_", "\\_"), "MASKED_", "MASKED_X_abcdefghijkl"]
FILLERS = [" ", "\n", "\r\n", "_", "\\", "M", "é", "登录", "\ud83d", '"', "password=", " ann@corp.test ", f" {TOKEN} "]
texts = st.lists(st.sampled_from(SPELLINGS + LOOKALIKES + FILLERS) | st.text(max_size=5), max_size=12).map("".join)


@settings(max_examples=300)
@given(texts)
def test_restore_inverts_mask(text):
    session = Session([PLAIN, AWKWARD])
    session.mask(PLAIN)
    masked = session.mask(text)
    assert PLAIN not in masked
    assert "4dor" not in masked
    assert session.restore(masked) == text


@given(texts)
def test_restoring_as_often_as_masking_gives_the_original(text):
    session = Session([PLAIN, AWKWARD])
    assert session.restore(session.restore(session.mask(session.mask(text)))) == text


@given(texts, st.data())
def test_every_split_of_a_text_restores_alike(text, data):
    session = Session([PLAIN, AWKWARD])
    reply = session.mask(PLAIN + text) + text
    cuts = sorted(data.draw(st.lists(st.integers(0, len(reply)))))
    for edges in ([0, *cuts, len(reply)], range(len(reply) + 1)):
        stream = TextStream(session.restorer().text)
        pieces = [stream.feed(reply[start:end]) for start, end in pairwise(edges)]
        assert "".join(pieces) + stream.flush() == session.restore(reply)


def test_only_what_may_begin_a_placeholder_is_held_back():
    session = Session([PLAIN])
    session.mask(PLAIN)
    stream = TextStream(session.restorer().text)
    assert [stream.feed(piece) for piece in ("a Mat", " MASKED_LM_x", " and MASKED_PA")] == [
        "a Mat",
        " MASKED_LM_x",
        " and ",
    ]


def test_overlapping_findings_are_masked_as_their_union():
    session = Session(["alpha-Bravo-1", "Bravo-1-charlie"])
    assert PLACEHOLDER.sub("X", session.mask("<alpha-Bravo-1-charlie>")) == "<X>"
    assert PLACEHOLDER.sub("X", session.mask('password="ann@corp.test-Zq81!"')) == 'password="X"'


def test_each_spelling_has_its_own_placeholder_and_names_its_encoding():
    session = Session([AWKWARD])
    labels = [session.mask(text).rpartition("_")[0] for text in (AWKWARD, quote(AWKWARD), AWKWARD.encode().hex())]
    assert labels == ["MASKED_PASSWORD", "MASKED_PASSWORD_URL", "MASKED_PASSWORD_HEX"]


def test_a_label_is_fixed_at_first_sight():
    session, value = Session(), random_text("label", 14)
    first = PLACEHOLDER.search(session.mask(f'dbPassword = "{value}"'))[0]
    assert first.startswith("MASKED_DB_PASSWORD_")
    assert session.mask(f'api_secret = "{value}"') == f'api_secret = "{first}"'


def test_a_weak_value_is_masked_only_where_it_stands_as_a_secret():
    masked = Session().mask("postgres://app:shadow@db/app and shadow outside")
    assert PLACEHOLDER.sub("X", masked) == "postgres://app:X@db/app and shadow outside"


def test_a_short_value_stays_masked_once_its_name_is_gone():
    session = Session()
    session.mask("password: k9Zq2")
    assert PLACEHOLDER.sub("X", session.mask("got k9Zq2, not ak9Zq2b")) == "got X, not ak9Zq2b"


def test_allowed_terms_match_whole_in_any_case():
    masked = Session(allow_terms=("ANN@corp.test",)).mask("ann@corp.test joann@corp.test")
    assert PLACEHOLDER.sub("X", masked) == "ann@corp.test X"


def test_the_models_unknown_placeholder_stays_but_a_restored_literal_is_masked_again():
    session, unknown = Session([PLAIN]), "MASKED_X_" + "abcdefghijkl"
    assert session.mask(unknown, Mode.REPLY) == unknown
    as_literal = session.mask(session.mask(PLAIN))
    assert session.mask(session.restore(as_literal), Mode.REPLY) == as_literal


def test_another_prefix():
    session = Session([PLAIN], placeholder_prefix="PII")
    assert session.mask(PLAIN).startswith("PII_PASSWORD_")
    assert session.restore(session.mask(PLAIN)) == PLAIN


def test_a_failing_model_leaves_the_rules_or_refuses():
    def failing(_):
        raise NerError("the model failed")

    masked = Session(find_names=failing).masker.mask([Passage(TOKEN)])
    assert (masked.rules_only, TOKEN in masked.changed[0]) == (True, False)
    with pytest.raises(NerError):
        Session(find_names=failing, ner=NerSettings(on_failure="block")).mask(TOKEN)
