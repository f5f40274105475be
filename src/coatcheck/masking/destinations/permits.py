"""What a permit covers, and how a user writes one."""

import re
import shlex
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from coatcheck.masking.destinations.hosts import hosts_of
from coatcheck.model.destinations import Destination, Permit

_OUTSIDE_THE_PROJECT = ("/", "~")
_WILDCARD_HOST = re.compile(r"\*(?:\.[\w-]+)*")


def covers(permit: Permit, destination: Destination, tool: str) -> bool:
    if permit.kind == "tool":
        names = [tool, destination.name] if destination.kind == "published" else [tool]
        return any(fnmatchcase(name.lower(), permit.pattern.lower()) for name in names)
    if permit.kind != destination.kind:
        return False
    if permit.kind == "host":
        return fnmatchcase(destination.name, permit.pattern)
    return _matches_file(permit.pattern, destination.name)


def narrowest_permit(destination: Destination) -> Permit | None:
    if not destination.name:
        return None
    if destination.kind in ("host", "file"):
        return Permit(destination.kind, destination.name)
    return Permit("tool", destination.name)


def permit_command(secret_ids: Iterable[str], permit: Permit) -> str:
    return shlex.join(["coatcheck", "vault", "permit", *secret_ids, f"--{permit.kind}", permit.pattern])


def host_pattern(typed: str) -> str | None:
    """The pattern for what a user gives as a host, who may paste a URL or add a port. None if it is no host."""
    typed = typed.strip().lower()
    if _WILDCARD_HOST.fullmatch(typed):
        return typed
    hosts = hosts_of(typed)
    return hosts[0] if len(hosts) == 1 and hosts[0] else None


def file_name(path: Path, root: Path, home: Path) -> str:
    """What permits and records call a file: its path from the project, or else from the home folder."""
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else path.as_posix()


def is_glob(typed: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        return typed.isprintable() and any(pattern.include for pattern in GitIgnoreSpec.from_lines([typed]).patterns)
    except (ValueError, re.error):
        return False


def _matches_file(glob: str, name: str) -> bool:
    from pathspec import GitIgnoreSpec

    # `*.md` means the project's files, not the notes in the user's home.
    if not name or name.startswith(_OUTSIDE_THE_PROJECT) != glob.startswith(_OUTSIDE_THE_PROJECT):
        return False
    return glob == name or GitIgnoreSpec.from_lines([glob]).match_file(name)
