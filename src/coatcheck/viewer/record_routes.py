"""The page's private routes for records. Only they reveal or delete anything."""

from typing import Annotated

from fastapi import Path, Query, Response

from coatcheck.history.records.reader import RecordStatus
from coatcheck.model.errors import CoatcheckError
from coatcheck.viewer.comparison import Comparison, compare
from coatcheck.viewer.routing import Routes, SessionId
from coatcheck.viewer.sources import Stored

routes = Routes("/page", is_public=False)


@routes.add("GET", "/comparisons/{record_id}")
def comparison(stored: Stored, record_id: str, bodies: bool = True) -> Comparison:
    return compare(stored.records.get(record_id), bodies=bodies)


@routes.add("GET", "/comparisons/{record_id}/version")
def comparison_version(stored: Stored, record_id: str) -> str:
    return stored.records.version(record_id)


@routes.add("POST", "/comparisons/{record_id}/reveal")
def revealed_comparison(stored: Stored, record_id: str) -> Comparison:
    return compare(stored.records.get(record_id, reveal=True), bodies=True)


@routes.add("GET", "/records/{record_id}/images/{number}")
def record_image(stored: Stored, record_id: str, number: Annotated[int, Path(ge=0)]) -> Response:
    """The page decodes it as an image, so nothing in it can run."""
    return Response(stored.records.image(record_id, number), media_type="application/octet-stream")


@routes.add("GET", "/storage")
def storage(stored: Stored) -> RecordStatus:
    return stored.records.status()


@routes.add("DELETE", "/records")
def clear_records(
    stored: Stored, session: SessionId = None, everything: Annotated[bool, Query(alias="all")] = False
) -> int:
    if everything == bool(session):
        raise CoatcheckError("give either session=ID or all=true")
    return stored.clear_records(session and stored.records_session(session))
