"""A made-up user with a scripted provider, and what they leave behind."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tests.support.cli import User
from tests.support.provider import Provider


@contextmanager
def scene() -> Iterator[tuple[User, Provider]]:
    with tempfile.TemporaryDirectory(prefix="coatcheck-drill-") as folder, Provider() as provider:
        yield User(Path(folder)), provider


def stored(user: User, query: str) -> list[Any]:
    """Read without the product's own readers, which mask what they show."""
    with closing(sqlite3.connect(f"file:{user.state / 'store.db'}?mode=ro", uri=True, timeout=60)) as store:
        return store.execute(query).fetchall()


def store_problems(user: User) -> str:
    checked = user.run("store", "check")
    return " ".join(f"exit {checked.returncode}: {checked.stdout} {checked.stderr}".split()) * bool(checked.returncode)
