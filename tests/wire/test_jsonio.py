import json

from hypothesis import given
from hypothesis import strategies as st

from coatcheck.model import jsonio

texts = st.sampled_from(["", "a", 'é"\n', "\ud83d"])
values = st.recursive(
    st.none() | st.integers() | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=12
)


@given(values | st.dictionaries(texts, st.lists(values, max_size=3)))
def test_writing_keeps_every_value(value):
    assert json.loads(jsonio.dumps(value)) == value


def test_writing_keeps_the_digits_and_the_order():
    body = b'{"z":[1.10,{"b":1e3}],"a":[],"n":123456789012345678901234567890}'
    assert jsonio.dumps(jsonio.loads(body)) == body
