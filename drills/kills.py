"""`kill -9` at random points, while six gateways and two task commands share one store and one vault."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPException
from pathlib import Path
from random import Random

import psutil

from drills.scene import scene, store_problems, stored
from drills.trial import Trial
from tests.support.cli import COATCHECK, User
from tests.support.dialects import DIALECTS, Reply
from tests.support.gateway import Served
from tests.support.provider import PLACEHOLDER, Provider, Received
from tests.support.secrets import github_token

GATEWAYS, REPORTERS = 6, 2
GRACE_SECONDS = 1.0

_STATUSES = ("SENT", "WORKING", "DONE", "REVIEWING")
_MOST_TURNS = 200
_RESTORE = """
import json, sys
from coatcheck import Coatcheck
with Coatcheck(".") as project:
    json.dump([project.restore(text, session=session) for session, text in json.load(sys.stdin)], sys.stdout)
"""
_FINISHED_ANSWERS = """
SELECT body FROM texts JOIN parts ON text_id = texts.id JOIN entries USING (session_id, seq)
JOIN turns ON turns.session_id = entries.session_id AND number = turn
WHERE role = 'assistant' AND turns.status = 'completed'
"""


class FairClock:
    """Runs slower while more threads want a processor than there are, since no program can write without one."""

    def __init__(self) -> None:
        self.now = 0.0
        self.stopped = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        last, cores = time.monotonic(), len(os.sched_getaffinity(0))
        while not self.stopped.wait(0.01):
            others = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0]) - 1
            last, before = time.monotonic(), last
            self.now += (last - before) * cores / max(others, cores)


@dataclass
class Promises:
    kills: list[int] = field(default_factory=list)
    placeholders: list[tuple[str, str, str]] = field(default_factory=list)
    """The session, what the provider received, and the value."""
    answers: dict[str, float] = field(default_factory=dict)
    """How long before the kill the agent had each."""
    receipts: list[tuple[str, int, str]] = field(default_factory=list)


def run(trial: Trial) -> str:
    promises, clock, each = Promises(), FairClock(), trial.size(8, 200) // (GATEWAYS + REPORTERS)
    with scene() as (user, _):
        workers = {f"gateway {n}": partial(_gateways, trial, n, user, clock, promises, each) for n in range(GATEWAYS)}
        workers |= {
            f"task {n}": partial(_reports, trial.random("task", n), user, promises, each) for n in range(REPORTERS)
        }
        trial.side_by_side(workers, len(workers))
        clock.stopped.set()
        trial.expect(not (problems := store_problems(user)), f"`store check` is not clean: {problems}")
        _check_placeholders(trial, user, promises)
        _check_receipts(trial, user, promises)
        kept = {body for (body,) in stored(user, _FINISHED_ANSWERS)}
    due = [answer for answer, age in promises.answers.items() if age > GRACE_SECONDS]
    for answer in due:
        trial.expect(answer in kept, f"{answer!r} was lost, {promises.answers[answer]:.1f} s after it finished")
    trial.expect(due and promises.receipts, "no turn or no receipt was due, so nothing was shown")
    oldest = max((age for answer, age in promises.answers.items() if answer not in kept), default=0)
    return (
        f"{len(promises.kills)} kills; {len(promises.placeholders)} placeholders, {len(promises.receipts)} receipts "
        f"and {len(due)} turns were due; the oldest turn lost was {oldest:.2f} s old"
    )


def _gateways(trial: Trial, number: int, user: User, clock: FairClock, promises: Promises, kills: int) -> None:
    for life in range(kills):
        random = trial.random("gateway", number, life)
        if number == life % GATEWAYS:
            _kill_at_work(random, user, promises, "vault", "serve", "--port=0")
            continue
        with Provider() as provider, Served(user, provider) as served:
            talker = _Talker(served, f"g{number}-{life}", clock, promises)
            end = clock.now + random.uniform(0.1, 3)
            talking = threading.Thread(target=talker.talk, args=(trial, random))
            talking.start()
            while clock.now < end:
                time.sleep(0.003)
            trial.expect(talking.is_alive(), f"session {talker.session} broke off before the kill")
            killed_at = clock.now
            served.stop(kill=True)
            talking.join()
        promises.kills.append(served.process.pid)
        promises.answers.update({answer: killed_at - at for answer, at in talker.finished.items()})


@dataclass
class _Talker:
    """No conversation is resumed, since its next request would fill in whatever was lost."""

    served: Served
    session: str
    clock: FairClock
    promises: Promises
    finished: dict[str, float] = field(default_factory=dict)

    def talk(self, trial: Trial, random: Random) -> None:
        client = self.served.client(random.choice(DIALECTS), {"x-coatcheck-session": self.session})
        conversation: list[str | Reply] = []
        with trial.surviving(f"session {self.session}"), suppress(OSError, HTTPException):
            for turn in range(_MOST_TURNS):
                secret, answer = github_token(random.random()), f"Answer {turn} of {self.session}."
                conversation.append(f"Step {turn} takes {secret}")
                conversation.append(client.ask(conversation, partial(self._answer, secret, answer)))
                self.finished[answer] = self.clock.now
                pause = self.clock.now + random.uniform(0.02, 0.3)
                while self.clock.now < pause and self.served.process.returncode is None:
                    time.sleep(0.01)

    def _answer(self, secret: str, answer: str, received: Received) -> Reply:
        newest = PLACEHOLDER.findall(received.raw.decode().rpartition(" takes ")[2])[0]
        self.promises.placeholders.append((self.session, newest, secret))
        return Reply(answer)


def _reports(random: Random, user: User, promises: Promises, kills: int) -> None:
    created = user.run("task", "create", "Drill", "--planner", "codex", "--implementer", "claude")
    assert created.returncode == 0, created.stderr
    task = created.stdout.strip()
    for _ in range(kills):
        *undisturbed, last = _STATUSES[: random.randint(2, len(_STATUSES))]
        step = ["send", task, "Go on"]
        for following in (*undisturbed[1:], last):
            done = user.run("task", *step, "--json")
            assert done.returncode == 0, done.stderr
            receipt = json.loads(done.stdout)
            promises.receipts.append((task, receipt["revision"], receipt["status"]))
            step = ["report", task, str(receipt["round"]), following, "So far"]
        if printed := _kill_at_work(random, user, promises, "store.db", "task", *step, "--json"):
            promises.receipts.append((task, json.loads(printed)["revision"], last))


def _kill_at_work(random: Random, user: User, promises: Promises, file: str, *arguments: str) -> bytes:
    """Most of a short life is imports, so the time runs from when the process opens that file."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen([COATCHECK, *arguments], cwd=user.project, env=user.env, **pipes) as process:
        deadline = time.monotonic() + 60
        with suppress(psutil.Error):
            while process.poll() is None and time.monotonic() < deadline:
                if any(f"{user.state}/{file}" in opened.path for opened in process.open_files()):
                    break
                time.sleep(0.005)
            time.sleep(random.uniform(0, 0.08))
            process.kill()
        printed: bytes = process.stdout.read()
        if process.wait() < 0:
            promises.kills.append(process.pid)
    return printed


def _check_placeholders(trial: Trial, user: User, promises: Promises) -> None:
    asked = json.dumps([each[:2] for each in promises.placeholders])
    done = subprocess.run(
        [sys.executable, "-c", _RESTORE], input=asked, text=True, cwd=user.project, env=user.env, capture_output=True
    )
    assert done.returncode == 0, done.stderr[-300:]
    for (session, placeholder, value), restored in zip(promises.placeholders, json.loads(done.stdout), strict=True):
        trial.expect(restored == value, f"{placeholder} was issued to session {session}, and no longer restores")


def _check_receipts(trial: Trial, user: User, promises: Promises) -> None:
    kept = set()
    for task in {task for task, _, _ in promises.receipts}:
        events = json.loads(user.run("task", "show", task, "--json").stdout)["events"]
        kept |= {(task, event["revision"], event["new_status"]) for event in events}
    for task, revision, status in promises.receipts:
        trial.expect((task, revision, status) in kept, f"the receipt {status}, revision {revision} of {task}, was lost")
