"""The spool: history on its way to a team's server, kept on this machine until the server has it.

How it works:

- Each item is one private, compressed file in a folder that all of the user's processes share. It is written as a
  draft and then renamed, so it appears whole or not at all. Its name begins with the time, which gives the order.
- The `Spooler` adds items, already masked. The `Courier` of any process delivers them, oldest first.
- The server stores an item's name in the same transaction as its content, and only then is the file removed. After a
  crash between the two, the item is delivered again and ignored.
- The lock on the folder guards changes to the files, and is never held while waiting for the server. The lock on the
  file `delivering` lets one process deliver at a time.
"""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import zstandard

from coatcheck.config.private_files import make_private_folders, try_lock, wait_for_lock
from coatcheck.model.errors import RejectedError, StoreError
from coatcheck.model.limits import MIB

MOST_BYTES = 256 * MIB
MOST_ITEMS = 20_000

_SUFFIX = ".zst"
_DRAFT = "draft"


class Spool:
    """One server's queue of files. It holds bytes: `items` gives them their meaning."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        """The oldest first."""
        return sorted(file.name.removesuffix(_SUFFIX) for file in self._files())

    def add(self, data: bytes) -> str:
        packed = _pack(data)
        with self._changing():
            files = self._files()
            if len(files) >= MOST_ITEMS or len(packed) + sum(file.stat().st_size for file in files) > MOST_BYTES:
                raise StoreError(f"the spool is full: it holds {MOST_BYTES // MIB} MiB or {MOST_ITEMS:,} items")
            # The clock may have been set back.
            latest = max((int(file.name[:20]) for file in files if file.name[:20].isdecimal()), default=0)
            name = f"{max(time.time_ns(), latest + 1):020}-{secrets.token_hex(4)}"
            self._write(name, packed)
        return name

    def read(self, name: str) -> bytes | None:
        """None if it has been delivered since."""
        try:
            return zstandard.decompress(self._path(name).read_bytes())
        except FileNotFoundError:
            return None
        except zstandard.ZstdError:
            raise RejectedError(f"{self._path(name)} is damaged") from None

    def rewrite(self, name: str, change: Callable[[bytes], bytes]) -> bool:
        """True if that changed it."""
        with self._changing():
            if (old := self.read(name)) is None or (new := change(old)) == old:
                return False
            self._write(name, _pack(new))
        return True

    def remove(self, name: str) -> None:
        with self._changing():
            self._path(name).unlink(missing_ok=True)

    @contextmanager
    def delivering(self) -> Iterator[bool]:
        """Whether nobody else is. One process delivers at a time, which keeps the order."""
        with self._usable():
            (lock := self.folder / "delivering").touch(mode=0o600)
            with try_lock(lock) as is_free:
                yield is_free

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._usable(), wait_for_lock(self.folder):
            try:
                yield
            finally:
                # Of this write if it failed, or of a process that was killed.
                (self.folder / _DRAFT).unlink(missing_ok=True)

    @contextmanager
    def _usable(self) -> Iterator[None]:
        try:
            make_private_folders(self.folder)
            yield
        except OSError as error:
            raise StoreError(f"cannot use the spool in {self.folder}: {error.strerror}") from None

    def _write(self, name: str, packed: bytes) -> None:
        draft = self.folder / _DRAFT
        draft.touch(mode=0o600)
        draft.write_bytes(packed)
        draft.replace(self._path(name))

    def _path(self, name: str) -> Path:
        return self.folder / (name + _SUFFIX)

    def _files(self) -> list[os.DirEntry[str]]:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.folder) as found:
            return [file for file in found if file.name.endswith(_SUFFIX)]
        return []


def _pack(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(write_checksum=True).compress(data)
