"""What a process may use at a limit, and filling to reach one."""

MIB = 1 << 20
MEMORY_BYTES = 1024 * MIB
REFUSAL_CPU_SECONDS = 5
FAR_OVER = 2 * MEMORY_BYTES
"""Whatever reads all of it fails."""
LARGE = 64 * MIB
"""Work of this size is left out of the short form."""

_LINE = b"The quick brown fox jumps over the lazy dog, and then it rests. "


def prose(size: int) -> bytes:
    return (_LINE * (size // len(_LINE) + 1))[:size]
