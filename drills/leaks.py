"""Generated requests with planted secrets. None may reach the provider, the log or the store."""

import gzip
import json
from collections.abc import Iterable, Iterator
from random import Random

import zstandard
from ahocorasick_rs import BytesAhoCorasick

from drills.plants import PLACES, SPELLINGS, Planted, among_text, new_value, request_with
from drills.scene import scene, store_problems, stored
from drills.trial import Trial
from tests.support.cli import User
from tests.support.dialects import DIALECTS
from tests.support.gateway import Served
from tests.support.secrets import github_token

_KNOWN_VALUES = 40
_REQUESTS_A_SESSION = 5
# Few enough that no record is trimmed before it has been searched.
_REQUESTS_A_USER = 2000
_ENCODINGS = {"identity": bytes, "gzip": gzip.compress, "zstd": zstandard.compress}


def run(trial: Trial) -> str:
    count, planted, recorded = trial.size(400, 100_000), 0, 0
    for first in range(0, count, _REQUESTS_A_USER):
        random, giveaways = trial.random("values", first), {}
        values = [new_value(random) for _ in range(_KNOWN_VALUES)]
        with scene() as (user, provider):
            (user.project / ".env").write_text("".join(f"KEY{n}_SECRET='{value}'\n" for n, value in enumerate(values)))
            with Served(user, provider) as served:
                for number in range(first, min(first + _REQUESTS_A_USER, count)):
                    plants = _plants(trial.random(number), values)
                    planted += len(plants)
                    giveaways |= {plant.giveaway: f"request {number}, {how}" for how, plant in plants.values()}
                    _send(trial, served, number, plants)
            _search(trial, user, giveaways)
            recorded += stored(user, "SELECT count(*) FROM requests")[0][0]
    trial.expect(recorded > count / 2, f"only {recorded} requests were recorded, so the store shows little")
    return f"{count:,} requests with {planted:,} secrets, in {len(SPELLINGS) + 1} spellings and {len(PLACES)} places"


def _plants(random: Random, values: list[str]) -> dict[str, tuple[str, Planted]]:
    """Each of another value, so that finding one cannot help with the next."""
    plants = {}
    count = random.randint(1, 3)
    for place, value in zip(random.sample(PLACES, count), random.sample(values, count), strict=True):
        if random.random() < 0.03:
            token = github_token(random.random())
            plants[place] = f"a new token in the {place}", Planted(f"use {token} here", token[4:])
        else:
            spelling = random.choice(list(SPELLINGS))
            plant = SPELLINGS[spelling](value, random)
            plants[place] = f"{spelling} in the {place}", Planted(among_text(plant.text, random), plant.giveaway)
    return plants


def _send(trial: Trial, served: Served, number: int, plants: dict[str, tuple[str, Planted]]) -> None:
    random, session = trial.random("request", number), number // _REQUESTS_A_SESSION
    dialect, encoding = DIALECTS[session % len(DIALECTS)], random.choice(list(_ENCODINGS))
    texts = {place: plant.text for place, (_, plant) in plants.items()}
    path, body, headers = request_with(dialect, texts, stream=random.random() < 0.5)
    raw = _ENCODINGS[encoding](json.dumps(body, ensure_ascii=random.random() < 0.5).encode())
    client = served.client(dialect, {"x-coatcheck-session": f"s{session}", "content-encoding": encoding})
    received = client.forwarded(raw, path, headers)
    client.connection.close()
    served.provider.received.clear()
    seen = "\n".join([received.text, *received.headers.values()])
    for how, plant in plants.values():
        trial.expect(plant.giveaway not in seen, f"request {number}, {dialect}: the provider got {how}: {plant.text!r}")


def _search(trial: Trial, user: User, giveaways: dict[str, str]) -> None:
    pieces = list(giveaways)
    finder = BytesAhoCorasick([piece.encode() for piece in pieces])
    for where, contents in _left_behind(user):
        for found in {which for data in contents for which, _, _ in finder.find_matches_as_indexes(data)}:
            trial.expect(False, f"{where} holds a secret, last planted by {giveaways[pieces[found]]}")
    trial.expect(not (problems := store_problems(user)), f"`store check` is not clean: {problems}")


def _left_behind(user: User) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Files show what was deleted, and rows what is compressed or spread over pages."""
    for file in user.folder.rglob("*"):
        if file.is_file() and file.name != ".env":
            yield str(file.relative_to(user.folder)), [file.read_bytes()]
    yield "history", (body.encode() for (body,) in stored(user, "SELECT body FROM texts"))
    yield "a record", (zstandard.decompress(data) for (data,) in stored(user, "SELECT data FROM chunks"))
