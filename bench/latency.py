"""The latency that a gateway adds to new text and to the next turn, and how it grows."""

import sys
from collections import defaultdict
from statistics import median

from bench import subjects
from bench.conversations import Conversation, env_file
from bench.subjects import MB, Subject

ROUNDS = {MB // 10: 9, MB: 9, 10 * MB: 3}
STEPS = ("new text", "next turn", "next turn, sent at once")
TARGET_RATIOS = {STEPS[0]: 20, STEPS[1]: 150}
"""At 1 MB: how many times less than the peer."""


def measure(compared: list[Subject], direct: Subject, size: int) -> dict[tuple[str, str], float]:
    """Median milliseconds over those of no gateway, by subject and step. The subjects take turns."""
    times = defaultdict(list)
    for seed in range(ROUNDS[size]):
        for subject in (direct, *compared):
            first, second = Conversation(size, seed), Conversation(size, seed)
            for conversation, step in ((first, STEPS[1]), (second, STEPS[2])):
                opening = conversation.body()
                conversation.extend()
                following = conversation.body()
                times[subject.name, STEPS[0]].append(subject.seconds_for(opening, conversation.session))
                if step == STEPS[1]:
                    subject.settle()
                times[subject.name, step].append(subject.seconds_for(following, conversation.session))
                subject.settle()
    return {
        (name, step): 1000 * (median(each) - median(times[direct.name, step])) for (name, step), each in times.items()
    }


def check_masking(subject: Subject) -> None:
    conversation = Conversation(MB, 0)
    received = subject.open(conversation.body(), conversation.session, "?mirror=1").read().decode()
    if len(received) < MB or any(secret in received for secret in conversation.secrets):
        raise SystemExit("the provider did not get a masked request")
    subject.settle()


def main() -> bool:
    with (
        subjects.no_gateway() as direct,
        subjects.coatcheck(direct, env_file()) as ours,
        subjects.llm_redact_proxy(direct) as peer,
    ):
        check_masking(ours)
        print(f"{'Added ms':<34}{ours.name:>10}{peer.name:>18}{'ratio':>8}")
        added = {size: measure([ours, peer], direct, size) for size in ROUNDS}
        for size, figures in added.items():
            for step in STEPS:
                mine, theirs = figures[ours.name, step], figures[peer.name, step]
                print(f"{f'{size / MB:g} MB, {step}':<34}{mine:>10.1f}{theirs:>18.1f}{theirs / mine:>8.0f}")
        ratios = {step: added[MB][peer.name, step] / added[MB][ours.name, step] for step in TARGET_RATIOS}
        print("Targets at 1 MB:", ", ".join(f"{ratio} for {step}" for step, ratio in TARGET_RATIOS.items()))
        growth = added[10 * MB][ours.name, STEPS[0]] / added[MB][ours.name, STEPS[0]]
        print(f"10 MB against 1 MB: {growth:.1f} times the time, peak memory {ours.peak_megabytes():.0f} MB")

    with (
        subjects.no_gateway() as direct,
        subjects.coatcheck(direct, env_file()) as few,
        subjects.coatcheck(direct, env_file(10_000)) as many,
    ):
        few.name, many.name = "few", "many"
        check_masking(few)
        check_masking(many)
        figures = measure([few, many], direct, MB)
        for step in STEPS[:2]:
            print(f"10,000 known values against 10, {step}: {figures['many', step] / figures['few', step]:.2f} times")
    return all(ratios[step] >= target for step, target in TARGET_RATIOS.items())


if __name__ == "__main__":
    sys.exit(0 if main() else "a target was missed")
