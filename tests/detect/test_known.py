import base64
import html
import json
import random
import re
import shlex
import string
import subprocess
import textwrap
import threading
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.detect.known import KnownValues
from coatcheck.model.findings import Encoding, Kind, Secret, Spelling
from coatcheck.model.text import to_bytes, to_text


def noise(length, seed=0, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


PLAIN = "marmot-Quilt-8841"
TOKEN = "ghp_" + noise(36)
KEY_LINES = [noise(64, seed, string.ascii_letters + string.digits + "+/") for seed in range(1, 5)] + ["Zq81mVx7kT0="]
KEY = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *KEY_LINES, "-----END " + "PRIVATE KEY-----"])
AWKWARD = [
    "p@ss\"w0rd\\ $HOME`id`&'x9",
    "tr0ub'4dor $x&\"Zq",
    "<a/b>é😀&'c\"",
    "пароль-№7!",
    "$'\"&\\!#%^*",
    "a\tb\nc d\\",
]


def spelling(value, *, weak=False, kind=Kind.ENV_VAR_SECRET, label="ACME_THING"):
    return Spelling(value, Secret(value, label, kind, "env-file", weak))


def knowing(*values, **options):
    known = KnownValues()
    known.add(spelling(value, **options) for value in values)
    return known


def found(known, text, since=0):
    data = to_bytes(text)
    return [(to_text(data[match.start : match.end]), match.encoding) for match in known.search(data, since)]


def as_json(value, **options):
    return json.dumps(value, **options)[1:-1]


def b64(text):
    return base64.b64encode(to_bytes(text)).decode()


ESCAPERS = {
    "json": as_json,
    "json unicode": lambda value: as_json(value, ensure_ascii=False),
    "json twice": lambda value: as_json(as_json(value)),
    "go": lambda value: as_json(value).replace("&", "\\u0026").replace("<", "\\u003c").replace(">", "\\u003e"),
    "php": lambda value: as_json(value).replace("/", "\\/"),
    "php twice": lambda value: as_json(as_json(value).replace("/", "\\/")).replace("/", "\\/"),
    "repr": lambda value: repr(value)[1:-1],
    "bytes repr": lambda value: repr(to_bytes(value))[2:-1],
    "shlex": lambda value: value.replace("'", "'\"'\"'"),
    "single quotes": lambda value: value.replace("'", "'\\''"),
    "double quotes": lambda value: "".join("\\" * (char in '$`"\\') + char for char in value),
    "shell in json": lambda value: as_json(value.replace("'", "'\\''")),
    "pattern": re.escape,
    "sql": lambda value: value.replace("'", "''"),
    "csv": lambda value: value.replace('"', '""'),
    "html": html.escape,
    "xml": lambda value: escape(value, {"'": "&apos;", '"': "&#34;"}).encode("ascii", "xmlcharrefreplace").decode(),
}


@pytest.mark.parametrize("style", ESCAPERS)
def test_escaped_spellings(style):
    for value in AWKWARD:
        text = ESCAPERS[style](value)
        assert found(knowing(value), f"is {text} ok") == [(text, Encoding.RAW if text == value else Encoding.ESCAPED)]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("value", AWKWARD)
def test_what_bash_prints(value, locale):
    command = ["bash", "-c", f"printf %q {shlex.quote(value)}"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", env={"LC_ALL": locale}, check=True).stdout
    inside = printed[2:-1] if printed.startswith("$'") else printed
    assert [text for text, _ in found(knowing(value), printed)] == [inside]


values = st.text(st.sampled_from("abXY019 '\"\\%&+/$-_.é😀\n\ud800"), min_size=8, max_size=24)


@given(values, st.sampled_from(sorted(set(ESCAPERS) - {"xml"})))
def test_any_value_is_covered_in_any_escaping(value, style):
    text = ESCAPERS[style](value)
    assert any(text in span for span, _ in found(knowing(value), f"«{text}»"))


@given(values, st.randoms(use_true_random=False))
def test_any_mix_of_percent_encoding(value, chance):
    def encoded(char):
        return "".join(chance.choice(["%{:02x}", "%{:02X}"]).format(byte) for byte in to_bytes(char))

    text = "".join(encoded(char) if char in "%\n" or chance.random() < 0.5 else char for char in value)
    assert text in [span for span, _ in found(knowing(value), f"«{text}»")]


@pytest.mark.parametrize("encode", [quote, quote_plus, lambda value: quote(quote(value, safe=""), safe="")])
def test_percent_encoded(encode):
    for value in AWKWARD:
        assert found(knowing(value), f"?q={encode(value)}&x") == [(encode(value), Encoding.URL)]


@pytest.mark.parametrize("text", [r"marmot\-Quilt\-8841", r"a\.b\-cd\.9Z\-x7", r"ab\_cd\_9Z\_x7"])
def test_escaped_dots_dashes_and_underscores(text):
    assert found(knowing(text.replace("\\", "")), f"grep {text} x") == [(text, Encoding.ESCAPED)]


def test_hex_in_either_case_and_wrapped():
    digits = TOKEN.encode().hex()
    for text in (digits, digits.upper(), textwrap.fill(digits, 60)):
        assert found(knowing(TOKEN), f"0x{text}0a") == [(text, Encoding.HEX)]


@given(values, st.integers(0, 130), st.integers(0, 70), st.sampled_from([999, 64, 76]), st.booleans(), st.data())
def test_base64_gives_the_whole_blob(value, before, after, width, url_safe, data):
    encode = base64.urlsafe_b64encode if url_safe else base64.b64encode
    blob = encode(random.Random(before).randbytes(before) + to_bytes(value) + bytes(after)).decode()
    line_break = data.draw(st.sampled_from(["\n", "\r\n", "\n    ", "\\n"]))
    wrapped = line_break.join(blob[at : at + width] for at in range(0, len(blob), width))
    assert found(knowing(value), f"blob:{line_break}{wrapped}{line_break}and stopped") == [(wrapped, Encoding.BASE64)]


@pytest.mark.parametrize("margin", ["{:6}\t", "{:6}→", "{}: ", "{:05}| "])
def test_a_blob_on_numbered_lines_keeps_its_numbers(margin):
    lines = textwrap.wrap(b64("x" * 105 + PLAIN + "y" * 70), 76)
    numbered = "".join(f"{margin.format(number)}{line}\n" for number, line in enumerate([*lines, "and stopped"]))
    assert found(knowing(PLAIN), numbered) == [(line, Encoding.BASE64) for line in lines]


def test_a_number_is_not_found_inside_a_longer_one():
    assert found(knowing("48213377"), "1748213377000 48213377") == [("48213377", Encoding.RAW)]


def test_blobs_on_neighbouring_lines_stay_apart():
    blobs = [b64(f"{user}:{PLAIN}") for user in ("a-longer-user-name", "abc", "abcd")]
    assert found(knowing(PLAIN), "\n".join([*blobs, "done"])) == [(blob, Encoding.BASE64) for blob in blobs]


@pytest.mark.parametrize("escaped", [lambda blob: quote(blob, safe=""), lambda blob: blob.replace("/", "\\/")])
def test_an_escaped_blob(escaped):
    blob = escaped(b64("???>>>ab" + "Zq??>>81mV??>>x" + "???>>>??"))
    assert found(knowing("Zq??>>81mV??>>x"), f"a%3D{blob}&b") == [(blob, Encoding.BASE64)]


def test_base64_of_an_escaped_value():
    blob = b64(json.dumps({"password": AWKWARD[0]}))
    assert found(knowing(AWKWARD[0]), f"data: {blob}") == [(blob, Encoding.BASE64)]


@pytest.mark.parametrize("piece", [TOKEN[:20], TOKEN[:33], TOKEN[4:20], TOKEN[-16:], TOKEN[-25:]])
def test_a_random_secret_cut_short(piece):
    assert found(knowing(TOKEN), f"...{piece}...") == [(piece, Encoding.PART)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (TOKEN, TOKEN[:7]),
        (TOKEN, TOKEN[-7:]),
        ("sk-ant-api03-" + noise(90), "sk-ant-api03-" + noise(3) + noise(87, 1)),
        ("my-production-database-password", "my-production-database"),
        ("ThisIsTheSigningSecretForStaging", "TheSigningSecretForStaging"),
        (noise(30) + ".apps.googleusercontent.com", "x.apps.googleusercontent.com"),
        ("https://hooks.chat.test/services/" + noise(30), "https://hooks.chat.test/services/"),
        (f"postgres://app:{noise(20)}@db7.internal:5432/app2prod", "db7.internal:5432/app2prod"),
    ],
)
def test_what_is_short_or_shared_is_no_part(value, text):
    assert found(knowing(value), text) == []


@pytest.mark.parametrize(
    ("value", "piece", "words"),
    [
        (f"{noise(24)} and then some more words", noise(24)[:16], "and then some more words"),
        (f"a few words and then {noise(24)}", noise(24)[-16:], "a few words and then"),
    ],
)
def test_a_value_with_spaces_is_known_by_a_random_end_only(value, piece, words):
    assert found(knowing(value), f"...{piece}...") == [(piece, Encoding.PART)]
    assert found(knowing(value), f"...{words}...") == []


@pytest.mark.parametrize("alphabet", [string.hexdigits[:16], string.ascii_letters + string.digits + "-_+/"])
def test_random_values_are_known_by_either_end(alphabet):
    secrets = [noise(40, seed, alphabet) for seed in range(300)]
    known = knowing(*secrets)
    assert [value for value in secrets if not (found(known, value[:16]) and found(known, value[-16:]))] == []


@pytest.mark.parametrize("code", ["\x1b[01;31m\x1b[K", "\\u001b[0m"])
@pytest.mark.parametrize("value", [TOKEN, PLAIN])
def test_broken_by_colour_codes(value, code):
    for at in range(1, len(value)):
        broken = value[:at] + code + value[at:]
        assert found(knowing(value), f"x\n{code}{broken}{code}\n") == [(broken, Encoding.PART)]


@pytest.mark.parametrize("layers", range(3))
@pytest.mark.parametrize(
    ("value", "requoted"),
    [
        ("Kq7$mZ!v9^Lp", """Kq7"'$mZ!v9''^Lp"""),
        ("tr0ub'4dor $x&\"Zq", r"""tr0ub'\\''4dor "'$x&"Zq"""),
    ],
)
def test_in_a_command_that_was_quoted_again_for_a_shell(value, requoted, layers):
    text = f"""`/bin/bash -lc "touch '{requoted}'"'"` rejected"""
    for _ in range(layers):
        text, requoted = json.dumps(text), json.dumps(requoted)[1:-1]
    [match] = knowing(value).search(to_bytes(text))
    assert text[match.start : match.end] == requoted


def test_a_value_that_is_a_word_without_its_quotes_leaves_that_word_alone():
    assert knowing("pro'duct\\ion").search(b"deploy to production") == []


def test_a_key_whole_and_by_its_lines():
    known = knowing(KEY)
    assert found(known, KEY) == [(KEY, Encoding.RAW)]
    for text in (KEY.replace("\n", "\r\n"), as_json(KEY), as_json(KEY.replace("\n", "\r\n"))):
        assert found(known, text) == [(text, Encoding.ESCAPED)]
    numbered = "".join(f"{number}\t{line}\n" for number, line in enumerate(KEY.split("\n")))
    assert found(known, numbered) == [(line, Encoding.PART) for line in KEY_LINES]
    assert found(known, KEY.replace("\n".join(KEY_LINES), "...")) == []


@pytest.mark.parametrize("text", ["k9Zq2", "got k9Zq2.", "a\\nk9Zq2\\n", "a%20k9Zq2", "\x1b[1mk9Zq2", "是k9Zq2了"])
def test_a_short_value_at_word_edges(text):
    assert found(knowing("k9Zq2"), text) == [("k9Zq2", Encoding.RAW)]


@pytest.mark.parametrize("text", ["ak9Zq2", "k9Zq2é", "K9ZQ2", b64("abck9Zq2def"), b"k9Zq2".hex()])
def test_a_short_value_is_not_matched_by_chance(text):
    assert found(knowing("k9Zq2"), text) == []


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=@@",
        "ACME_THING=@@",
        "  password: @@ # dev",
        '{"password": "@@"}',
        '{\\"password\\":\\"@@\\"}',
        "x\\nPGPASSWORD=@@\\n",
        "conf['secret'] = '@@'",
        "'password' => '@@',",
        "<password>@@</password>",
        "Server=db;Password=@@;",
        "postgres://postgres:@@@db/postgres",
        "psql -U postgres --password @@",
        "mysql -u root -p@@ shop",
        "curl -u postgres:@@ host",
        "ALTER USER postgres WITH PASSWORD '@@';",
        "ENV DB_PASSWORD @@",
        "The password is @@.",
        "\x1b[31mPASSWORD\x1b[0m=@@",
        'os.getenv("DB_PASSWORD", "@@")',
        "${DB_PASSWORD:-@@}",
        "machine db login app password @@",
    ],
)
def test_a_weak_value_where_it_stands_as_a_secret(text):
    matches = knowing("postgres", weak=True).search(text.replace("@@", "postgres").encode())
    assert [(match.start, match.end) for match in matches] == [(text.index("@@"), text.index("@@") + 8)]


@pytest.mark.parametrize(
    "text",
    [
        "image: postgres",
        "DB_USER=postgres",
        "password = postgres.password",
        "password = postgres()",
        "DB_PASSWORD=\npostgres",
        "SECRET_URL=postgres://db",
        "the password postgres wants",
        "mkdir -p postgres",
        "docker run -u postgres:postgres image",
        'fields = ["password", "postgres"]',
        b64("a:postgres"),
    ],
)
def test_a_weak_value_elsewhere_stays(text):
    assert found(knowing("postgres", weak=True), text) == []


def test_a_weak_value_is_upgraded_and_never_downgraded():
    known = knowing("postgres", weak=True)
    known.add([spelling("postgres")])
    known.add([spelling("postgres", weak=True)])
    assert known.version == 2
    assert found(known, "image: postgres", since=1) == [("postgres", Encoding.RAW)]
    assert [match.secret.weak for match in known.search(b"PASSWORD=postgres")] == [False]


def test_personal_data():
    known = knowing("ann.lee@corp.test", kind=Kind.EMAIL)
    text = f"ann.lee%40corp.test joann.lee@corp.test {b64('ann.lee@corp.test')} <ann.lee@corp.test>"
    assert found(known, text) == [("ann.lee%40corp.test", Encoding.URL), ("ann.lee@corp.test", Encoding.RAW)]


def test_a_learned_spelling_keeps_its_encoding():
    known = KnownValues()
    known.add([Spelling("mar'mot'-Quilt-8841", spelling(PLAIN).secret, Encoding.ESCAPED)])
    assert found(known, f"mar'mot'-Quilt-8841 {PLAIN}") == [
        ("mar'mot'-Quilt-8841", Encoding.ESCAPED),
        (PLAIN, Encoding.RAW),
    ]


def test_searches_since_each_version_add_up_to_a_full_search():
    secrets = [noise(24, seed) for seed in range(900)]
    text = " ".join(f"{value} {b64(value)} {value[:17]}" for value in secrets[::45])
    known, gathered = KnownValues(), []
    for at in range(0, len(secrets), 9):
        version = known.version
        known.add(map(spelling, secrets[at : at + 9]))
        gathered += found(known, text, since=version)
    assert gathered == found(known, text)
    assert len(gathered) == 60


def test_values_that_differ_only_in_a_counter():
    secrets = [f"{noise(20)}{number:04}{noise(20, 1)}" for number in range(500)]
    assert [match.secret.value for match in knowing(*secrets).search(secrets[321].encode())] == [secrets[321]]


def test_a_value_across_the_pieces_of_a_long_text():
    known = knowing(PLAIN)
    for shift in range(len(PLAIN) + 1):
        assert found(known, " " * (256 * 1024 - shift) + PLAIN) == [(PLAIN, Encoding.RAW)]


def test_a_search_beside_adds_finds_all_that_its_version_covers():
    secrets = [noise(24, seed) for seed in range(200)]
    text, known = " ".join(secrets), KnownValues()
    adder = threading.Thread(target=lambda: [known.add([spelling(value)]) for value in secrets])
    adder.start()
    while adder.is_alive():
        version = known.version
        assert len(found(known, text)) >= version
    assert len(found(known, text)) == len(secrets)


def test_a_match_does_not_show_its_secret():
    assert "Quilt" not in repr(knowing(PLAIN).search(PLAIN.encode()))


def dump(data, line):
    rows = [(offset, data[offset : offset + 16]) for offset in range(0, len(data), 16)]
    return "".join(line(offset, row) + "\n" for offset, row in rows)


@pytest.mark.parametrize(
    "line",
    [
        lambda offset, row: f"{offset:08x}: {row.hex(' ', -2):39}  {row.decode()}",
        lambda offset, row: f"{offset:08x}  {row[:8].hex(' '):23}  {row[8:].hex(' '):23}  |{row.decode()}|",
        lambda offset, row: f"{offset:07o} {row.hex(' ')}",
        lambda offset, row: f" {row.hex(' ').upper()}\r",
        lambda offset, row: f"    {row.hex(':')}:",
        lambda offset, row: "  " + " ".join(f"0x{byte:02x}," for byte in row),
        lambda offset, row: "".join(f"\\x{byte:02x}" for byte in row),
    ],
    ids=["xxd", "hexdump -C", "od", "bare", "openssl", "c", "escapes"],
)
@pytest.mark.parametrize("lead", range(16))
@pytest.mark.parametrize("tail", ["", " and more text after it"])
@pytest.mark.parametrize(
    "wrap", [str, lambda text: json.dumps({"output": text, "more": "-" * 200})], ids=["raw", "JSON"]
)
def test_a_hex_dump_is_hidden_with_its_text_column(line, lead, tail, wrap):
    text = wrap(dump(f"{'=' * lead}{PLAIN}{tail}".encode(), line))
    [(hidden, encoding)] = found(knowing(PLAIN), text)
    rest = text.replace(hidden, "")
    assert encoding is Encoding.HEX
    assert not any(piece in rest for piece in ("mar", "Qu", "841"))
    assert found(knowing(PLAIN[:-1] + "x"), text) == []


def test_a_value_of_backslashes_is_found_in_a_text_of_them():
    assert {len(text) for text, _ in found(knowing("\\" * 20), " ".join(["\\" * 20, "\\" * 19, "\\" * 40]))} == {20, 40}


def test_a_long_value_that_repeats_itself_is_found_whole_as_written_and_by_its_ends_when_encoded():
    first, last = noise(128, 1), noise(128, 2)
    value = first + 'a"b ' * 5000 + last
    known = knowing(value)
    assert value in [text for text, _ in found(known, f"{value[:-1]} and {value}.")]
    assert {text for text, _ in found(known, as_json(value))} == {first, last}
