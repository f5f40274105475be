"""A configuration file: reading it, and naming a place in it."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from coatcheck.model.errors import ConfigError, describe
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.limits import MIB

MAX_FILE_BYTES = MIB


@dataclass(frozen=True, slots=True)
class Source:
    path: Path

    def about(self, field: str, remark: str) -> str:
        return f"{self.path}: {field} {remark}"

    def error(self, field: str, problem: str) -> ConfigError:
        return ConfigError(self.about(field, problem))

    def parse_toml(self, content: bytes) -> JsonObject:
        try:
            return tomllib.loads(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise self.error("the file", "must be saved as UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            # tomllib gives the reason and the line. It quotes keys and control characters, never values.
            hint = ". Write patterns and paths in 'single quotes'" if str(error).startswith("Unescaped") else ""
            raise self.error("the file", f"is not valid TOML: {error}{hint}") from None
        except (RecursionError, ValueError):
            raise self.error("the file", "is nested too deeply, or holds too long a number") from None

    def read_json_member(self, key: str, notify: Callable[[str], None]) -> Json:
        """One key of another program's file, or None. A fault in a file without that key is not ours to report."""
        try:
            data = self.read()
        except ConfigError as error:
            # The other program cannot read it either, and it must not stop someone who never used that key.
            notify(f"{error}, so any {key} settings in it are not applied")
            return None
        try:
            document = json.loads(data)
        except (ValueError, RecursionError) as error:
            if f'"{key}"'.encode() not in data:
                return None
            place = (
                f" (at line {error.lineno}, column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
            )
            raise self.error(key, f"cannot be read, since the file is not valid JSON{place}") from None
        return document.get(key) if isinstance(document, dict) else None

    def read(self) -> bytes:
        try:
            if not self.path.is_file():
                # A link that leads nowhere once held settings; a pipe or a device would never end.
                if self.path.is_symlink() or self.path.exists():
                    raise self.error("the path", "does not lead to a regular file")
                return b""
            with self.path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise self.error("the file", f"cannot be read: {describe(error)}") from None
        if len(data) > MAX_FILE_BYTES:
            raise self.error("the file", f"is larger than {MAX_FILE_BYTES // MIB} MiB")
        return data


def join(table: str, key: str) -> str:
    """A dotted name. A stranger's key must not reach the terminal with its control characters."""
    name = key if re.fullmatch(r"[\w-]{1,60}", key, re.ASCII) else json.dumps(key[:60])
    return f"{table}.{name}" if table else name
