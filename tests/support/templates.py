"""Made-up secrets from the templates that rules carry, so that no token-like literal sits in the repository."""

import base64
import random
import re
import string

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALNUM,
    "url": _ALNUM + "_-",
    "b64": _ALNUM + "+/",
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "base32": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "digits": string.digits,
    "x": "x",
}
_FIELD = re.compile(r"\{(\w+):(\d+)\}")


def fill(template, seed=0):
    """`{hex:32}` becomes 32 random digits, `{uuid}` a UUID, `{login:12}` the base64 of a name and a password."""
    generator = random.Random(f"{seed}{template}")

    def draw(alphabet, length):
        if alphabet == "login":
            return base64.b64encode(f"ann:{draw('alnum', length)}".encode()).decode()
        return "".join(generator.choices(_ALPHABETS[alphabet], k=length))

    template = template.replace("{uuid}", "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}")
    return _FIELD.sub(lambda field: draw(field[1], int(field[2])), template)


def unmark(marked):
    """A text without its «», and the spans in bytes that they enclosed."""
    text, spans = b"", []
    for number, piece in enumerate(re.split("[«»]", marked)):
        start, text = len(text), text + piece.encode()
        if number % 2:
            spans.append((start, len(text)))
    return text, spans
