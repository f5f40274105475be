"""Made-up secrets: random text of a given shape, and passwords as people choose them."""

import base64
import json
import re
import string
import uuid
from collections.abc import Callable
from random import Random

ALPHANUMERIC = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALPHANUMERIC,
    "b": ALPHANUMERIC + "+/",
    "w": ALPHANUMERIC + "-_",
    "c": string.ascii_letters,
    "d": string.digits,
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_uppercase + string.digits,
    "B": string.ascii_uppercase + "234567",
    "Q": "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L",
}
WORDS = (
    *("summer", "dragon", "falcon", "maple", "tiger", "orange", "winter", "rocket", "shadow", "coffee", "liverpool"),
    *("monkey", "pepper", "banana", "phoenix", "marina", "welcome", "sunshine", "jordan", "matrix", "sakura"),
)
_LEET = str.maketrans("aeios", "43105")


def fill(shape: str, random: Random) -> str:
    """In a shape, `{h32}` is 32 characters of an alphabet; `{uuid}` and `{jwt}` are what they say."""

    def part(hole: re.Match[str]) -> str:
        if hole[1] == "uuid":
            return str(uuid.UUID(int=random.getrandbits(128), version=4))
        if hole[1] == "jwt":
            return _jwt(random)
        return "".join(random.choices(ALPHABETS[hole[1][0]], k=int(hole[1][1:])))

    return re.sub(r"\{(\w+)\}", part, shape)


def _jwt(random: Random) -> str:
    claims = {"sub": fill("{d9}", random), "iat": random.randrange(1_600_000_000, 1_800_000_000)}
    parts = (b'{"alg":"HS256","typ":"JWT"}', json.dumps(claims).encode(), random.randbytes(32))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def _plain_password(random: Random) -> str:
    """Needs no quoting in a shell or a URL."""
    first, second = random.sample(WORDS, 2)
    return random.choice(
        (
            f"{first}{random.randrange(10, 1000)}",
            f"{first.title()}{random.randrange(1975, 2026)}",
            f"{first.title()}{second.title()}{random.randrange(100)}",
            f"{first}_{second}{random.randrange(10)}",
            first.translate(_LEET) + second,
            first + second,
            fill("{a10}", random),
            fill("{a16}", random),
        )
    )


def _password(random: Random) -> str:
    first, second = random.sample(WORDS, 2)
    mark = random.choice("!@#$%*")
    return random.choice(
        (
            _plain_password(random),
            _plain_password(random),
            _plain_password(random) + mark,
            f"{first.title()}{mark}{random.randrange(100, 2026)}",
            f"{first}-{second}-{random.randrange(100)}",
            fill("{a5}" + mark + "{a4}^{a3}", random),
        )
    )


SECRETS: dict[str, Callable[[Random], str]] = {
    "word": _plain_password,
    "pw": _password,
    "key": lambda random: fill(random.choice(("{a20}", "{a32}", "{a40}", "{l24}", "{w43}", "{h32}")), random),
    "hex": lambda random: fill(random.choice(("{h32}", "{h40}", "{h64}")), random),
    "uuid": lambda random: fill("{uuid}", random),
    "sym": lambda random: "".join(random.choices(ALPHABETS["l"] + "!@#$%^&*(-_=+)", k=50)),
    "b64": lambda random: base64.b64encode(random.randbytes(random.choice((30, 32)))).decode(),
    "basic": lambda random: base64.b64encode(f"deploy:{_password(random)}".encode()).decode(),
}
