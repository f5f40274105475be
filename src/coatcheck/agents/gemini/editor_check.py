"""What Gemini CLI may not be asked for over ACP."""

from coatcheck.agents.contract import EditorCheck, Invocation
from coatcheck.agents.requests import dig
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import Json


def editor_check(_: Invocation) -> EditorCheck:
    return _check


def _check(method: str, params: Json) -> None:
    if method == "authenticate" and dig(params, "_meta", "gateway", "baseUrl"):
        raise LaunchError(
            "the editor's login names a base URL, which would bypass the gateway. Set GOOGLE_GEMINI_BASE_URL instead"
        )
