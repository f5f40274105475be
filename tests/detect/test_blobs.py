import base64
import json
import random

import pytest

from coatcheck.detect.detector import Detector
from coatcheck.model.settings import Settings
from tests.support.templates import fill

DETECTOR = Detector(Settings())
PLANTED = [
    "+mRN4Xq7b2c91Zk+",
    "/ssn123456789/",
    "+Tel4155552671+",
    "/CUST12345678/",
    "/4532015112830366+",
    "+caseId48151/",
]


def blob(chance, size, encode=base64.b64encode):
    return encode(chance.randbytes(size)).decode().rstrip("=")


@pytest.mark.parametrize("planted", PLANTED)
@pytest.mark.parametrize(("before", "after"), [(0, 60), (30, 30), (60, 0), (600, 600)])
def test_no_guess_matches_inside_a_blob(planted, before, after):
    chance = random.Random(planted)
    assert DETECTOR.scan(f"see {planted[1:-1]} there".encode())
    assert DETECTOR.scan(json.dumps({"data": blob(chance, before) + planted + blob(chance, after)}).encode()) == []


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_random_data_is_left_alone(encode):
    assert DETECTOR.scan(blob(random.Random(1), 900_000, encode).encode()) == []


def test_a_vendors_prefix_near_the_start_of_a_blob_is_chance():
    chance = random.Random(1)
    assert DETECTOR.scan(f"{blob(chance, 30)}+{fill('AIza{alnum:35}')}/{blob(chance, 300)}".encode()) == []


@pytest.mark.parametrize(
    "template", ["https://acme.test/{alnum:32}/«ghp_{alnum:36}»", "/api/v2/customers/«CUST-48151623»/orders/{hex:32}"]
)
def test_a_path_is_no_blob(template):
    before, value, after = fill(template).replace("»", "«").split("«")
    text = (before + value + after).encode()
    assert value.encode() in [text[each.start : each.end] for each in DETECTOR.scan(text)]
