"""Storage that fails. Masking goes on or refuses, no secret is sent, the cause is named, and work resumes after."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from drills.disks import filled, read_only, small_disk
from drills.scene import scene, store_problems
from drills.trial import Trial
from tests.support.cli import User
from tests.support.dialects import ANTHROPIC
from tests.support.gateway import Served
from tests.support.postgres import Postgres
from tests.support.provider import Provider
from tests.support.secrets import github_token

_STORE, _VAULT = "store.db", "vault/vault.db"
_PATIENCE_SECONDS = 30


@dataclass
class Case:
    trial: Trial
    name: str
    user: User
    provider: Provider
    secrets: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def expect(self, holds: object, otherwise: str) -> None:
        self.trial.expect(holds, f"{self.name}: {otherwise}")

    def serve(self) -> Served:
        return Served(self.user, self.provider)

    def ask(self, served: Served) -> int:
        """Each has a new secret, so that it needs the vault."""
        self.secrets.append(github_token(self.trial.random(self.name, len(self.secrets)).random()))
        before, client = len(self.provider.received), served.client()
        response = client.send(ANTHROPIC.path(False), ANTHROPIC.request([f"Use {self.secrets[-1]}"]))
        answer, status = response.read().decode(), int(response.status)
        client.connection.close()
        if status != 200:
            self.refusals.append(answer)
            self.expect(len(self.provider.received) == before, "a request was refused, and yet sent")
        return status

    def works(self, served: Served, when: str) -> None:
        self.expect(self.ask(served) == 200, f"a request was refused {when}: {self.refusals[-1:]}")

    def session(self) -> None:
        with self.serve() as served:
            self.works(served, "while all was well")

    def try_session(self) -> None:
        """Refusing to start is a refusal too."""
        try:
            served = self.serve()
        except AssertionError:
            return
        with served:
            self.ask(served)

    @property
    def told(self) -> str:
        return "\n".join([(self.user.folder / "serve.log").read_text(), *self.refusals])

    def names(self, cause: str) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not re.search(cause, self.told) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.expect(re.search(cause, self.told), f"the cause (/{cause}/) is not named in {self.told[-300:]!r}")

    def recovered(self, sessions: int) -> None:
        listed = json.loads(self.user.run("history", "list", "--json").stdout or "[]")
        self.expect(len(listed) >= sessions, f"history has {len(listed)} sessions afterwards, not {sessions}")
        self.expect(not (problems := store_problems(self.user)), f"`store check` is not clean: {problems}")


def full_disk(case: Case) -> None:
    with small_disk(case.user.state):
        case.session()
        with case.serve() as served:
            with filled(case.user.state):
                for _ in range(3):
                    case.ask(served)
                case.names("disk is full|No space left")
            case.works(served, "once there was room again")
        case.recovered(2)


def full_disk_at_start(case: Case) -> None:
    with small_disk(case.user.state):
        with filled(case.user.state):
            case.try_session()
            case.names("disk is full|No space left")
        case.session()
        case.recovered(1)


def read_only_folder(case: Case, settings: str) -> None:
    with small_disk(case.user.state):
        case.user.configure(settings)
        case.session()
        with read_only(case.user.state):
            case.try_session()
            case.names("(?i)read-?only")


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    with closing(sqlite3.connect(file, isolation_level=None, timeout=_PATIENCE_SECONDS)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        yield


def locked(case: Case, file: str) -> None:
    case.session()
    with case.serve() as served:
        with _locked(case.user.state / file):
            case.expect(case.ask(served) == 200 or file == _VAULT, "masking waited for history")
            case.names("locked")
        case.works(served, "after the lock had gone")
    case.recovered(2)


def damaged(case: Case, file: str, how: str) -> None:
    case.session()
    path, random = case.user.state / file, case.trial.random(case.name)
    data = path.read_bytes()
    kept = {"overwritten": 0, "overwritten past its first page": 4096, "cut off": random.randrange(200, 8192)}[how]
    path.write_bytes(data[:kept] + (b"" if how == "cut off" else random.randbytes(len(data) - kept)))
    case.try_session()
    case.names("damaged|malformed|not a database")
    case.expect(file == _VAULT or len(case.provider.received) == 2, "masking stopped, though only history is damaged")
    case.expect(store_problems(case.user), "`store check` finds nothing wrong")


def postgres_restarted(case: Case) -> None:
    with Postgres() as server:
        case.user.extra_env["COATCHECK_STORE_URL"] = server.new_store()
        case.expect(not (problems := store_problems(case.user)), f"the server cannot be used: {problems}")
        restarts = case.trial.size(1, 10)
        with case.serve() as served:
            for _ in range(restarts):
                case.works(served, "before the restart")
                time.sleep(case.trial.random(case.name, len(case.secrets)).uniform(0, 1))
                with server.away():
                    case.works(served, "while the server was away")
                    case.names("PostgreSQL|server")
                case.works(served, "after the restart")
        case.recovered(3 * restarts)
        case.expect(not any(secret in server.log.read_text() for secret in case.secrets), "the server got a secret")


Cases = dict[str, Callable[[Case], None]]
ON_OWN_DISK: Cases = {
    "a full disk": full_disk,
    "a full disk at the first start": full_disk_at_start,
    "a read-only folder": partial(read_only_folder, settings=""),
    "a read-only folder, with the vault in memory": partial(read_only_folder, settings="vault.persist = false"),
}
OTHERS: Cases = {
    "PostgreSQL restarted": postgres_restarted,
    **{f"{file} locked": partial(locked, file=file) for file in (_VAULT, _STORE)},
    **{
        f"{file} {how}": partial(damaged, file=file, how=how)
        for file in (_STORE, _VAULT)
        for how in ("overwritten", "overwritten past its first page", "cut off")
    },
}


def run(trial: Trial) -> str:
    names = [name for name in OTHERS if not (trial.short and name.endswith(("overwritten", "cut off")))]
    cases = {name: partial(_run_case, trial, name) for name in names}
    trial.side_by_side({"the small disks": partial(_in_own_namespace, trial), **cases}, 4)
    return f"{len(ON_OWN_DISK) + len(names)} faults"


def _run_case(trial: Trial, name: str) -> None:
    with scene() as (user, provider):
        case = Case(trial, name, user, provider)
        (ON_OWN_DISK | OTHERS)[name](case)
        case.expect(not any(map(provider.saw, case.secrets)), "the provider got a secret")
        case.expect(not any(secret in case.told for secret in case.secrets), "a message holds a secret")
        case.expect("Traceback" not in case.told, f"the gateway printed a traceback: {case.told[-300:]!r}")


def _in_own_namespace(trial: Trial) -> None:
    command = ["unshare", "-rm", sys.executable, "-m", __name__, str(trial.seed)]
    done = subprocess.run(command, env={"PATH": os.defpath}, cwd=Path(__file__).parents[1], capture_output=True)
    assert done.returncode == 0, done.stderr[-300:]
    trial.failures += json.loads(done.stdout)


if __name__ == "__main__":
    inner = Trial(int(sys.argv[1]), short=True)
    inner.side_by_side({name: partial(_run_case, inner, name) for name in ON_OWN_DISK}, 2)
    print(json.dumps(inner.failures))
