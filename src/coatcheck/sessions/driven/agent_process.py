"""A driven agent's process. Its standard error is drained apart from the protocol, and only the end of it is kept."""

import asyncio
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self, cast

from coatcheck.model.errors import LaunchError, describe
from coatcheck.model.limits import KIB
from coatcheck.model.signals import signal_releaser

KEPT_STDERR_BYTES = 64 * KIB
SHOWN_STDERR_CHARACTERS = 1200

_POLL_SECONDS = 0.02


class AgentProcess:
    """The process of a driven agent, with its pipes."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.pid = process.pid
        self.stdin = cast(asyncio.StreamWriter, process.stdin)
        self.stdout = cast(asyncio.StreamReader, process.stdout)
        self.stderr_bytes = 0
        self._stderr = bytearray()
        self._draining = asyncio.create_task(self._drain(cast(asyncio.StreamReader, process.stderr)))

    @classmethod
    async def start(cls, words: Sequence[str], env: Mapping[str, str], folder: Path) -> Self:
        """In a POSIX session of its own, which the terminal's signals do not reach."""
        try:
            process = await asyncio.create_subprocess_exec(
                *words,
                env=env,
                cwd=folder,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
                preexec_fn=signal_releaser(),
            )
        except OSError as error:
            raise LaunchError(f"cannot run {words[0]}: {describe(error)}") from None
        return cls(process)

    @property
    def exit_code(self) -> int | None:
        """Negative for a signal."""
        return self._process.returncode

    async def wait(self, seconds: float) -> None:
        """`Process.wait` would also wait for the pipes, which a child may hold."""
        for _ in range(round(seconds / _POLL_SECONDS)):
            if self.exit_code is not None:
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def stderr_tail(self, mask: Callable[[str], str]) -> str:
        """Masked before they are cut, since part of a secret would not be found."""
        await asyncio.wait([self._draining], timeout=0.5)
        text = self._stderr.decode(errors="replace")
        if self.stderr_bytes > KEPT_STDERR_BYTES:
            text = text.partition("\n")[2]
        return (await asyncio.to_thread(mask, text)).strip()[-SHOWN_STDERR_CHARACTERS:]

    async def close_pipes(self) -> None:
        """Once the process has ended. A pipe is closed when it has been read to its end."""
        self.stdin.close()
        discarding = asyncio.create_task(self._discard_output())
        _, unfinished = await asyncio.wait([discarding, self._draining], timeout=1)
        for task in unfinished:
            task.cancel()

    async def _discard_output(self) -> None:
        while await self.stdout.read(KEPT_STDERR_BYTES):
            pass

    async def _drain(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(KEPT_STDERR_BYTES):
            self.stderr_bytes += len(data)
            self._stderr += data
            del self._stderr[:-KEPT_STDERR_BYTES]
