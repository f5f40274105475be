import random
import string

import pytest

from coatcheck.detect.values import is_random, is_stand_in, is_weak

WEAK = "postgres mysql rabbitmq localhost Development my_app getUserName 5432 1.2.3 30s us-east-1 sha256 HS256 user1"
WEAK += " wordpress postgresql mongodb keycloak pgadmin localstack minioadmin myDatabase test_db userId"
STRONG = "k9Zq2 hunter2 hunter2x9 plum-otter-4412 admin123 xkqzvbnw aBcDeFgHiJ 83920174651 CorrectHorseBatteryStaple"
STAND_INS = (
    "${X} $TOKEN {{secret}} <your-key> %SECRET% changeme your_api_key_here xxxxxxxx sk-... ******** null true TODO "
    "password my-api-key op://vault/item/field [REDACTED] $(pwd)"
)


@pytest.mark.parametrize("value", WEAK.split())
def test_weak_values(value):
    assert is_weak(value)


@pytest.mark.parametrize("value", [*STRONG.split(), "correct horse battery staple"])
def test_strong_values(value):
    assert not is_weak(value)
    assert not is_stand_in(value)


@pytest.mark.parametrize("value", [*STAND_INS.split(), "", " "])
def test_stand_ins(value):
    assert is_stand_in(value)


@pytest.mark.parametrize("value", ["postgres", "super" + "secret", "pa$$" + "word", "Example" + "123!"])
def test_a_poor_password_is_no_stand_in(value):
    assert not is_stand_in(value)


@pytest.mark.parametrize("symbols", ["", "-_", "+/", "!@#$%^&*"])
def test_generated_values_are_neither_weak_nor_stand_ins(symbols):
    chance = random.Random(1)
    values = ["".join(chance.choices(string.ascii_letters + string.digits + symbols, k=16)) for _ in range(1000)]
    assert [value for value in values if is_weak(value) or is_stand_in(value)] == []


@pytest.mark.parametrize(("length", "most"), [(8, 8), (10, 2), (12, 1)])
def test_few_short_random_values_pass_for_words(length, most):
    chance = random.Random(1)
    values = ["".join(chance.choices(string.ascii_letters + string.digits, k=length)) for _ in range(4000)]
    assert sum(map(is_weak, values)) <= most


@pytest.mark.parametrize(("length", "most"), [(16, 20), (20, 8), (32, 1)])
def test_few_generated_tokens_pass_for_something_else(length, most):
    chance = random.Random(1)
    values = ["".join(chance.choices(string.ascii_letters + string.digits, k=length)) for _ in range(2000)]
    assert sum(not is_random(value) for value in values) <= most
