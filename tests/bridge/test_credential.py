import pytest

from coatcheck.bridge.credential import LIFE_SECONDS, MAXIMUM_SECONDS, BridgeCredential
from coatcheck.model.bridge import Grant
from coatcheck.model.errors import CoatcheckError

GRANT = Grant("pi", "pi", "g1", frozenset({"history_read"}))


class Generation:
    def __init__(self):
        self.now, self.is_running = 0, True
        self.credential = BridgeCredential("the token", GRANT, lambda: self.is_running, lambda: self.now)

    def admits_at(self, now):
        self.now = now
        return self.credential.admit(b"the token")


def test_only_a_hash_of_the_token_is_kept():
    credential = Generation().credential
    assert "the token" not in repr(vars(credential))
    assert [credential.admit(token) for token in (b"the token", b"the toke", b"")] == [GRANT, None, None]


def test_it_lapses_for_good_five_minutes_after_its_last_renewal():
    generation = Generation()
    assert generation.admits_at(1000)
    generation.is_running = False
    assert generation.admits_at(1000 + LIFE_SECONDS - 1)
    assert not generation.admits_at(1000 + LIFE_SECONDS)
    generation.is_running = True
    assert not generation.admits_at(1000 + LIFE_SECONDS)


def test_renewal_never_widens_it_or_passes_the_maximum():
    generation = Generation()
    assert {generation.admits_at(now) for now in (*range(0, MAXIMUM_SECONDS, 3600), MAXIMUM_SECONDS - 1)} == {GRANT}
    assert not generation.admits_at(MAXIMUM_SECONDS)


def test_its_session_is_bound_once():
    generation = Generation()
    generation.credential.bind_session("s1")
    generation.credential.bind_session("s1")
    with pytest.raises(CoatcheckError, match="another session"):
        generation.credential.bind_session("s2")
    assert generation.admits_at(0).session_id == "s1"
