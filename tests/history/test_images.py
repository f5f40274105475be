"""A record keeps the image that was sent, until it turns out to show a secret."""

import base64

import pytest

from coatcheck.model.errors import NotFoundError
from tests.history.recorded import Recorded
from tests.support.media import png
from tests.support.secrets import PLAIN


@pytest.fixture
def recorded(tmp_path):
    recorded = Recorded(tmp_path)
    yield recorded
    recorded.close()


def send(recorded, *images):
    exchange = recorded.exchange(["hi"])
    first, *rest = (base64.b64encode(image).decode() for image in images)
    exchange.request["messages"][0]["content"] = [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": first}},
        *({"type": "image_url", "image_url": {"url": f"data:image/png;base64,{each}"}} for each in rest),
    ]
    recorded.recorder.finish(exchange)
    return recorded.record("request")


def test_an_image_is_kept_once_and_dropped_when_a_value_in_it_becomes_a_secret(recorded):
    harmless, telling = png("All tests passed"), png(f"You typed {PLAIN} here")
    for _ in range(2):
        record = send(recorded, harmless, telling)
    assert [recorded.records.image(record.id, number) for number in range(2)] == [harmless, telling]
    assert [image.path for image in record.images] == [
        "messages[0].content[0].source.data",
        "messages[0].content[1].image_url.url",
    ]
    assert "characters not kept" in repr(record.after) and "(images)" not in record.after
    assert repr(recorded.chunks()).count("iVBOR") == 2

    recorded.workspace.protect("LATE", PLAIN)
    assert [image.kept for image in recorded.record("request").images] == [True, False]
    with pytest.raises(NotFoundError):
        recorded.records.image(record.id, 1)
    recorded.archive.scrub()
    assert [image.kept for image in send(recorded, harmless, telling).images] == [True, False]
    assert repr(recorded.chunks()).count("iVBOR") == 1


@pytest.mark.parametrize(
    "config", ['media = "pass"', "record.include_original = false", "record.max_record_bytes = 900"]
)
def test_no_image_is_kept_that_passed_unread_or_has_no_room(recorded, config):
    recorded.restart(config)
    assert send(recorded, png("All tests passed")).images == []
    assert "iVBOR" not in repr(recorded.chunks())
