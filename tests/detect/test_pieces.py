"""Pieces of a known value, values wrapped over lines and cells, and UTF-16."""

import base64
import json
import string
import textwrap

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.model.findings import Encoding, Spelling
from coatcheck.model.grammar import Grammar
from tests.detect.test_known import PLAIN, TOKEN, b64, found, knowing, noise, spelling
from tests.support.masking import Session

PLACEHOLDER = Grammar("MASKED").exact
ALPHABETS = [string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_letters + "0123456789!#$%&*-_@"]


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_eight_characters_from_anywhere(alphabet):
    missed, tried = [], 0
    for seed in range(40):
        known = knowing(value := noise(16 + seed, seed, alphabet))
        for piece in (value[at : at + 8] for at in range(len(value) - 7)):
            tried += 1
            missed += [piece] * (found(known, f"«{piece}»") != [(piece, Encoding.PART)])
    # By chance, a stretch of a random value reads as a word or a vendor's prefix.
    assert len(missed) <= tried // 100, missed


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("P@ssw0rd-Xk9m", 'could not translate host name "<ssw0rd-Xk9m>@127.0.0.1"'),
        ("dvportgroup-x7Kq91", "ends in <up-x7Kq91>"),
        ("Summer#2024!", "preview: <Summer#2>..."),
        (PLAIN, "****<Quilt-8841>"),
        (TOKEN, f"<{TOKEN[:8]}>…"),
        (TOKEN, f"Token: xxxxxxxx<{TOKEN[-8:]}>"),
        (TOKEN, f"invalid literal: 'xx<{TOKEN[14:26]}>yy'"),
        ("4821337790516642", "ends in <90516642>"),
    ],
)
def test_as_previews_and_errors_print_it(value, text):
    piece = text.partition("<")[2].partition(">")[0]
    assert found(knowing(value), text.replace("<", "").replace(">", "")) == [(piece, Encoding.PART)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("github_pat_" + noise(60), "starts with github_pat_ or ghp_"),
        (f"sk-proj-{noise(20)}T3BlbkFJ{noise(20, 1)}", "sk-proj-... has T3BlbkFJ in it"),
        (f"pypi-AgEIcHlwaS5vcmc{noise(60)}", "pypi-AgEIcHlwaS5vcmc..."),
        (f"{b64('{+alg+:+HS256+}')}.{b64('{+sub+:1}')}.{noise(43)}".replace("eyt", "eyJ"), "eyJhbGcrOitIUzI1Nit9"),
        ("correct-horse-battery-staple", "a horse-battery-staple"),
        ("password123!", "password1 = password2"),
        ("dvportgroup-191", "portgroup = find_portgroup(name, 'portgroup-12')"),
        ("xqpassword-191", "password"),
        ("zqxkeyboard-55", "a keyboard, or keyboard-5"),
        ("PGDBCONNECTION7!", "CONNECTION_LIMIT"),
        ("k8sproductionzx-44", "in production."),
        (f"{noise(20)}configuration{noise(20, 1)}", "the configuration file"),
        ("backup-2026-01-15", "on 2026-01-15"),
        ("192.168.10.44", "192.168.10.1"),
        (f"Server=tcp:db7.corp.example,1433;Password={noise(20)}", "tcp:db7.corp.example,1433"),
        (noise(40, 1, ALPHABETS[1]), f"00{noise(40, 1, ALPHABETS[1])[9:18]}00"),
    ],
)
def test_what_is_ordinary_is_no_piece(value, text):
    assert found(knowing(value), text) == []


@pytest.mark.parametrize("make", [ed25519.Ed25519PrivateKey.generate, lambda: rsa.generate_private_key(65537, 1024)])
@pytest.mark.parametrize("form", [serialization.PrivateFormat.PKCS8, serialization.PrivateFormat.OpenSSH])
def test_a_private_key_leaves_its_public_half_readable(make, form):
    key, pem, ssh = make(), serialization.Encoding.PEM, serialization.Encoding.OpenSSH
    private = key.private_bytes(pem, form, serialization.NoEncryption()).decode().strip()
    public = key.public_key().public_bytes(ssh, serialization.PublicFormat.OpenSSH).decode()
    certificate = b64(f"-----BEGIN CERTIFICATE-----\n{noise(200)}\n-----END CERTIFICATE-----\n")
    pieces = [text for text, _ in found(knowing(private, b64(private)), f"{public[:40]}\n{certificate}")]
    assert pieces == []


def in_cells(value, width):
    rows = [value[at : at + width] for at in range(0, len(value), width)]
    return "".join(
        f"│ {'' if n else 'value':6}│ {row:{width}} │ {'' if n else 'set':4}│\n" for n, row in enumerate(rows)
    )


def in_columns(value, width):
    rows = [value[at : at + width] for at in range(0, len(value), width)]
    return "".join(f"{'' if n else 'value':8}{row:{width}}  {'' if n else 'set'}\n" for n, row in enumerate(rows))


def on_a_screen(value, width):
    line = f"{'.' * (79 - width)} {value} set"
    return "".join(f"{line[at : at + 80]}\r\n" for at in range(0, len(line), 80))


def hides_only(session, text, value):
    masked = session.mask(text)
    assert session.restore(masked) == text
    letters = "".join(filter(str.isalnum, PLACEHOLDER.sub("", masked)))
    assert letters in ("valueset", "set"), (masked, value)


@given(st.integers(9, 130), st.integers(6, 60), st.sampled_from([in_cells, in_columns]))
def test_a_known_value_in_rows(length, width, layout):
    value = noise(length, width)
    hides_only(Session([value]), layout(value, width), value)


@pytest.mark.parametrize("value", [PLAIN, TOKEN, "correct-horse-battery-staple", "Kq7$mZ!v9^"])
def test_a_known_value_broken_anywhere_by_the_screens_edge(value):
    session = Session([value])
    for width in range(1, len(value)):
        hides_only(session, on_a_screen(value, width), value)


def test_a_passphrase_wrapped_at_a_space():
    value = "correct horse battery staple"
    assert [text for text, _ in found(knowing(value), textwrap.fill(f"use {value} now", 18))] == value.replace(
        "e b", "e|b"
    ).split("|")


@pytest.mark.parametrize("layout", [in_cells, in_columns, on_a_screen])
@pytest.mark.parametrize(
    "token", [TOKEN, "sk-ant-" + "api03-" + noise(93, 2) + "AA", "AKIA" + noise(16, 3, "ABCDEFQXZ234")]
)
@pytest.mark.parametrize("width", [14, 17, 19])
def test_an_unknown_token_in_rows_is_found_and_learned_whole(layout, token, width):
    session = Session()
    hides_only(session, layout(token, width), token)
    assert PLACEHOLDER.fullmatch(session.mask(token[-9:]))


@pytest.mark.parametrize("token", ["glpat-" + noise(20, 4), "sk_live" + "_" + noise(32, 6), TOKEN])
@pytest.mark.parametrize("after", ["done", "OK", "GITHUB_TOKEN=x", "S3_BUCKET2 = a", noise(40, 7, ALPHABETS[1])])
@pytest.mark.parametrize(
    "layout", ["{0:>80}\n{1}\n", "{0}\n{1}\n", "  {0}\n  {1}\n", "# {0}\n# {1}\n", "| a | {0} |\n| b | {1} |\n"]
)
def test_what_follows_a_whole_token_is_not_taken_for_its_rest(layout, token, after):
    assert PLACEHOLDER.sub("X", Session().mask(layout.format(token, after))) == layout.format(token, after).replace(
        token, "X"
    )


@pytest.mark.parametrize("layout", [in_cells, in_columns, on_a_screen])
def test_a_token_of_no_fixed_length_whose_first_row_looks_whole(layout):
    token = "sk_live" + "_" + noise(99, 8)
    hides_only(Session(), layout(token, 45), token)


@pytest.mark.parametrize("mark", ["# ", "  // ", "> ", " * ", "+", "+  "])
@pytest.mark.parametrize(("token", "width"), [(TOKEN, 20), ("sk_live" + "_" + noise(99, 8), 45)])
def test_a_token_wrapped_in_a_comment_a_quotation_or_a_diff(mark, token, width):
    rows = textwrap.wrap(token, width)
    masked = Session().mask("".join(f"{mark}{row}\n" for row in rows))
    assert PLACEHOLDER.sub("X", masked) == f"{mark}X\n" * len(rows)


def test_a_scrap_of_a_row_is_not_hidden_elsewhere():
    known = knowing(TOKEN)
    known.add([Spelling("x", spelling(TOKEN).secret, Encoding.PART)])
    assert found(known, "x = 1") == []


@pytest.mark.parametrize("zero", ["\0", " ", "\ufffd", json.dumps("\0")[1:-1], "^@"])
@pytest.mark.parametrize("value", [TOKEN, "tr0ub'4dor $x&Zq"])
def test_utf16_read_as_utf8(zero, value):
    text = zero.join(f"login with {value} failed")
    assert found(knowing(value), text) == [(zero.join(value), Encoding.ESCAPED)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("before", ["a", "ab", "abc"])
def test_utf16_in_base64(encoding, before):
    blob = base64.b64encode(f"{before} {PLAIN}".encode(encoding)).decode()
    assert found(knowing(PLAIN), f"powershell -EncodedCommand {blob}") == [(blob, Encoding.BASE64)]
