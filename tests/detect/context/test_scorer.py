import re
from pathlib import Path

import pytest

from coatcheck.detect import context
from coatcheck.detect.context import scorer
from coatcheck.detect.context.candidates import Place
from coatcheck.detect.context.doubts import _LOOKS
from coatcheck.detect.context.features import Form
from coatcheck.detect.detector import Detector
from coatcheck.detect.names import Grade
from coatcheck.model.settings import Settings
from evaluation.examples import OPEN
from evaluation.outputs import all_cases

DETECTOR = Detector(Settings())


def test_each_feature_has_a_weight_and_each_weight_a_feature():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(context.__file__).parent.rglob("*.py"))
    features = {
        *re.findall(r'"((?:name|source|doubt)\.[a-z-]+)"', source),
        *(f"name.{grade.name.lower()}" for grade in Grade),
        *(f"place.{place}" for place in Place),
        *(f"value.{form}" for form in Form),
        *(f"doubt.{look}" for look in _LOOKS),
    }
    assert features == scorer.WEIGHTS.keys()


def test_doubts_only_subtract():
    assert all(weight < 0 for name, weight in scorer.WEIGHTS.items() if name.startswith("doubt."))


def test_the_explanation_agrees_with_what_is_found():
    for case in [case for case in all_cases() if case.half == OPEN][::3]:
        text = case.text.encode()
        taken = {each.start for each in DETECTOR.explain(text, case.command) if each.is_secret}
        found = DETECTOR.scan(text, produced_by=case.command)
        assert {each.start for each in found if each.rule.startswith("context-") and each.encoding != "BASE64"} <= taken
        assert found or not taken, case.template


@pytest.mark.parametrize(
    ("line", "against"),
    [
        ("password = settings.db_password", "place.expression"),
        ("password: /run/secrets/db", "doubt.path"),
        ("existingSecret: shop-pg-v3", "doubt.names-a-secret"),
        ('"password": "Kennwort"', "doubt.translation"),
    ],
)
def test_a_candidate_that_is_passed_over_says_why(line, against):
    verdicts = DETECTOR.explain(line.encode())
    assert not any(each.is_secret for each in verdicts)
    assert any(against in each.evidence for each in verdicts)


def test_a_weight_decides(monkeypatch):
    text = b"password: /run/secrets/db"
    monkeypatch.setitem(scorer.WEIGHTS, "doubt.path", 0)
    monkeypatch.setitem(scorer.WEIGHTS, "doubt.names-something", 0)
    assert [(each.start, each.end) for each in DETECTOR.scan(text)] == [(10, len(text))]
