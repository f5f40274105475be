"""Reading the skills and context files of a profile. A source may come from a stranger, and is never changed."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from coatcheck.config.private_files import make_private_folders
from coatcheck.model.errors import describe
from coatcheck.model.limits import MIB
from coatcheck.model.profiles import ProfileError

MAX_SKILL_FILES = 2048
MAX_SKILL_BYTES = 64 * MIB
MAX_CONTEXT_BYTES = MIB

_MAX_SKILL_DEPTH = 64


def skill_files(source: str) -> dict[Path, Path]:
    """The real file for each path within the skill."""
    root = _selected(source)
    files, size = {}, 0
    try:
        if not (root / "SKILL.md").exists():
            raise ProfileError(f"{source} is not a skill: a skill is a folder with a SKILL.md")
        for visited, (name, real, status) in enumerate(_walk(root, Path(), (root,))):
            if stat.S_ISREG(status.st_mode):
                files[name] = real
                size += status.st_size
            if len(files) > MAX_SKILL_FILES or visited - len(files) > MAX_SKILL_FILES:
                raise ProfileError(f"the skill {source} has more than {MAX_SKILL_FILES:,} files or folders")
            if size > MAX_SKILL_BYTES:
                raise ProfileError(f"the skill {source} is larger than {MAX_SKILL_BYTES // MIB} MiB")
    except OSError as error:
        raise ProfileError(f"cannot read the skill {source}: {describe(error)}") from None
    return files


def copy_skill(source: str, target: Path) -> None:
    room = MAX_SKILL_BYTES
    for name, real in skill_files(source).items():
        data, mode = _read(real, room)
        room -= len(data)
        make_private_folders((target / name).parent)
        (target / name).touch(mode=0o600 | mode & stat.S_IXUSR, exist_ok=False)
        (target / name).write_bytes(data)


def read_context(source: str) -> str:
    try:
        return _read(_selected(source), MAX_CONTEXT_BYTES)[0].decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ProfileError(f"the context file {source} must be saved as UTF-8") from None


def _selected(source: str) -> Path:
    path = Path(source)
    if not path.is_absolute() or ".." in path.parts or "\0" in source:
        raise ProfileError(f"{source} must be an absolute path without `..`")
    return _within(path, _real(path.parent))


def _walk(root: Path, name: Path, above: tuple[Path, ...]) -> Iterator[tuple[Path, Path, os.stat_result]]:
    """`above` is the real folders from the root down to this one."""
    if len(above) > _MAX_SKILL_DEPTH:
        raise ProfileError(f"the skill {root} has folders more than {_MAX_SKILL_DEPTH} deep")
    for path in above[-1].iterdir():
        if path.name == ".git":
            continue
        real = _within(path, root)
        status = real.lstat()
        if real in above:
            raise ProfileError(f"{path} is a link that makes a cycle")
        if not (stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode)):
            raise ProfileError(f"{path} is not a regular file")
        yield name / path.name, real, status
        if stat.S_ISDIR(status.st_mode):
            yield from _walk(root, name / path.name, (*above, real))


def _within(path: Path, folder: Path) -> Path:
    real = _real(path)
    if not real.is_relative_to(folder):
        raise ProfileError(f"{path} is a link that leads out of {folder}")
    return real


def _real(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path, strict=True))
    except OSError as error:
        raise ProfileError(f"cannot read {path}: {describe(error)}") from None


def _read(real: Path, most: int) -> tuple[bytes, int]:
    """Judged once it is open, since it may have been swapped for a link or a pipe after it was listed."""
    try:
        with open(real, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise ProfileError(f"{real} is not a regular file")
            if status.st_size > most:
                raise ProfileError(f"{real} is larger than {most:,} bytes")
            return file.read(status.st_size), status.st_mode
    except OSError as error:
        raise ProfileError(f"cannot read {real}: {describe(error)}") from None
