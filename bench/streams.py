"""Many streams at once, and one stream beside a large request."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from statistics import median

from bench import subjects
from bench.conversations import Conversation, env_file
from bench.provider import FILLER
from bench.subjects import MB, Subject
from tests.support.dialects import ANTHROPIC, unframe
from tests.support.secrets import github_token

STREAMS = 64
EVENTS = 100
EVENT_SECONDS = 0.02
ROUNDS = 5
_TICK_SECONDS = 0.005


def _asking_for(word: str) -> bytes:
    return json.dumps(ANTHROPIC.request([f"Now echo {word} please."], stream=True)).encode()


def _seconds_for_streams(subject: Subject, seed: int) -> float:
    tokens = [github_token(f"{seed} {number}") for number in range(STREAMS)]

    def stream(token: str) -> bytes:
        return subject.open(_asking_for(token), token[-12:], f"?events={EVENTS}&pause={EVENT_SECONDS}").read()

    began = time.perf_counter()
    with ThreadPoolExecutor(STREAMS) as pool:
        replies = list(pool.map(stream, tokens))
    elapsed = time.perf_counter() - began
    if [ANTHROPIC.read_events(unframe(raw)).text for raw in replies] != [FILLER * EVENTS + token for token in tokens]:
        raise SystemExit(f"{subject.name} did not answer every stream exactly")
    subject.settle()
    return elapsed


def _longest_pause(subject: Subject, seed: int) -> float:
    """From before the large request is sent until it has been recorded."""
    large = Conversation(10 * MB, seed)
    body, arrivals = large.body(), []
    live = subject.open(_asking_for("nothing"), "live", f"?events=5000&pause={_TICK_SECONDS}")
    sender = threading.Thread(target=lambda: (subject.seconds_for(body, large.session), time.sleep(3)))
    sender.start()
    while sender.is_alive() and live.readline():
        arrivals.append(time.perf_counter())
    live.close()
    subject.settle()
    return max(later - earlier for earlier, later in pairwise(arrivals)) - _TICK_SECONDS


def main() -> None:
    with subjects.no_gateway() as direct, subjects.coatcheck(direct, env_file()) as ours:
        _seconds_for_streams(ours, -1)
        ratios = [_seconds_for_streams(ours, seed) / _seconds_for_streams(direct, seed) for seed in range(ROUNDS)]
        print(f"{STREAMS} concurrent streams, all exact: {median(ratios):.2f} times the wall time with no gateway")
        pauses = [1000 * _longest_pause(ours, seed) for seed in range(ROUNDS)]
        print(
            f"Longest pause in a stream beside a new 10 MB request: {median(pauses):.0f} ms (worst {max(pauses):.0f})"
        )


if __name__ == "__main__":
    main()
