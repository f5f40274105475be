"""The vault's key, and what it does: sealing rows and hashing spellings."""

import base64
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from coatcheck.model import jsonio
from coatcheck.model.errors import VaultError
from coatcheck.model.jsonio import Json
from coatcheck.model.text import to_bytes

KEY_VARIABLE = "COATCHECK_KEY"
# The key is hashed once, not stretched, so it has to be random and not a password.
_MIN_KEY_LENGTH = 32
_NONCE_BYTES = 12

DAMAGED = "Restore the folder from a backup, or move it away to start an empty vault. Nothing was changed."


class Key:
    """The two keys that are derived from the vault's one: for sealing, and for hashing."""

    def __init__(self, material: str) -> None:
        master = to_bytes(material)
        self._cipher = AESGCM(hmac.digest(master, b"coatcheck seal", "sha256"))
        self._hash_key = hmac.digest(master, b"coatcheck hash", "sha256")

    def digest(self, *parts: str) -> str:
        raw = hmac.digest(self._hash_key, to_bytes("\0".join(parts)), "sha256")
        return base64.b32encode(raw[:20]).decode().lower()

    def seal(self, value: Json, place: str) -> bytes:
        """`place` names the row, so that a sealed value cannot be moved to another."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, jsonio.dumps(value), to_bytes(place))

    def unseal(self, sealed: bytes, place: str) -> Json:
        try:
            return jsonio.loads(self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], to_bytes(place)))
        except (InvalidTag, TypeError, ValueError):
            raise VaultError(f"the vault is damaged: an entry does not decrypt. {DAMAGED}") from None


def random_material() -> str:
    return secrets.token_urlsafe(32)


def key_material(file: Path, given: str | None, *, create: bool) -> str:
    """The given key, else the file's. A new file is made only for a new vault."""
    if given:
        return _checked(given, KEY_VARIABLE)
    if create and not file.exists():
        _create(file)
    try:
        if file.stat().st_mode & 0o077:
            raise VaultError(f"the vault's key can be read by other users. Run: chmod 600 {file}")
        return _checked(file.read_text(errors="replace"), str(file))
    except FileNotFoundError:
        raise VaultError(f"the vault's key is missing: set {KEY_VARIABLE}, or put {file} back") from None


def _checked(material: str, source: str) -> str:
    material = material.strip()
    if len(material) < _MIN_KEY_LENGTH:
        raise VaultError(f"{source} must hold a key of {_MIN_KEY_LENGTH} or more characters: `openssl rand -hex 32`")
    return material


def _create(file: Path) -> None:
    """A link appears whole or not at all, and only the first of several processes makes it."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
        draft.write(random_material() + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, file)
