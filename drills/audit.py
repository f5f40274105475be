"""Values that are learned only after some went out in clear. The audit names just those, and the store loses them."""

import json
from random import Random

import zstandard

from drills.scene import scene, store_problems, stored
from drills.trial import Trial
from tests.support.cli import User
from tests.support.dialects import DIALECTS
from tests.support.gateway import Served
from tests.support.secrets import random_text

_VALUES_A_USER = 16
_TURNS_A_RUN = 10
_RUNS = 2


def run(trial: Trial) -> str:
    users, exposed = trial.size(1, 60), 0
    for number in range(users):
        with trial.surviving(f"user {number}"):
            exposed += _one_user(trial, number)
    trial.expect(0 < exposed < users * _VALUES_A_USER, f"{exposed} values were exposed, so the drill shows little")
    return f"{users * _VALUES_A_USER:,} late secrets, of which {exposed:,} had gone out in clear"


def _one_user(trial: Trial, number: int) -> int:
    """Returns how many values the provider received."""
    random = trial.random(number)
    values = {f"BOX_{n}_SECRET": random_text(random.random(), 14).lower() for n in range(_VALUES_A_USER)}
    unknown = list(values)
    with scene() as (user, provider):
        for _ in range(_RUNS):
            with Served(user, provider) as served:
                talks = [(served.client(dialect), []) for dialect in random.sample(DIALECTS, 3)]
                for _ in range(_TURNS_A_RUN):
                    if unknown and random.random() < 0.5:
                        _write_to_file(user, unknown.pop(random.randrange(len(unknown))), values)
                    client, conversation = random.choice(talks)
                    conversation.append(f"See [{random.choice(list(values.values()))}]")
                    conversation.append(client.ask(conversation, stream=random.random() < 0.5))
            _learn_between_runs(user, random, unknown, values)
        for name in unknown:
            _write_to_file(user, name, values)
        received = {name for name, value in values.items() if provider.saw(value)}
        result = user.run("audit", "--json")
        named = {secret["label"] for secret in json.loads(result.stdout) if secret["exposures"]}
        trial.expect(named == received, f"user {number}: the audit is wrong about {sorted(named ^ received)}")
        trial.expect(result.returncode == bool(received), f"user {number}: `audit` exits with {result.returncode}")
        left = b"".join([result.stdout.encode(), *_contents(user)])
        kept = [name for name, value in values.items() if value.encode() in left]
        trial.expect(not kept, f"user {number}: the store or the audit holds {kept}")
        trial.expect(not (problems := store_problems(user)), f"user {number}: `store check` is not clean: {problems}")
    return len(received)


def _write_to_file(user: User, name: str, values: dict[str, str]) -> None:
    (user.project / f".env.{name.lower()}").write_text(f"{name}={values[name]}\n")


def _learn_between_runs(user: User, random: Random, unknown: list[str], values: dict[str, str]) -> None:
    """The environment's secrets never enter the vault, so they take another way to the scrubber."""
    for name in random.sample(unknown, min(2, len(unknown))):
        unknown.remove(name)
        user.extra_env[name] = values[name]


def _contents(user: User) -> list[bytes]:
    files = [file.read_bytes() for file in user.state.rglob("*") if file.is_file()]
    return files + [zstandard.decompress(data) for (data,) in stored(user, "SELECT data FROM chunks")]
