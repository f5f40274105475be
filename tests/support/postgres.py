"""A real PostgreSQL that the tests start themselves, reachable only through a socket in a private folder."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg

from tests.support.cli import require
from tests.support.secrets import random_text

PASSWORD = random_text("postgres", 12) + "@:/" + random_text("password", 12)

_SETTINGS = "listen_addresses = ''\nfsync = off\nshared_buffers = 16MB\nlog_statement = all\nautovacuum = off\n"


def _programs():
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    require(found, "PostgreSQL is not installed")
    return Path(found).resolve().parent


class Postgres:
    """Use it as a context manager. Its `log` holds every statement, with the parameters."""

    def __enter__(self):
        self._programs = _programs()
        # A socket's path must be short, and the server refuses to run as root.
        self.folder = Path(tempfile.mkdtemp(prefix="coatcheck-pg-", dir="/tmp"))
        self._account = "nobody" if os.geteuid() == 0 else None
        if self._account:
            shutil.chown(self.folder, self._account)
        self.data, self.log = self.folder / "data", self.folder / "log"
        self._run("initdb", "--username=admin", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        (self.data / "pg_hba.conf").write_text("local all admin trust\nlocal all all password\n")
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"{_SETTINGS}unix_socket_directories = '{self.folder}'\n")
        self.start()
        self.administer(f"CREATE ROLE team LOGIN PASSWORD '{PASSWORD}'")
        self._shared = self.new_database("stores", "OWNER team")
        self.administer("CREATE EXTENSION pg_trgm", self._shared)
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", f"--log={self.log}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    @contextmanager
    def away(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def new_database(self, name, options):
        """Its URL, for an ordinary role with a password."""
        self.administer(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return f"postgresql://team:{quote(PASSWORD, safe='')}@/{name}?host={self.folder}&port=5432"

    def new_store(self):
        """The URL of an empty schema, which is much quicker to make than a database."""
        name = "store_" + uuid.uuid4().hex[:12]
        self.administer(f"CREATE SCHEMA {name} AUTHORIZATION team", self._shared)
        return f"{self._shared}&options=-csearch_path%3D{name},public"

    def administer(self, statement, url="dbname=postgres"):
        with psycopg.connect(url, host=str(self.folder), port=5432, user="admin", autocommit=True) as db:
            result = db.execute(statement)
            return result.fetchall() if result.description else None

    def _run(self, program, *arguments):
        command = [self._programs / program, f"--pgdata={self.data}", *arguments]
        done = subprocess.run(command, user=self._account, cwd=self.folder, env={"LC_ALL": "C"}, capture_output=True)
        assert done.returncode == 0, done.stderr
