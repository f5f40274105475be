from coatcheck.detect.shapes import find_shapes
from tests.support.templates import fill, unmark


def assert_finds_what_is_marked(template):
    text, spans = unmark(fill(template))
    found = sorted({(finding.start, finding.end) for finding in find_shapes(text)})
    assert found == spans, (text, [text[start:end] for start, end in set(found) ^ set(spans)])
