"""`coatcheck install` and `uninstall`. What is changed outside the state folder is recorded, to be undone exactly."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from coatcheck.agents.registry import ADAPTERS, AGENT_NAMES
from coatcheck.config.private_files import make_private_folders, replace_file, write_private
from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.sessions.always_on import shells
from coatcheck.sessions.always_on.launchers import RECORD, launcher_text, launchers_folder, own_command


class _Record(Struct):
    edited: list[str] = []
    """The start-up files that have the line."""
    unterminated: list[str] = []
    """Those of them whose last line had no line break."""
    created: list[str] = []
    """Files and folders, outermost first."""


class Installation:
    """The launchers of one state folder, with their start-up lines and the agents' extensions."""

    def __init__(self, home: Path, env: Mapping[str, str]) -> None:
        self.folder = launchers_folder(home)
        self._home, self._env = home, env

    @property
    def agents(self) -> list[str]:
        """Those that have a launcher."""
        return [name for name in AGENT_NAMES if (self.folder / name).exists()]

    @cached_property
    def _lines(self) -> dict[Path, str]:
        return shells.startup_lines(self.folder, self._env)

    def missing_lines(self) -> dict[Path, str]:
        return {file: line for file, line in self._lines.items() if not _has_line(file, line)}

    def extension_folders(self, agents: Sequence[str]) -> dict[str, Path]:
        extensions = {name: ADAPTERS[name].load_extension() for name in agents}
        return {name: extension.extension_folder(self._env) for name, extension in extensions.items() if extension}

    def bypassing_aliases(self, agents: Sequence[str]) -> list[tuple[str, Path]]:
        """Each agent for which a start-up file has an alias that leads past the launcher, with that file."""
        return [
            (name, file)
            for file in self._lines
            for line in _read(file).decode(errors="replace").splitlines()
            for name in agents
            if line.lstrip().startswith((f"alias {name}=", f"alias {name} ")) and shells.names_other_program(line, name)
        ]

    def install_extensions(self, agents: Sequence[str]) -> None:
        for name in agents:
            if extension := ADAPTERS[name].load_extension():
                extension.install(extension.extension_folder(self._env), own_command())

    def install(self, agents: Sequence[str]) -> None:
        if any(character in str(self.folder) for character in ":\n"):
            raise CoatcheckError(f"{self.folder} cannot be on PATH. Set COATCHECK_HOME to a path without a colon")
        self.install_extensions(agents)
        record = self._read_record()
        record.created += _missing(self.folder)
        make_private_folders(self.folder)
        self._write_record(record)
        for name in agents:
            replace_file(self.folder / name, os.fsencode(launcher_text(ADAPTERS[name], self._home)), mode=0o700)
        for path, script in shells.path_scripts(self.folder).items():
            write_private(path, script)
        problems = []
        for file, line in self.missing_lines().items():
            try:
                self._add_line(file, line, record)
            except OSError as error:
                problems.append(f"cannot write {file}: {describe(error)}. Add this line yourself:\n{line}")
        if problems:
            raise CoatcheckError("\n".join([*problems, "All else is installed."]))

    def uninstall(self, agents: Sequence[str]) -> list[str]:
        """Returns what was removed. The start-up lines go with the last launcher."""
        removed = []
        for name in agents:
            extension = ADAPTERS[name].load_extension()
            if extension and extension.uninstall(folder := extension.extension_folder(self._env)):
                removed.append(str(folder))
            if name in self.agents:
                (self.folder / name).unlink()
                removed.append(str(self.folder / name))
        if not self.agents:
            removed += self._remove_shared_parts()
        return removed

    def _add_line(self, file: Path, line: str, record: _Record) -> None:
        if _has_line(file, line):  # Two start-up files may be links to one.
            return
        before = _read(file)
        is_unterminated = bool(before) and not before.endswith(b"\n")
        record.created += _missing(Path(os.path.realpath(file)))
        record.edited.append(str(file))
        record.unterminated += [str(file)] if is_unterminated else []
        self._write_record(record)
        file.parent.mkdir(parents=True, exist_ok=True)
        # Appended in place, so that the file keeps its links, owner and mode.
        with file.open("ab") as opened:
            opened.write(b"\n" * is_unterminated + os.fsencode(line) + b"\n")

    def _remove_shared_parts(self) -> list[str]:
        record, removed, problems = self._read_record(), [], []
        for file in dict.fromkeys([*map(Path, record.edited), *self._lines]):
            try:
                if _remove_line(file, shells.startup_line(self.folder, file), str(file) in record.unterminated):
                    removed.append(f"the line in {file}")
            except OSError as error:
                problems.append(f"cannot write {file}: {describe(error)}. Remove coatcheck's line there yourself.")
        for path in (*shells.path_scripts(self.folder), self.folder / RECORD):
            path.unlink(missing_ok=True)
        for path in map(Path, reversed(record.created)):
            # What the user has put something in since then stays.
            with suppress(OSError):
                if path.is_dir():
                    path.rmdir()
                elif not path.read_bytes():
                    path.unlink()
        if problems:
            raise CoatcheckError("\n".join([*problems, "All else is removed, and the line now does nothing."]))
        return removed

    def _read_record(self) -> _Record:
        try:
            return msgspec.json.decode(_read(self.folder / RECORD), type=_Record)
        except msgspec.DecodeError:
            return _Record()

    def _write_record(self, record: _Record) -> None:
        replace_file(self.folder / RECORD, msgspec.json.encode(record))


def _has_line(file: Path, line: str) -> bool:
    """One that is commented out does not count."""
    return os.fsencode(line) in map(bytes.strip, _read(file).splitlines())


def _remove_line(file: Path, line: str, was_unterminated: bool) -> bool:
    lines = _read(file).splitlines(keepends=True)
    is_ours = [each.rstrip() == os.fsencode(line) for each in lines]
    if not any(is_ours):
        return False
    kept = b"".join(each for each, ours in zip(lines, is_ours, strict=True) if not ours)
    # Written over and then cut, so that the file is at no moment empty.
    with file.open("r+b") as opened:
        opened.write(kept.removesuffix(b"\n") if was_unterminated and is_ours[-1] else kept)
        opened.truncate()
    return True


def _missing(path: Path) -> list[str]:
    return [str(each) for each in (*reversed(path.parents), path) if not os.path.lexists(each)]


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
