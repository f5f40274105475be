"""SigV4 with the usual chain of AWS credentials. botocore is slow to import, so that waits for its first use."""

import asyncio
import subprocess
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from coatcheck.agents.requests import dig
from coatcheck.model.errors import LaunchError, RequestError
from coatcheck.model.jsonio import loads_or_none
from coatcheck.model.outgoing import Amend, Fetch, Outgoing

_KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_EXPORTED_KEYS = ("AccessKeyId", "SecretAccessKey", "SessionToken")
_FILE_VARIABLES = {"config_file": "AWS_CONFIG_FILE", "credentials_file": "AWS_SHARED_CREDENTIALS_FILE"}
_SIGNING_HEADERS = ("authorization", "x-amz-date", "x-amz-security-token", "x-amz-content-sha256")
# Keys with no known expiry are read again after this, since a login tool may have replaced them.
_SECONDS_TO_KEEP = 60
_SECONDS_TO_EXPORT = 120


class AwsLogin:
    """The credentials that Claude Code would have used, given its variables and its `awsCredentialExport`."""

    def __init__(self, env: Mapping[str, str], export_command: str | None) -> None:
        self._env, self._export_command = env, export_command
        self._credentials: Any = None
        self._read_at = 0.0
        self._lock = threading.Lock()

    def profile_region(self) -> str | None:
        from botocore.exceptions import BotoCoreError

        try:
            return str(self._session().get_scoped_config().get("region") or "") or None
        except BotoCoreError as error:
            raise LaunchError(f"cannot read the region of the AWS profile ({type(error).__name__})") from None

    def signer(self, service: str, region: str) -> Amend:
        async def sign(request: Outgoing, _: Fetch) -> Outgoing:
            return await asyncio.to_thread(self._signed, request, service, region)

        return sign

    def _signed(self, request: Outgoing, service: str, region: str) -> Outgoing:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        signed = AWSRequest(request.method, request.url, data=bytes(request.body))
        SigV4Auth(self._current_keys(), service, region).add_auth(signed)
        added = [(name.lower(), value) for name, value in signed.headers.items()]
        return replace(request, headers=request.headers_without(*_SIGNING_HEADERS, "x-api-key") + added)

    def _current_keys(self) -> Any:
        from botocore.credentials import RefreshableCredentials

        with self._lock:
            renews_itself = isinstance(self._credentials, RefreshableCredentials)
            try:
                if not self._credentials or (not renews_itself and time.time() - self._read_at > _SECONDS_TO_KEEP):
                    self._credentials, self._read_at = self._read_credentials(), time.time()
                if self._credentials:
                    return self._credentials.get_frozen_credentials()
                cause = "none were found"
            except Exception as error:
                # Its messages may quote what a credential process printed.
                self._credentials, cause = None, type(error).__name__
        advice = "Log in to AWS, as with `aws sso login`, and try again"
        raise RequestError(HTTPStatus.BAD_REQUEST, f"cannot get AWS credentials to sign with ({cause}). {advice}")

    def _read_credentials(self) -> Any:
        from botocore.credentials import Credentials

        if self._export_command:
            exported = subprocess.run(
                self._export_command,
                shell=True,
                env=self._env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS_TO_EXPORT,
                check=True,
            )
            printed = loads_or_none(exported.stdout)
            keys = [dig(printed, "Credentials", key) or dig(printed, key) for key in _EXPORTED_KEYS]
            return Credentials(*keys) if keys[0] and keys[1] else None
        keys = [self._env.get(name) or None for name in _KEY_VARIABLES]
        if keys[0] and keys[1] and not self._env.get("AWS_PROFILE"):
            return Credentials(*keys)
        return self._session().get_credentials()

    def _session(self) -> Any:
        from botocore.session import Session

        session = Session(profile=self._env.get("AWS_PROFILE") or None)
        for setting, variable in _FILE_VARIABLES.items():
            if path := self._env.get(variable):
                session.set_config_variable(setting, path)
        return session
