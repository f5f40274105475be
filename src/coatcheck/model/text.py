"""Text as bytes for the scanners. Agents send lone surrogates, which plain UTF-8 rejects."""


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
