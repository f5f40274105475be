"""A launch whose upstream is the user's own `coatcheck serve`, as when its base URL is exported in the shell.

Only the launch masks: `serve` would take its placeholders for text that only looks like one, and mask them again.
"""

import hmac
from collections.abc import Mapping
from urllib.parse import urlsplit

from coatcheck.gateway.upstreams import PATH_PREFIX
from coatcheck.project.workspace import Workspace

_HEADER = "x-coatcheck-masked"


class Chain:
    """Marks the requests that have been masked, and knows the mark. Only who has the vault's key can make it."""

    def __init__(self, workspace: Workspace) -> None:
        self._serve_path = f"{PATH_PREFIX}{workspace.lasting_token}/"
        self._mark = workspace.sign("masked by a launch")

    def headers_for(self, url: str) -> list[tuple[str, str]]:
        return [(_HEADER, self._mark)] if urlsplit(url).path.startswith(self._serve_path) else []

    def is_masked(self, headers: Mapping[str, str]) -> bool:
        return hmac.compare_digest(headers.get(_HEADER, "").encode(), self._mark.encode())
