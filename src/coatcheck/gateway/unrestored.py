"""Telling the user that a route's replies come back with their placeholders."""

import re
from collections.abc import Callable

# A path that differs only in such a segment is the same route.
_ID_SEGMENT = re.compile(r"(?<=/)(?!v\d)[^/:]*\d[^/:]*")
_MOST_ROUTES = 50


class UnrestoredRoutes:
    """The routes of one gateway that have been reported."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def report(self, masked_path: str, notify: Callable[[str], None]) -> None:
        route = _ID_SEGMENT.sub("ID", masked_path)
        if route not in self._reported and len(self._reported) < _MOST_ROUTES:
            self._reported.add(route)
            notify(
                f"requests to {route} are masked, but their replies cannot be restored: "
                "a placeholder in one reaches your program as it is"
            )
