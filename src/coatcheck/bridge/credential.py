"""The one credential that a bridge accepts."""

import hashlib
import hmac
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from coatcheck.model.bridge import Grant
from coatcheck.model.errors import CoatcheckError

LIFE_SECONDS = 5 * 60
MAXIMUM_SECONDS = 7 * 24 * 60 * 60


class BridgeCredential:
    """Agents read their token once, so renewal extends the same token, for as long as `is_wanted` says so."""

    def __init__(
        self, token: str, grant: Grant, is_wanted: Callable[[], bool], clock: Callable[[], float] = time.time
    ) -> None:
        self._digest = hashlib.sha256(token.encode()).digest()
        self._grant, self._is_wanted, self._clock = grant, is_wanted, clock
        self._expires_at = clock() + LIFE_SECONDS
        self._ends_at = clock() + MAXIMUM_SECONDS
        self._is_revoked = False
        self._lock = threading.Lock()

    def admit(self, token: bytes) -> Grant | None:
        is_ours = hmac.compare_digest(hashlib.sha256(token).digest(), self._digest)
        return self._grant if is_ours and self.holds() else None

    def holds(self) -> bool:
        """Renews it if it is due. One that could not be renewed is gone for good."""
        now = self._clock()
        if not self._is_revoked and now >= self._expires_at:
            if now < self._ends_at and self._is_wanted():
                self._expires_at = min(now + LIFE_SECONDS, self._ends_at)
            else:
                self.revoke()
        return not self._is_revoked

    def bind_session(self, session_id: str, leaving: str | None = None) -> None:
        with self._lock:
            if self._grant.session_id not in (None, session_id, leaving):
                raise CoatcheckError("this bridge already belongs to another session")
            self._grant = replace(self._grant, session_id=session_id)

    def revoke(self) -> None:
        self._is_revoked = True
