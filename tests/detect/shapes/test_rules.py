import pytest

from coatcheck.detect.shapes.rule import load_rules
from tests.detect.shapes.marked import find_shapes
from tests.support.templates import fill, unmark

RULES = load_rules()
SURROUNDINGS = ["{}", "née {} and more", '["{}"]', "a\n{}\r\nb", "`{}`, then", "<td>{}</td>", r"first\n{}\nnext"]


def spans_of(rule, text):
    return [(finding.start, finding.end) for finding in find_shapes(text) if finding.rule == rule.id]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_examples_match_exactly_and_near_misses_do_not(rule):
    assert rule.examples and rule.misses
    for example in rule.examples:
        marked = [example] if "«" in example else [around.format(f"«{example}»") for around in SURROUNDINGS]
        for template in marked:
            text, spans = unmark(fill(template))
            assert spans_of(rule, text) == spans, text
    for miss in rule.misses:
        assert find_shapes(fill(miss).encode()) == [], miss


def test_ids_are_unique():
    assert len({rule.id for rule in RULES}) == len(RULES)
