import base64
import json
import textwrap

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from coatcheck.model.findings import Encoding, Kind
from tests.detect.shapes.marked import assert_finds_what_is_marked, find_shapes
from tests.support.templates import fill

DASHES = "-" * 5
BEGIN, END = (f"{DASHES}{word} RSA PRIVATE KEY{DASHES}" for word in ("BEGIN", "END"))


def armoured(name, *body, headers=()):
    lines = [f"«{fill(line, number)}»" for number, line in enumerate(body)]
    return [f"{DASHES}BEGIN {name}{DASHES}", *headers, *lines, f"{DASHES}END {name}{DASHES}"]


KEYS = {
    "padded": armoured("RSA PRIVATE KEY", *["{b64:64}"] * 6, "Qz{b64:8}=="),
    "unpadded": armoured("PRIVATE KEY", *["{b64:64}"] * 5, "+{b64:63}", "Zq{b64:6}"),
    "openssh": armoured("OPENSSH PRIVATE KEY", *["{b64:70}"] * 6, "AQ=="),
    "encrypted": armoured("EC PRIVATE KEY", *["{b64:64}"] * 6, headers=["Proc-Type: 4,ENCRYPTED", ""]),
    "pgp": armoured("PGP PRIVATE KEY BLOCK", *["{b64:64}"] * 6, "Xw{b64:9}=", headers=["Version: 2", ""]),
}
CLOTHING = {
    "cat -n": "{number:6}\t{line}",
    "claude": "{number:6}→{line}",
    "grep -n": "{number}:{line}",
    "grep -rn": "deploy/keys/production/server/private.pem:{number}:{line}",
    "grep -A": "key.pem-{number}-{line}",
    "bars": "{number:05}| {line}",
    "added": "+{line}",
    "removed": "-{line}",
    "comment": "# {line}",
    "log": "2026-01-05T10:00:{number:02}Z INFO app | {line}",
    "blame": "3f2a9c1e (Ann Lee 2026-01-05 10:00:00 +0100 {number:2}) {line}",
    "concatenated": '    "{line}\\n" +',
    "builder": 'pem.append("{line}\\r\\n");',
    "list": "  '{line}',",
    "colour": "\x1b[32m{number}\x1b[0m:\x1b[1m{line}\x1b[m",
}
CUTS = {"whole": slice(None), "head": slice(6), "tail": slice(-4, None)}


def plain(lines):
    return "\n".join(lines).replace("«", "").replace("»", "")


def real_keys():
    formats = serialization.PrivateFormat
    keys = [rsa.generate_private_key(65537, 2048), *map(ec.generate_private_key, (ec.SECP256R1(), ec.SECP384R1()))]
    pairs = [(key, form) for key in keys for form in (formats.PKCS8, formats.TraditionalOpenSSL, formats.OpenSSH)]
    pairs += [(ed25519.Ed25519PrivateKey.generate(), form) for form in (formats.PKCS8, formats.OpenSSH)]
    return [key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()) for key, form in pairs]


def left_of(text):
    left = bytearray(text)
    for finding in find_shapes(text):
        left[finding.start : finding.end] = b" " * (finding.end - finding.start)
    return bytes(left)


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n    "])
def test_a_clean_key_is_one_finding(key, newline):
    assert_finds_what_is_marked("key: |\n«" + plain(KEYS[key]).replace("\n", newline) + "»\nport: 80")


def test_a_key_whose_lines_a_shell_joined_is_one_finding():
    assert_finds_what_is_marked("«" + plain(KEYS["padded"]).replace("\n", " ") + "» done")


@pytest.mark.parametrize("depth", [1, 2])
def test_a_key_inside_json_is_one_finding_that_carries_the_key(depth):
    text = key = plain(KEYS["padded"])
    for _ in range(depth):
        text = json.dumps({"pem": text})
    [finding] = find_shapes(text.encode())
    assert (finding.kind, finding.value, finding.encoding) == (Kind.PRIVATE_KEY, key, Encoding.ESCAPED)


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("clothing", CLOTHING)
def test_every_line_of_the_body_is_found_and_its_clothing_stays(clothing, cut):
    for key in KEYS.values():
        lines = [CLOTHING[clothing].format(number=number, line=line) for number, line in enumerate(key, 7)][CUTS[cut]]
        assert_finds_what_is_marked("\n".join([*lines, "Done in 3 seconds", "ok"]))
        assert_finds_what_is_marked(json.dumps({"out": "\n".join(lines)}, ensure_ascii=False))


def test_a_key_cut_inside_a_line_at_either_end():
    assert_finds_what_is_marked(f"{BEGIN}\n«{{b64:64}}»\n«Zq{{b64:9}}»")
    assert_finds_what_is_marked(f"«Zq{{b64:9}}»\n«{{b64:64}}»\n{END}")


def test_a_key_with_its_middle_left_out():
    assert_finds_what_is_marked(f"{BEGIN}\n«{{b64:64}}»\n\n\n[20 lines truncated]\n\n\n«{{b64:63}}=»\n{END}")


def test_a_diff_from_one_key_to_another():
    old, new = KEYS["padded"][1:-1], KEYS["unpadded"][1:-1]
    assert_finds_what_is_marked("\n".join([f" {BEGIN}", *(f"-{x}" for x in old), *(f"+{x}" for x in new), f" {END}"]))


def test_a_certificate_beside_a_cut_key_stays():
    certificate = plain(armoured("CERTIFICATE", *["{b64:64}"] * 3))
    assert_finds_what_is_marked("\n".join([*KEYS["padded"][:3], certificate, *KEYS["padded"][-3:]]))


def test_putty():
    assert_finds_what_is_marked(
        "PuTTY-User-Key-File-3: ssh-rsa\nEncryption: none\nPublic-Lines: 1\n{b64:64}\n"
        "Private-Lines: 3\n«{b64:64}»\n«{b64:64}»\n«Zq{b64:6}»\nPrivate-MAC: {hex:64}\n"
    )


def test_real_keys_are_known_without_their_markers_and_in_base64():
    for pem in real_keys():
        body = pem.splitlines()[1:-1]
        assert left_of(b"".join(body)).strip() == b"", body[0][:24]
        assert all(len(line) < 8 for line in left_of(b"\n".join(body)).split()), body[0][:24]
        for lead in (b"", b"a", b"ab"):
            encoded = base64.b64encode(lead + pem)
            assert left_of(b"tls.key: " + encoded).strip() == b"tls.key:"
        wrapped = "\n".join(textwrap.wrap(base64.b64encode(pem).decode(), 76))
        assert left_of(wrapped.encode()).strip() == b""


@pytest.mark.parametrize(
    "text",
    [
        f'HEADER = "{BEGIN}"\nFOOTER = "{END}"\n',
        f'pem = "{BEGIN}\\n" + encodedPrivateKeyContents + "\\n{END}"',
        f"{BEGIN}\n...\n{END}",
        f"{BEGIN}\n<paste your key here>\n{END}",
        f"{BEGIN}\n{{x:64}}\n{END}",
        f"{BEGIN}\nREDACTED\n{END}",
        f"{BEGIN}\nMIIEpAIBAAKCAQEA...\n{END}",
        plain(armoured("PUBLIC KEY", *["{b64:64}"] * 3)),
    ],
)
def test_mentions_and_stand_ins_are_left_alone(text):
    assert_finds_what_is_marked(text)
