import pytest

from coatcheck.masking.masker import Masker, Mode, Passage
from tests.support.masking import Session
from tests.support.secrets import PLAIN, github_token

TOKEN = github_token("credentials")


def is_credential(session, *passages):
    masked = Masker(session.knowledge, "session").mask(passages)
    return session.knowledge.is_credential(masked.placeholders[0].spelling.secret)


@pytest.mark.parametrize(
    ("modes", "expected"),
    [
        ([Mode.INPUT], True),
        ([Mode.INPUT, Mode.REPLY], True),
        ([Mode.REPLY], False),
        ([Mode.VERBATIM, Mode.INPUT], False),
    ],
)
def test_a_value_that_the_model_wrote_first_is_no_credential(modes, expected):
    session = Session()
    assert is_credential(session, *(Passage(f"{mode}: {TOKEN}", mode) for mode in modes)) is expected
    assert is_credential(session, Passage(TOKEN, Mode.REPLY if expected else Mode.INPUT)) is expected


def test_a_value_that_was_known_before_stays_a_credential_in_the_models_words():
    assert is_credential(Session(known=[PLAIN]), Passage(PLAIN, Mode.REPLY))


def test_personal_data_is_no_credential():
    assert not is_credential(Session(), Passage("Write to maria.keller@" + "gmail.com"))
