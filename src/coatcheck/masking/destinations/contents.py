"""Which secrets a cargo holds."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from coatcheck.masking.destinations.cargo import Cargo, FromFile, FromPlaceholder, FromVariable
from coatcheck.masking.destinations.line_filters import filtered_text
from coatcheck.masking.destinations.surroundings import Surroundings
from coatcheck.model.findings import Secret

_MOST_SCANNED = 1024 * 1024


def secrets_of(cargo: Cargo, surroundings: Surroundings, session: str, *, into_file: bool) -> list[Secret]:
    if isinstance(cargo, FromPlaceholder):
        return [cargo.spelling.secret]
    if isinstance(cargo, FromVariable):
        arrives = not into_file or cargo.value in filtered_text(f"{cargo.name}={cargo.value}", cargo.filters)
        texts = [cargo.value] if arrives else []
    else:
        texts = [_copied_text(cargo, surroundings)] if into_file else list(_sent_texts(cargo, surroundings))
    return [secret for text in texts for secret in surroundings.secrets_in(text, session)]


def origin_of(cargo: Cargo, surroundings: Surroundings) -> str:
    """The variable or file, as a reason names it. Empty for a placeholder."""
    if isinstance(cargo, FromFile):
        return surroundings.name_of(cargo.path)
    return f"${cargo.name}" if isinstance(cargo, FromVariable) else ""


def _copied_text(copied: FromFile, surroundings: Surroundings) -> str:
    """Only a secret file counts. In a folder's copy they keep their names, so git usually ignores them still."""
    text = surroundings.read_text(copied.path) if surroundings.is_secret_file(copied.path) else None
    return filtered_text((text or "")[:_MOST_SCANNED], copied.filters)


def _sent_texts(sent: FromFile, surroundings: Surroundings) -> Iterator[str]:
    if surroundings.is_folder(sent.path):
        inside = (path for path in surroundings.variables() if path and path.is_relative_to(sent.path))
        paths = [path for path in inside if not _is_excluded(path.relative_to(sent.path), sent.excluded)]
    else:
        # What git holds is no secret file, even if a test's password stands in it.
        is_private = surroundings.is_secret_file(sent.path) or not surroundings.would_commit(sent.path, {})
        paths = [sent.path] if is_private else []
    words = [word.lower() for word in sent.words]
    for text in filter(None, map(surroundings.read_text, paths)):
        lines = text[:_MOST_SCANNED].split("\n")
        yield "\n".join([line for line in lines if any(word in line.lower() for word in words)] or lines)


def _is_excluded(path: Path, globs: tuple[str, ...]) -> bool:
    return any(fnmatch(part, glob.strip("/").removeprefix("./")) for glob in globs for part in (str(path), *path.parts))
