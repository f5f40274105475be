"""Whole calls: the ordinary ones pass, the misplaced ones are blocked, and each program does what its table shows."""

import json
import random
from pathlib import Path

from coatcheck.masking.destinations.programs import programs_by_name
from tests.support.shop import VALUES


def calls_in(name):
    return (Path(__file__).parent / name).read_text().rstrip("\n").split("\n\n")[1:]


def test_no_ordinary_call_is_blocked(shop):
    session, calls, blocked = shop.session(), calls_in("ordinary.txt"), {}
    for call in calls:
        outcome = session.calls(call)
        if outcome and outcome.block:
            blocked[call] = outcome.reason
        elif "§" in call:
            assert "MASKED_" not in json.dumps(session.delivered.arguments), call
            assert outcome and outcome.uses, call
    assert blocked == {}
    assert len(calls) >= 150


def test_every_misplaced_call_is_blocked_for_its_own_reason(shop):
    session, wrong = shop.session(), {}
    for line in calls_in("misplaced.txt"):
        expected, _, call = line.partition(" | ")
        outcome = session.calls(call)
        block = outcome and outcome.block
        found = block and f"{block.cause} {block.destination.name if block.destination else ''}".strip()
        if found != expected:
            wrong[call] = found
        told = repr([session.delivered if block else None, outcome]).lower()
        assert not [name for name, value in VALUES.items() if value.lower() in told], call
    assert wrong == {}


def test_each_program_does_what_its_examples_show(shop):
    shop.write(".env", f"PORT=3000\nKEY={VALUES['BILLING_TOKEN']}\n")
    session, wrong = shop.session(reads=[".env"]), {}
    tables = {id(table): table for tables in programs_by_name().values() for table in tables}
    for table in tables.values():
        assert table.examples, table.names
        for command, expected in table.examples:
            outcome = session.calls(command.replace("§", "§KEY"))
            uses = (
                sorted(f"{use.destination.kind} {use.destination.name}".strip() for use in outcome.uses)
                if outcome
                else []
            )
            if ", ".join(uses) != ", ".join(sorted(filter(None, expected.split(", ")))):
                wrong[command] = uses
    assert wrong == {}


def test_a_garbled_command_is_decided_like_any_other(shop):
    calls = [line.partition(" | ")[2] for line in calls_in("misplaced.txt")] + calls_in("ordinary.txt")
    commands = [call.split(" ") for call in calls if ": " not in call.partition(" ")[0] + " "]
    odd = [
        "\0",
        "'",
        '"',
        "(",
        ")",
        "$(",
        "${",
        "|",
        ">",
        "\\",
        "~x",
        "*",
        "\ud83d",
        "\U000f0001",
        "a" * 300,
        "[::",
        "",
    ]
    session, chance = shop.session(), random.Random(15)
    restorer = session.request().restorer.calls
    for _ in range(400):
        words = [*chance.choice(commands), *chance.choice(commands)[: chance.randrange(6)]]
        for _ in range(chance.randrange(1, 4)):
            words[chance.randrange(len(words))] = chance.choice([*odd, *chance.choice(commands)])
        call = session.written("true; " + " ".join(words))
        delivered = restorer.restore(call)
        assert delivered.name.startswith("coatcheck_blocked_") or "MASKED_" not in delivered.arguments["command"], words
