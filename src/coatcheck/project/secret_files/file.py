"""One secret file, read again whenever it changes."""

import json
import os
import stat
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from coatcheck.detect.files import Format, HeldSecrets, SecretReader
from coatcheck.detect.variables import Origin
from coatcheck.model.errors import describe
from coatcheck.model.limits import MIB
from coatcheck.project.secret_files.kinds import is_example
from coatcheck.project.secret_files.search import Stamp, stamp_of

MAX_FILE_BYTES = 1 * MIB
_LINES_NAMED = 5


class Role(Enum):
    """What a file is to the project."""

    OWN = auto()
    """It is in the project's tree or a parent folder, or the user chose it. The vault keeps its secrets."""
    REQUIRED = auto()
    """Like OWN, and it is a problem if it does not exist."""
    FOREIGN = auto()
    """It is the user's, or another project's. Its secrets stay in memory until they are masked."""


@dataclass(slots=True, repr=False)
class SecretFile:
    """A path that is watched, and what it held when it was last read."""

    path: str
    format: Format
    role: Role
    secrets: HeldSecrets = field(default_factory=HeldSecrets)
    problem: str = ""
    exists: bool = False
    _stamp: Stamp | None = None
    _content: bytes | None = None

    def refresh(self, reader: SecretReader) -> bool:
        """Whether its secrets or its problem may have changed."""
        try:
            status = os.stat(self.path)  # noqa: PTH116
            stamp = stamp_of(status)
            if stamp and stamp == self._stamp:
                return False
            has_changed = self._read(status, reader)
            self._stamp = stamp
        except OSError as error:
            return self._hold_nothing(self._why_unread(error))
        return has_changed

    def _read(self, status: os.stat_result, reader: SecretReader) -> bool:
        if stat.S_ISDIR(status.st_mode):
            # The search hands over a folder that it could not list, for the reason to be raised here.
            os.scandir(self.path).close()
            return self._hold_nothing("")
        if not stat.S_ISREG(status.st_mode):
            # Reading a pipe would wait for its writer, and take what was meant for another reader.
            is_off = os.path.realpath(self.path) == os.devnull
            return self._hold_nothing("" if is_off else "is a pipe or a device, so it was not read")
        if status.st_size > MAX_FILE_BYTES:
            # A Keynote presentation is a `.key` too.
            too_large = f"is over the limit of {MAX_FILE_BYTES // MIB} MiB, so it was not read"
            return self._hold_nothing("" if self.format is Format.KEY else too_large)
        with Path(self.path).open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES)
        if content == self._content:
            return False
        self._parse(content, reader)
        self._content = content
        return True

    def _parse(self, content: bytes, reader: SecretReader) -> None:
        # It tells UTF-8, UTF-16 and UTF-32 apart, with a byte order mark or without, in any text that starts in ASCII.
        text = content.decode(json.detect_encoding(content), "replace")
        is_garbled = "\ufffd" in text or "\0" in text
        if is_garbled and self.format is Format.KEY:
            self._hold_nothing("")
            return
        origin = Origin.EXAMPLE_FILE if is_example(self.path) else Origin.SECRET_FILE
        # Windows PowerShell's `>>` appends UTF-16 to a file in UTF-8.
        self.secrets = reader.read_file(text.replace("\0", ""), self.path, self.format, origin)
        self.exists, self.problem = True, ""
        if is_garbled:
            self.problem = "is not all UTF-8 or all UTF-16, so a secret with other characters may be missed"
        elif lines := self.secrets.unread_lines:
            numbers = ", ".join(map(str, lines[:_LINES_NAMED])) + (" and more" if len(lines) > _LINES_NAMED else "")
            expected = "host:port:database:user:password" if self.format is Format.PGPASS else "NAME=value"
            self.problem = f"has no valid {expected} on line{'s' if len(lines) > 1 else ''} {numbers}"

    def _why_unread(self, error: OSError) -> str:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            # What is closed to this user is closed to the agent too.
            return "" if self.role is Role.FOREIGN else f"cannot be read ({describe(error)})"
        if self.role is not Role.FOREIGN and os.path.islink(self.path):  # noqa: PTH114
            return "is a link to a file that does not exist"
        return "does not exist" if self.role is Role.REQUIRED else ""

    def _hold_nothing(self, problem: str) -> bool:
        has_changed = self.exists or problem != self.problem
        if has_changed:
            self.secrets = HeldSecrets()
        self.problem, self.exists, self._stamp, self._content = problem, False, None, None
        return has_changed
