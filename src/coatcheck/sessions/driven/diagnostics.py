"""What each adapter's driver last reported about its protocol, for `debug adapter`. None of it is content."""

import time
from contextlib import suppress
from pathlib import Path

from coatcheck.config.private_files import make_private_folders, replace_file
from coatcheck.model import jsonio
from coatcheck.model.jsonio import JsonObject


def keep_diagnostics(home: Path, adapter: str, facts: JsonObject) -> None:
    with suppress(OSError):
        make_private_folders(home / "adapters")
        replace_file(home / "adapters" / f"{adapter}.json", jsonio.dumps({"ended_at": time.time(), **facts}))


def last_diagnostics(home: Path, adapter: str) -> JsonObject | None:
    try:
        return jsonio.member(jsonio.loads_or_none((home / "adapters" / f"{adapter}.json").read_bytes())) or None
    except FileNotFoundError:
        return None
