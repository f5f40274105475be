import json
import os
from collections import Counter
from pathlib import Path
from random import Random

import phonenumbers
import pytest
from stdnum import iban, luhn
from stdnum.us import ssn

from coatcheck import Finding
from evaluation import documented, recall, report
from evaluation.__main__ import main
from evaluation.corpora import Corpus
from evaluation.examples import CONTEXTUAL, HELD_OUT, OPEN, TOKENS, Example, all_examples
from evaluation.false_alarms import measure_false_alarms
from evaluation.outputs import Case
from evaluation.personal import PERSONAL
from evaluation.scanner import isolated_scan
from evaluation.values import fill


@pytest.fixture(scope="module")
def examples():
    return all_examples()


def finding(text, start, end, kind="SECRET"):
    return Finding(kind, "rule", start, end, text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start))


@pytest.mark.parametrize(
    ("spans", "found"),
    [
        ([(2, 8)], True),
        ([(0, 10)], True),
        ([(2, 5), (5, 8)], True),
        ([(3, 8)], False),
        ([(2, 7)], False),
        ([(2, 4), (5, 8)], False),
        ([], False),
    ],
)
def test_a_secret_is_found_only_if_all_of_it_is_covered(spans, found):
    example = Example(TOKENS, "template", "0123456789", 2, 8)
    assert recall.is_found(example, lambda text, command: [finding(text, *span) for span in spans]) is found


def test_a_constant_prefix_is_outside_the_secret(examples):
    example = next(example for example in examples if example.template.endswith("github classic token"))
    assert example.text[: example.start].endswith("ghp_")
    assert example.end - example.start == 36


def test_the_set_is_broad_repeatable_and_evenly_split(examples):
    assert examples == all_examples()
    templates = Counter(family for family, _ in {(example.family, example.template) for example in examples})
    assert templates[TOKENS] >= 250
    assert templates[CONTEXTUAL] >= 300
    assert templates.keys() == set(recall.FAMILIES[2:])
    for family in templates:
        halves = [example.half for example in examples if example.family == family]
        assert 0.25 <= halves.count(OPEN) / len(halves) <= 0.75


@pytest.mark.parametrize(
    ("generator", "is_valid"),
    [
        ("card", lambda value: luhn.is_valid(value.replace(" ", "").replace("-", ""))),
        ("iban", lambda value: iban.is_valid(value, check_country=False)),
        ("dashed", ssn.is_valid),
        ("international", lambda value: phonenumbers.is_valid_number(phonenumbers.parse(value))),
        ("american", lambda value: phonenumbers.is_valid_number(phonenumbers.parse(value, "US"))),
    ],
)
def test_personal_data_is_valid(generator, is_valid):
    random = Random(0)
    assert all(is_valid(PERSONAL[generator](random)) for _ in range(200))


def test_held_out_misses_are_counted_but_never_listed(examples):
    rows = recall.measure_recall(examples, lambda text, command: [])
    assert not any(row.found or row.met for row in rows)
    listed = set(report.mistakes(rows, []))
    assert {example.half for example in examples if f"- {example.template}" in listed} == {OPEN}
    assert {row.half for row in rows} == {OPEN, HELD_OUT}


def test_each_changed_line_counts_once_and_only_addresses_are_set_aside(tmp_path):
    text = "one two\nkim@acme.org\nicon@2x.png\nbegin\nend\nclean"
    (tmp_path / "code.py").write_text(text)
    values = [("one", "SECRET"), ("two", "SECRET"), ("begin\nend", "SECRET")]
    values += [("kim@acme.org", "EMAIL"), ("icon@2x.png", "EMAIL")]
    findings = [finding(text, text.index(value), text.index(value) + len(value), kind) for value, kind in values]
    alarms = measure_false_alarms(Corpus("Pinned packages", [tmp_path / "code.py"]), lambda text: findings)
    assert sorted(line.number for line in alarms.changed) == [1, 3, 4, 5]
    assert alarms.lines == 6


@pytest.mark.parametrize(("more", "met"), [(0, True), (1, False)])
def test_one_false_alarm_more_than_documented_misses_the_target(tmp_path, more, met):
    lines = int(documented.figures("Pinned packages")[1]) + more
    (tmp_path / "code.py").write_text("x\n" * lines)
    corpus = Corpus("Pinned packages", [tmp_path / "code.py"])
    assert measure_false_alarms(corpus, lambda text: [finding(text, 0, len(text) - 1)]).met is met


@pytest.mark.parametrize(("masked", "passes"), [((2, 6), True), ((1, 7), True), ((2, 5), False), ((0, 6), False)])
def test_an_output_passes_only_if_its_secret_and_no_other_word_is_masked(masked, passes):
    assert Case(OPEN, "", "", "a=1234 b", frozenset(range(2, 6))).passes(set(range(*masked))) is passes


def test_a_missing_corpus_misses_its_target():
    assert not measure_false_alarms(Corpus("Pinned packages", []), lambda text: []).met


def test_the_environment_does_not_help(monkeypatch):
    value, home = fill("{a20}", Random(0)), Path.home()
    monkeypatch.setenv("DB_PASSWORD", value)
    with isolated_scan() as scan:
        assert scan(f"it was {value}") == []
        assert Path.home() != home
    assert os.environ["DB_PASSWORD"] == value


def test_recall_reaches_its_targets(capsys):
    status = main(["--recall-only", "--json"])
    rows = json.loads(capsys.readouterr().out)["recall"]
    assert len(rows) == 2 * len(recall.FAMILIES)
    assert [row for row in rows if row["percent"] < row["target"]] == []
    assert status == 0


def test_a_missed_target_fails_the_command(monkeypatch, capsys):
    unnamed = Example("email", "template", "no address", 0, 2)
    monkeypatch.setattr("evaluation.__main__.all_examples", lambda: [unnamed])
    monkeypatch.setattr("evaluation.__main__.all_cases", list)
    assert main(["--recall-only"]) == 1
    assert "MISSED" in capsys.readouterr().out
