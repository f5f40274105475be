import random
import string
import sysconfig
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.detect.context import ContextFinder
from coatcheck.detect.keywords import Keywords
from coatcheck.model.findings import Encoding, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes, to_text

FINDER = ContextFinder(Settings())
WORD = "sword" + "fish"
PASSWORDS = ["-".join(parts) for parts in (["Tr0ub4dor", "77x"], ["plum", "otter", "4412"])]
PASSWORDS += ["hunter" + "2", "Summer" + "2024!", "P@ss" + "w0rd#1", "k9" + "Zq2"]
_random = random.Random(1)
TOKENS = ["".join(_random.choices(alphabet, k=32)) for alphabet in ("0123456789abcdef", string.ascii_letters)]
TOKENS += ["".join(_random.choices(string.ascii_letters + string.digits, k=42)) + "=="]


def cases(name, separator="\n\n"):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").rstrip("\n").split(separator)[1:]


@cache
def keywords_of(finder):
    return Keywords(finder.keywords)


def findings(data, finder=FINDER):
    return finder.find(data, *keywords_of(finder).find(data))


def found(text, finder=FINDER):
    data = to_bytes(text)
    return [to_text(data[finding.start : finding.end]) for finding in findings(data, finder)]


def assert_exact(place, values):
    for value in values:
        text = place.replace("§", value)
        for written in (text, f"Here it is\n\n{text}\n\nNEXT=1\n", text.replace("\n", "\r\n") + "\r\n"):
            assert found(written) == [value], written


@pytest.mark.parametrize("place", cases("places.txt"))
def test_any_password_is_found_exactly(place):
    assert_exact(place, [*PASSWORDS, *TOKENS, WORD])


@pytest.mark.parametrize("place", cases("places_for_odd_values.txt"))
def test_a_password_that_is_no_word_is_found_exactly(place):
    assert_exact(place, [*PASSWORDS, *TOKENS])


@pytest.mark.parametrize("place", cases("places_for_tokens.txt"))
def test_a_token_is_found_exactly(place):
    assert_exact(place, TOKENS)


@pytest.mark.parametrize("line", cases("ordinary.txt", "\n"))
def test_ordinary_text_is_left_alone(line):
    assert found(line) == []
    assert found(line + "\n") == []


@pytest.mark.parametrize("module", ["netrc", "secrets", "getpass", "hmac", "tokenize"])
def test_code_about_secrets_is_left_alone(module):
    assert findings(Path(sysconfig.get_path("stdlib"), f"{module}.py").read_bytes()) == []


@pytest.mark.parametrize(
    "place", ['passphrase = "§"', "passphrase: §\n", "WIFI_PASSWORD=§\n", "<password>§</password>"]
)
def test_a_passphrase_is_found_whole(place):
    assert_exact(place, ["correct horse battery staple"])


@pytest.mark.parametrize("place", ['SECRET_KEY = "§"', "SECRET_KEY=§\n", "password: §\n", "db.password = §\n"])
def test_generated_passwords_are_found_whole(place):
    chance = random.Random(2)
    alphabet = string.ascii_letters + string.digits + "!@#$%^&*(-_=+)"
    values = [chance.choice(string.ascii_letters) + "".join(chance.choices(alphabet, k=19)) for _ in range(500)]
    assert sum(found(place.replace("§", value)) == [value] for value in values) >= 490


def test_an_empty_value_does_not_take_the_next_line():
    assert found("DB_PASSWORD=\nPORT=3000\npassword:\nport: 3000x\n") == []


@pytest.mark.parametrize(
    ("text", "span", "value"),
    [
        (r'password = "a\"b\\c9"', r"a\"b\\c9", 'a"b\\c9'),
        ("PASSWORD 'it''s9x'", "it''s9x", "it's9x"),
        ("<password>a&amp;b9x</password>", "a&amp;b9x", "a&b9x"),
        (r'"{\"password\": \"a\\\\b9x\"}"', r"a\\\\b9x", r"a\b9x"),
        (r'"{\"password\": \"a\\\"b9x\"}"', r"a\\\"b9x", 'a"b9x'),
        (r"db:5432:shop:app:a\:b9x", r"a\:b9x", "a:b9x"),
    ],
)
def test_an_escaped_span_carries_its_value(text, span, value):
    [finding] = findings(text.encode())
    assert (text[finding.start : finding.end], finding.value, finding.encoding) == (span, value, Encoding.ESCAPED)


@pytest.mark.parametrize(
    ("name", "label", "kind"),
    [
        ("process.env.DB_PASSWORD", "DB_PASSWORD", Kind.ENV_VAR_SECRET),
        ("self.apiKey", "apiKey", Kind.CONFIG_SECRET),
        ("stripe.key", "stripe.key", Kind.CONFIG_SECRET),
    ],
)
def test_a_finding_is_a_guess_named_after_its_variable(name, label, kind):
    [finding] = findings(f'{name} = "{TOKENS[0]}"'.encode())
    assert (finding.label, finding.kind, finding.certain, finding.value) == (label, kind, False, None)


def test_a_password_hash_is_found():
    crypt = "$apr1$" + TOKENS[1][:8] + "$" + TOKENS[1][8:30]
    assert found(f"ann:{crypt}\n") == [crypt]


def test_every_row_is_found():
    first, second = PASSWORDS[:2]
    assert found(f"INSERT INTO u (id, password) VALUES (1, '{first}'),\n(2, md5('{second}'));") == [first, second]
    assert found(f"user,password\nann,{first}\nbob,{second}\n") == [first, second]


def test_a_config_map_beside_a_secret_is_left_alone():
    text = f"kind: ConfigMap\ndata:\n  a: {TOKENS[0]}\n---\nkind: Secret\ndata:\n  b: {TOKENS[1]}\n"
    assert found(text) == [TOKENS[1]]


def test_the_users_own_names_count():
    text = f"ACME_HANDLE={PASSWORDS[0]}\n"
    assert found(text) == []
    assert found(text, ContextFinder(Settings(secret_names=("acme_*",)))) == [PASSWORDS[0]]


def test_a_field_is_judged_by_its_key():
    [finding] = FINDER.find_in_field("password", f" {WORD}\n".encode())
    assert (finding.start, finding.end, finding.label) == (1, 1 + len(WORD), "password")
    assert FINDER.find_in_field("title", PASSWORDS[0].encode()) == []
    assert FINDER.find_in_field("password", b"${DB_PASSWORD}") == []


def test_secrets_are_found_all_along_one_long_line():
    piece = "x" * 9973 + f' token="{TOKENS[0]}" password="{WORD}" '
    assert found(piece * 60) == [TOKENS[0], WORD] * 60


_PLACES = [*cases("places.txt"), *cases("places_for_odd_values.txt"), *cases("places_for_tokens.txt")]


@given(
    st.lists(st.tuples(st.sampled_from(_PLACES), st.text("aZ9é密\ud800 \n\\\"'$(:", max_size=9), st.integers(1, 99)))
)
def test_spans_are_whole_characters_on_one_line(parts):
    text = "".join(place.replace("§", value * times)[: times * 9] for place, value, times in parts)
    assert all(span and "\n" not in span for span in found(text))


@pytest.mark.parametrize("place", ["DB_PASSWORD=§\n", "  password: §\n", "12:00 INFO user=ann password=§ ok=1\n"])
def test_passwords_of_any_symbols_are_found_whole(place):
    chance = random.Random(3)
    alphabet = string.ascii_letters + string.digits + string.punctuation
    values = [chance.choice(string.ascii_letters) + "".join(chance.choices(alphabet, k=19)) for _ in range(300)]
    assert sum(found(place.replace("§", value)) == [value] for value in values) >= 280


@pytest.mark.parametrize("place", ["password=§&x1=2", "/in?password=§&debug", "api_key=§&q=cats", "pwd=§&user[name]=x"])
def test_a_parameter_ends_at_the_next(place):
    assert_exact(place, ["hunter" + "22", TOKENS[0]])


@pytest.mark.parametrize("filler", ["password=", "pw: ", "curl ", 'connect("'])
def test_a_secret_amid_repetitive_text_is_found(filler):
    text = f'{filler * 2000}\npassword="{WORD}"\n{filler * 2000}\ncurl -u ann:{PASSWORDS[0]}\n'
    assert {WORD, PASSWORDS[0]} <= set(found(text))


@pytest.mark.parametrize("place", ["hey, my pw is § if you need it", "connect(host, user, '§')", "| password | § |"])
def test_three_joined_words_are_a_password_where_one_word_is_not(place):
    assert_exact(place, ["-".join(["plum", "otter", "canyon"])])
    assert found(place.replace("§", "plum")) == []


@pytest.mark.parametrize("place", ["[smtp.corp.com]:587 ann@corp.com:§", "field = Field('§')  # password"])
def test_a_value_that_only_its_line_explains_is_found_if_it_is_mixed(place):
    assert_exact(place, PASSWORDS[:5])
    assert found(place.replace("§", WORD)) == []


@pytest.mark.parametrize("place", ["(user: ann, password: §)", "if it fails: user: ann, password: §, port: 1"])
def test_a_word_with_a_number_is_no_variable(place):
    assert_exact(place, ["hunter" + "2", "admin" + "123"])
    assert found(place.replace("§", "pw2")) == []


@pytest.mark.parametrize(
    "place",
    ["next=%2Fin%3Fpassword%3D§%26a%3D1", "%7B%22password%22%3A%22§%22%7D", 'name="password"\n\n§\n--edge'],
)
def test_a_password_in_an_encoded_form_is_found(place):
    assert_exact(place, [WORD, PASSWORDS[0], TOKENS[0]])


def test_a_plain_password_after_neo4js_user_is_found():
    assert found(f"NEO4J_AUTH: neo4j/{WORD}\n") == [WORD]


@pytest.mark.parametrize(("place", "digits"), [('password = "§"', "1" * 6), ('secret = "§"', "4815" + "16")])
def test_a_short_number_is_found(place, digits):
    assert_exact(place, [digits])
