"""Real code, in which every finding counts as a false alarm."""

from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

# pins.txt fixes their versions, so they hold the same lines on every machine. Most of them deal in credentials.
_PACKAGES = (
    *("aiohttp", "alembic", "anthropic", "cryptography", "fastapi", "google-auth", "google-genai", "mcp", "openai"),
    *("psycopg", "pydantic", "pyjwt", "requests", "sqlalchemy", "urllib3"),
)
_TEST_FOLDERS = frozenset({"test", "tests"})
_SUFFIXES = frozenset({".py", ".js", ".mjs", ".cjs", ".ts"})


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    files: list[Path]
    has_target: bool = True


def pinned_packages() -> Corpus:
    files = (
        Path(str(file.locate())) for name in _PACKAGES for file in distribution(name).files or () if _counts(Path(file))
    )
    return Corpus("Pinned packages", sorted(files))


def in_folder(folder: Path) -> Corpus:
    files = (path for path in folder.rglob("*") if _counts(path.relative_to(folder)) and path.is_file())
    return Corpus(folder.name, sorted(files), has_target=False)


def _counts(path: Path) -> bool:
    """Tests hold keys and passwords on purpose."""
    return path.suffix in _SUFFIXES and _TEST_FOLDERS.isdisjoint(path.parts)
