"""Claude Code on Amazon Bedrock, and on Bedrock's Mantle endpoint.

A bearer token passes as it is. A SigV4 signature covers the host and the body, so Claude Code is told to sign nothing,
and the gateway signs each masked request with the user's own AWS credentials.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from coatcheck.agents.claude.settings import chosen, is_on, trusts_folder
from coatcheck.agents.contract import Gateway, Invocation
from coatcheck.agents.upstreams import checked_url, with_origin
from coatcheck.model.errors import LaunchError
from coatcheck.model.outgoing import Amend, Fetch, Outgoing

SWITCHES = USE_BEDROCK, USE_MANTLE = "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_MANTLE"
ADDRESSES = BEDROCK_URL, MANTLE_URL = "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"
LOGIN_COMMANDS = ("awsCredentialExport", "awsAuthRefresh")

_SECOND_REGION = "ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION"


def routes(
    invocation: Invocation, effective: Mapping[str, str], trusted: Mapping[str, str], gateway: Gateway
) -> dict[str, str]:
    """The variables for those of the two that are on. Credentials are looked for by the `trusted` variables alone."""
    from coatcheck.agents.claude.aws_login import AwsLogin
    from coatcheck.agents.claude.aws_signing import profile_region, signer

    export, refresh = (
        str(chosen(invocation, key, with_project=trusts_folder(invocation)) or "") for key in LOGIN_COMMANDS
    )
    login = AwsLogin(trusted, invocation.folder, export, refresh)
    region = (
        effective.get("AWS_REGION") or effective.get("AWS_DEFAULT_REGION") or profile_region(trusted) or "us-east-1"
    )
    if not re.fullmatch("[a-z0-9-]+", region):
        raise LaunchError("the region that is set for Amazon Bedrock is not the name of a region")
    if (effective.get(_SECOND_REGION) or region) != region:
        raise LaunchError(f"the gateway can route Amazon Bedrock only to one region: unset {_SECOND_REGION}")
    domain = "amazonaws.com.cn" if region.startswith("cn-") else "amazonaws.com"
    runtime = f"https://bedrock-runtime.{region}.{domain}"
    env = {}
    for name, switch, variable, service, vendor in (
        ("bedrock", USE_BEDROCK, BEDROCK_URL, "bedrock", runtime),
        ("mantle", USE_MANTLE, MANTLE_URL, "bedrock-mantle", f"https://bedrock-mantle.{region}.api.aws/anthropic"),
    ):
        if not is_on(effective.get(switch)):
            continue
        url = gateway.upstreams.get(name) or gateway.upstreams.get("anthropic") or effective.get(variable) or vendor
        unsigned = f"CLAUDE_CODE_SKIP_{name.upper()}_AUTH"
        sign = None
        if not (effective.get("AWS_BEARER_TOKEN_BEDROCK") or is_on(effective.get(unsigned))):
            sign, env[unsigned] = signer(login, service, region), "1"
        amend = _with_control_plane(runtime, sign) if url == runtime else sign
        env |= {switch: "1", variable: gateway.base(name, checked_url(name, url), amend=amend)}
    return env


def _with_control_plane(runtime: str, sign: Amend | None) -> Amend:
    """Given a base URL, Claude Code also asks it for the list of models, which AWS serves from another host."""

    async def amend(request: Outgoing, fetch: Fetch) -> Outgoing:
        if not request.url.startswith(f"{runtime}/model/"):
            request = replace(request, url=with_origin(request.url, runtime.replace("-runtime", "", 1)))
        return await sign(request, fetch) if sign else request

    return amend
