"""Ctrl-Z on one process must not hold up the others."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest

from coatcheck.model.errors import VaultError
from coatcheck.vault import database
from coatcheck.vault.database import Database

WRITER = """
import sys, pathlib
from coatcheck.model import locks
from coatcheck.vault.database import Database

locks.defer_stops()
vault = Database.open(pathlib.Path(sys.argv[1]), None)
with vault.writing():
    print(flush=True)
    sys.stdin.readline()
while True:
    with vault.writing():
        pass
"""


@contextmanager
def writer_in_a_transaction(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, folder], process_group=0, **pipes) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def wait_until_stopped(process):
    while psutil.Process(process.pid).status() != psutil.STATUS_STOPPED:
        time.sleep(0.01)


def test_a_stop_waits_for_the_open_transaction_and_lets_no_other_begin(tmp_path):
    with writer_in_a_transaction(tmp_path) as writer:
        writer.send_signal(signal.SIGTSTP)
        writer.stdin.close()
        wait_until_stopped(writer)
        with closing(sqlite3.connect(tmp_path / "vault.db", timeout=0)) as other:
            assert other.execute("BEGIN IMMEDIATE").connection.in_transaction


def test_the_holder_of_a_lock_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.05)
    with writer_in_a_transaction(tmp_path) as writer, closing(Database.open(tmp_path, None)) as vault:
        writer.send_signal(signal.SIGSTOP)
        wait_until_stopped(writer)
        with pytest.raises(VaultError, match=rf"locked by process {writer.pid} .* which is stopped"), vault.writing():
            pass
