from coatcheck.detect.keywords import Keywords
from coatcheck.detect.shapes import ShapeFinder
from tests.support.templates import fill, unmark

FINDER = ShapeFinder()
KEYWORDS = Keywords(FINDER.keywords)


def find_shapes(text):
    return FINDER.find(text, *KEYWORDS.find(text))


def assert_finds_what_is_marked(template):
    text, spans = unmark(fill(template))
    found = sorted({(finding.start, finding.end) for finding in find_shapes(text)})
    assert found == spans, (text, [text[start:end] for start, end in set(found) ^ set(spans)])
