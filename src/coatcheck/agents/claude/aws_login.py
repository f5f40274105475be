"""The AWS keys that Claude Code would have signed with, and its commands for getting new ones."""

import asyncio
import math
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from http import HTTPStatus
from pathlib import Path

from coatcheck.agents.requests import dig
from coatcheck.model.errors import RequestError, describe
from coatcheck.model.jsonio import Json, loads_or_none
from coatcheck.model.signals import signal_releaser

# Without -P, Python would import modules from the program's own folder.
_CHAIN = (sys.executable, "-P", str(Path(__file__).with_name("aws_chain.py")))
_KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_PRINTED_KEYS = ("AccessKeyId", "SecretAccessKey", "SessionToken")
_SECONDS_TO_KEEP = 3600
_SECONDS_BEFORE_EXPIRY = 300
_SECONDS_TO_RUN = 180
# The refresh command may be waiting for a login that the user cannot see, so by then they are told of it.
_SECONDS_TO_AWAIT_REFRESH = 45
# It may open a browser's tab each time, and Claude Code retries a refused request many times.
_SECONDS_BETWEEN_REFRESHES = 60
_POLL_SECONDS = 0.02


@dataclass(frozen=True, slots=True, repr=False)
class AwsKeys:
    """One set of credentials."""

    access_key: str
    secret_key: str
    token: str | None
    expires_at: float = field(default=math.inf, compare=False)


class _NoKeysError(Exception):
    """Its message is the cause, and never what a command printed."""


class AwsLogin:
    """One launch's keys. Use it from the gateway's event loop."""

    def __init__(self, env: Mapping[str, str], folder: Path, export_command: str, refresh_command: str) -> None:
        """The commands are Claude Code's `awsCredentialExport` and `awsAuthRefresh`, or empty."""
        self._env = {name: value for name, value in env.items() if value or not name.startswith("AWS_")}
        self._folder, self._export_command, self._refresh_command = folder, export_command, refresh_command
        self._kept_until = 0.0
        self._expired: AwsKeys | None = None
        self._getting: asyncio.Task[AwsKeys] | None = None
        self._refreshing: asyncio.Task[None] | None = None
        self._refresh_began = self._refresh_ended = -math.inf

    async def keys(self) -> AwsKeys:
        """Requests share one look-up, which goes on if one of them is abandoned."""
        if not self._getting or (self._getting.done() and time.time() >= self._kept_until):
            self._kept_until, self._getting = 0.0, asyncio.create_task(self._get())
        try:
            return await asyncio.shield(self._getting)
        except _NoKeysError as cause:
            # After a 401 or 403, Claude Code would retry for minutes before it showed this.
            raise RequestError(HTTPStatus.BAD_REQUEST, f"cannot get AWS credentials to sign with: {cause}") from None

    def refused(self, keys: AwsKeys, *, as_expired: bool) -> None:
        """The next request reads them again, since the user may have logged in meanwhile."""
        self._kept_until = 0.0
        if as_expired:
            self._expired = keys

    async def _get(self) -> AwsKeys:
        keys = await self._read_usable() if self._refresh_command else None
        if not keys:
            if self._refresh_command:
                await self._refresh(self._refresh_command)
            try:
                keys = await self._read()
            except _NoKeysError as cause:
                raise _NoKeysError(f"{cause}. Log in to AWS, as with `aws sso login`, and try again") from None
        self._kept_until = min(time.time() + _SECONDS_TO_KEEP, keys.expires_at - _SECONDS_BEFORE_EXPIRY)
        return keys

    async def _read_usable(self) -> AwsKeys | None:
        try:
            keys = await self._read()
        except _NoKeysError:
            return None
        return keys if keys != self._expired and keys.expires_at > time.time() else None

    async def _read(self) -> AwsKeys:
        key_id, secret, token = map(self._env.get, _KEY_VARIABLES)
        if self._export_command:
            output = await self._run("awsCredentialExport", self._export_command, subprocess.PIPE)
        elif key_id and secret and "AWS_PROFILE" not in self._env:
            return AwsKeys(key_id, secret, token)
        else:
            output = await self._run("reading the AWS profile", _CHAIN, subprocess.PIPE)
        printed = loads_or_none(output)
        printed = dig(printed, "Credentials") or printed
        key_id, secret, token = (str(dig(printed, name) or "") for name in _PRINTED_KEYS)
        if not (key_id and secret):
            raise _NoKeysError("awsCredentialExport printed none" if self._export_command else "none were found")
        return AwsKeys(key_id, secret, token or None, _expiry(dig(printed, "Expiration")))

    async def _refresh(self, command: str) -> None:
        async def run() -> None:
            try:
                await self._run("awsAuthRefresh", command, subprocess.DEVNULL)
            finally:
                self._refresh_ended = time.time()

        is_due = time.time() - self._refresh_ended > _SECONDS_BETWEEN_REFRESHES
        if not self._refreshing or (self._refreshing.done() and is_due):
            self._refresh_began, self._refreshing = time.time(), asyncio.create_task(run())
        await asyncio.wait([self._refreshing], timeout=self._refresh_began + _SECONDS_TO_AWAIT_REFRESH - time.time())
        if not self._refreshing.done():
            raise _NoKeysError(
                "awsAuthRefresh is still running. Finish the login in your browser, "
                "or run that command in another terminal, and try again"
            )
        if cause := self._refreshing.exception():
            raise _NoKeysError(f"{cause}. Run that command in another terminal, and try again")

    async def _run(self, name: str, command: str | Sequence[str], output: int) -> bytes:
        """The process is polled, since under `coatcheck run` the event loop gets no signal that a child has ended."""
        try:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=self._folder,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                # The terminal is the agent's.
                start_new_session=True,
                preexec_fn=signal_releaser(),
            )
        except (OSError, ValueError) as error:
            raise _NoKeysError(f"{name} could not start ({describe(error)})") from None
        with process:
            try:
                async with asyncio.timeout(_SECONDS_TO_RUN):
                    while process.poll() is None:
                        await asyncio.sleep(_POLL_SECONDS)
            except TimeoutError:
                raise _NoKeysError(f"{name} took over {_SECONDS_TO_RUN} seconds") from None
            finally:
                # Not its whole group, to which a browser that it opened may belong.
                process.kill()
            if process.returncode:
                raise _NoKeysError(f"{name} failed with exit code {process.returncode}")
            if not process.stdout:
                return b""
            # A child of the command may still hold the pipe open.
            os.set_blocking(process.stdout.fileno(), False)
            return process.stdout.read() or b""


def _expiry(printed: Json) -> float:
    try:
        return datetime.fromisoformat(str(printed)).timestamp()
    except ValueError:
        return math.inf
