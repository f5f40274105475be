"""Texts that hold thousands of secrets, and what is kept of them between turns."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest

from coatcheck.masking import knowledge, scanner
from coatcheck.masking.masker import Masker, Passage
from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.findings import Secret, Spelling
from coatcheck.vault.contents import Contents
from tests.support.masking import Session
from tests.support.secrets import PLAIN, random_text

PHONES = [f"+1 415 {200 + number} {number * 37:04}" for number in range(200)]
TABLE = "phone,note\n" + "\n".join(f"{phone},box {PLAIN}" for phone in PHONES)


def masked(session, text, scope="session"):
    return Masker(session.knowledge, scope).mask([Passage(text)]).changed.get(0, text)


def test_a_tables_masked_form_follows_what_is_learned_and_allowed():
    session = Session()
    first = masked(session, TABLE)
    assert (masked(session, TABLE), first.count("MASKED_PHONE"), first.count(PLAIN)) == (first, 200, 200)

    session.knowledge.learn(session.knowledge.scope(PROJECT), [Spelling(PLAIN, Secret(PLAIN, "BOX", "SECRET", "x"))])
    assert PLAIN not in masked(session, TABLE)
    Contents(session.knowledge.vault).allow(PHONES[7])
    assert PHONES[7] in masked(session, TABLE)


def test_another_session_is_issued_the_placeholders_of_the_same_table():
    session = Session()
    assert masked(session, TABLE) == masked(session, TABLE, "other")
    assert len(session.knowledge.scope("other").issued.placeholders) == len(PHONES)


def test_a_value_that_another_session_guessed_counts_in_a_table_once_this_one_learns_it():
    session, guess = Session(), Spelling(PLAIN, Secret(PLAIN, "BOX", "SECRET", "x"))
    session.knowledge.learn(session.knowledge.scope("other"), [guess])
    assert PLAIN in masked(session, TABLE)
    session.knowledge.learn(session.knowledge.scope("session"), [guess])
    assert PLAIN not in masked(session, TABLE)


def test_a_table_that_is_larger_than_the_cache_is_scanned_once(monkeypatch):
    monkeypatch.setattr(scanner, "_CACHE_BYTES", 1000)
    session = Session()
    masked(session, TABLE)
    monkeypatch.setattr("coatcheck.detect.detector.Detector.scan", None)
    assert PHONES[0] not in masked(session, TABLE)


@pytest.mark.parametrize("spell", [quote, quote_plus, lambda text: text.replace(" ", "\\ ")])
def test_a_tables_values_are_found_in_other_spellings(spell):
    session = Session()
    masked(session, TABLE)
    assert masked(session, "/".join(map(spell, PHONES))).count("MASKED_PHONE") == len(PHONES)


def test_a_session_that_left_memory_goes_on_as_before(monkeypatch):
    monkeypatch.setattr(knowledge, "_MOST_QUIET_VALUES", 100)
    session = Session(known=[PLAIN])
    masked(session, "Hello.", "latest")
    first, in_flight = masked(session, TABLE), Masker(session.knowledge, "session")
    masked(session, "Hello.", "latest")

    session.knowledge.release_quiet_sessions(0)

    assert session.knowledge.scope("session") is not in_flight.session
    late = "maria.keller@" + "gmail.com"
    assert PLAIN not in in_flight.mask([Passage(f"{PLAIN} {late}")]).changed[0]
    assert late in session.knowledge.scope("session").secrets
    assert masked(session, TABLE) == first


def test_a_new_session_takes_the_memory_of_a_large_one_unless_that_has_gone_on(monkeypatch):
    monkeypatch.setattr(knowledge, "_MOST_QUIET_VALUES", 100)
    session = Session()
    first, held = masked(session, TABLE), session.knowledge.scope("session")

    masked(session, "Hello.", "second")
    assert masked(session, TABLE) == first
    assert session.knowledge.scope("session") is not held

    held = session.knowledge.scope("session")
    masked(session, "Hello.", "third")
    assert session.knowledge.scope("session") is held


def test_the_latest_session_leaves_memory_only_after_a_long_silence(monkeypatch):
    monkeypatch.setattr(knowledge, "_MOST_QUIET_VALUES", 100)
    session = Session()
    masked(session, TABLE)
    held = session.knowledge.scope("session")

    session.knowledge.release_quiet_sessions(0)
    assert session.knowledge.scope("session") is held
    monkeypatch.setattr(knowledge, "LATEST_KEPT_SECONDS", 0)
    session.knowledge.release_quiet_sessions(0)
    assert session.knowledge.scope("session") is not held


SIGNATURE = random_text("signature", 32).encode().hex()
SIGNED_URLS = [
    f"https://acme.s3.amazonaws.com/a?X-Amz-Credential=AS{'IA'}Q3EGRJ7NW2KD5TPX%2F20270101%2Fus-east-1%2Fs3%2Faws4_request"
    f"&X-Amz-Expires=300&X-Amz-Security-Token={random_text('b', 200)}&X-Amz-Signature={SIGNATURE}",
    "https://storage.googleapis.com/b/a?X-Goog-Credential=svc%40p.iam.gserviceaccount.com%2F20270101%2Fauto%2Fstorage"
    f"%2Fgoog4_request&X-Goog-Expires=900&X-Goog-Signature={SIGNATURE * 8}",
    f"https://cdn.acme.test/a.mp4?token={SIGNATURE}&expires=1800000000",
    f"https://cdn.acme.test/a.mp4?expires=1800000000&token={SIGNATURE}",
]
WAYS_TO_WRITE_A_URL = [
    str,
    html.escape,
    lambda url: json.dumps({"url": url}).replace("&", "\\u0026"),
    lambda url: f"https://acme.test/go?to={quote(url, safe='')}",
]


def jwt(seconds):
    parts = ({"alg": "HS256"}, {"sub": "1234567890", "iat": 1_800_000_000, "exp": 1_800_000_000 + seconds})
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, random_text("jwt", 43)])


@pytest.mark.parametrize(
    ("text", "lasts"),
    [
        (f"https://acme.s3.amazonaws.com/a?X-Amz-Signature={random_text('a', 32).encode().hex()}", False),
        (f"https://acme.s3.amazonaws.com/a?X-Amz-Security-Token={random_text('b', 200)}", False),
        (f"https://acme.test/a?access_token={random_text('c', 40)}", True),
        *((written(url), False) for url in SIGNED_URLS for written in WAYS_TO_WRITE_A_URL),
        (f"https://acme.test/a?token={random_text('c', 40)}&page=1800000000", True),
        (f"https://acme.test/a?api_key={random_text('c', 40)}&expires=1800000000", True),
        (jwt(3600), False),
        (jwt(10 * 365 * 86_400), True),
    ],
)
def test_a_secret_that_expires_is_known_only_to_its_session(text, lasts):
    session = Session()
    assert "MASKED_" in (sent := masked(session, text)) and SIGNATURE not in sent
    assert bool(session.knowledge.scope(PROJECT).secrets) is lasts
