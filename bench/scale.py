"""What happens at ten times the usual size. Times are the gateway's CPU time, its background work included.

Run it with `python -m bench.scale [PART...]`.
"""

import json
import resource
import sys
import time
import uuid
from collections.abc import Callable
from statistics import median

from bench import subjects, tables
from bench.conversations import Conversation, env_file
from bench.subjects import Subject
from coatcheck.gateway.memory import IDLE_SECONDS
from tests.support.cli import User
from tests.support.dialects import ANTHROPIC, Call, Reply, Result
from tests.support.secrets import github_token

# A gateway begins its upkeep after a second without requests.
_QUIET_SECONDS = 2.5
_TARGET_MB = 130


def _body(result: str, *later: object) -> bytes:
    call = Call("Bash", {"command": "cat export.csv"}, "call_1")
    turns = ["Look at the export.", Reply("", [call]), Result(call, result), *later]
    return json.dumps(ANTHROPIC.request(turns, stream=True)).encode()


def _cpu_for(subject: Subject, body: bytes, session: str) -> float:
    before = subject.cpu_seconds()
    subject.seconds_for(body, session)
    subject.settle(_QUIET_SECONDS)
    return subject.cpu_seconds() - before


def _warmed(subject: Subject) -> None:
    _cpu_for(subject, _body(tables.customers(3, -1)), "warm")


def customers(direct: Subject) -> bool:
    seconds = {}
    for count in (1_200, 12_000):
        with subjects.coatcheck(direct, env_file()) as ours:
            _warmed(ours)
            table = tables.customers(count, count)
            seconds[count] = _cpu_for(ours, _body(table), "csv")
            following = _cpu_for(ours, _body(table, Reply("It lists customers."), "Count them."), "csv")
            sent = ours.open(_body(table), "csv", "?mirror=1").read().decode()
            if any(cell in sent for row in table.splitlines()[1::50] for cell in row.split(",")[2:4]):
                sys.exit("the table was not masked")
    growth, share = seconds[12_000] / seconds[1_200], following / seconds[12_000]
    print(f"A CSV of 12,000 customers: {seconds[12_000]:.1f} s, {growth:.1f} times 1,200 (targets: 5 s, 12 times)")
    print(f"The turn after it: {following:.2f} s, {share:.1%} of the first (target: 5%)")
    return seconds[12_000] <= 5 and growth <= 12 and share < 0.05


def new_token(direct: Subject) -> bool:
    seconds = {}
    with subjects.scratch_user() as user:
        (user.project / ".env").write_text(env_file())
        with subjects.serving(direct, user) as ours:
            for stored, sessions in ((0, 100), (100, 1_000)):
                for seed in range(stored, sessions):
                    conversation = Conversation(20_000, seed, new_tokens=0)
                    ours.seconds_for(conversation.body(), conversation.session)
                ours.settle(_QUIET_SECONDS)
                tokens = (github_token(uuid.uuid4().hex) for _ in range(5))
                seconds[sessions] = median(_cpu_for(ours, _body(token), str(uuid.uuid4())) for token in tokens)
        # The first finishes what the gateway has left, so that the second is one sweep.
        _, sweep = (_cpu_of_command(user, "history", "scrub", "--pending") for _ in range(2))
        sweep -= _cpu_of_command(user, "history", "list")
    ratio = seconds[1_000] / seconds[100]
    print(f"One new token with 1,000 stored sessions: {seconds[1_000]:.2f} s, {ratio:.1f} times 100 (target: 2 times)")
    print(f"That includes one share of the sweep. A whole sweep, which any number of tokens share: {sweep:.1f} s")
    return ratio <= 2


def _cpu_of_command(user: User, *arguments: str) -> float:
    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return children.ru_utime + children.ru_stime

    before = used()
    user.run(*arguments).check_returncode()
    return used() - before


def signed_urls(direct: Subject) -> bool:
    def first_turn() -> tuple[float, float]:
        began, conversation = time.perf_counter(), Conversation(20_000, 0, new_tokens=0)
        with subjects.serving(direct, user) as ours:
            ours.seconds_for(conversation.body(), conversation.session)
            elapsed = time.perf_counter() - began
            ours.settle(_QUIET_SECONDS)
            return elapsed, ours.megabytes()

    with subjects.scratch_user() as user:
        (user.project / ".env").write_text(env_file())
        before = median(first_turn()[0] for _ in range(5))
        with subjects.serving(direct, user) as ours:
            for seed in range(50):
                ours.seconds_for(_body(tables.signed_urls(1_000, seed)), str(uuid.uuid4()))
            ours.settle(_QUIET_SECONDS)
        after, megabytes = map(median, zip(*(first_turn() for _ in range(5)), strict=True))
    print(
        f"Launch and first turn after 50,000 signed URLs: {after:.2f} s of wall time, {after / before:.2f} times "
        f"that before, and {megabytes:.0f} MB (targets: 1.3 times, {_TARGET_MB} MB)"
    )
    return after / before <= 1.3 and megabytes <= _TARGET_MB


def ended_sessions(direct: Subject) -> bool:
    with subjects.coatcheck(direct, env_file()) as ours:
        for seed in range(12):
            ours.seconds_for(_body(tables.customers(4_000 // tables.VALUES_A_CUSTOMER, seed)), str(uuid.uuid4()))
            ours.settle()
        time.sleep(IDLE_SECONDS + 5)
        megabytes = ours.megabytes()
    print(f"serve after 12 ended sessions of 4,000 values: {megabytes:.0f} MB (target: {_TARGET_MB} MB)")
    return megabytes < _TARGET_MB


PARTS: dict[str, Callable[[Subject], bool]] = {
    part.__name__: part for part in (customers, new_token, signed_urls, ended_sessions)
}

if __name__ == "__main__":
    with subjects.no_gateway() as provider:
        results = [PARTS[name](provider) for name in sys.argv[1:] or PARTS]
    sys.exit(0 if all(results) else "a target was missed")
