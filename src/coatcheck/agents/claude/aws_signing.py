"""SigV4. botocore is slow to import, so that waits for its first use."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus

from coatcheck.agents.claude.aws_login import AwsKeys, AwsLogin
from coatcheck.model.errors import LaunchError
from coatcheck.model.outgoing import Amend, Fetch, Outgoing

_FILE_VARIABLES = {"config_file": "AWS_CONFIG_FILE", "credentials_file": "AWS_SHARED_CREDENTIALS_FILE"}
_SIGNING_HEADERS = ("authorization", "x-amz-date", "x-amz-security-token", "x-amz-content-sha256")
# Any other 403, such as for a model that the role may not use, is not mended by a new login.
_EXPIRED_ERRORS = (b"ExpiredToken", b"UnrecognizedClient", b"InvalidClientTokenId")


def profile_region(env: Mapping[str, str]) -> str | None:
    from botocore.exceptions import BotoCoreError
    from botocore.session import Session

    session = Session(profile=env.get("AWS_PROFILE") or None)
    for setting, variable in _FILE_VARIABLES.items():
        if path := env.get(variable):
            session.set_config_variable(setting, path)
    try:
        return str(session.get_scoped_config().get("region") or "") or None
    except BotoCoreError as error:
        raise LaunchError(f"cannot read the region of the AWS profile ({type(error).__name__})") from None


def signer(login: AwsLogin, service: str, region: str) -> Amend:
    async def sign(request: Outgoing, _: Fetch) -> Outgoing:
        keys = await login.keys()

        def on_refused(status: int, headers: Mapping[bytes, bytes]) -> None:
            is_named = headers.get(b"x-amzn-errortype", b"").startswith(_EXPIRED_ERRORS)
            login.refused(keys, as_expired=is_named or status == HTTPStatus.UNAUTHORIZED)

        added = await asyncio.to_thread(_signing_headers, request, keys, service, region)
        headers = request.headers_without(*_SIGNING_HEADERS, "x-api-key") + added
        return replace(request, headers=headers, on_login_refused=on_refused)

    return sign


def _signing_headers(request: Outgoing, keys: AwsKeys, service: str, region: str) -> list[tuple[str, str]]:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    signed = AWSRequest(request.method, request.url, data=bytes(request.body))
    SigV4Auth(Credentials(keys.access_key, keys.secret_key, keys.token), service, region).add_auth(signed)
    return [(name.lower(), value) for name, value in signed.headers.items()]
