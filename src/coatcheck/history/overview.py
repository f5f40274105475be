"""Figures across all sessions: what happened over time, what there is to filter by, and whether anything is new."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import ceil
from typing import Any

from msgspec import Struct, field
from sqlalchemy import ColumnElement, Connection, Row, Table, Text, cast, func, select, true

from coatcheck.history.usage import UsageTotal, totals
from coatcheck.model.text import storable
from coatcheck.store.database import Store
from coatcheck.store.schema import figures, records, requests, sessions

_MOST_CHOICES = 200
_MOST_MODELS = 12


class Latency(Struct):
    """Seconds spent on masking a request and restoring its reply."""

    median: float
    p95: float


class Period(Struct):
    start: float
    requests: int = 0
    """Those that were sent."""
    masked: dict[str, int] = field(default_factory=dict)
    """Distinct secrets, by type."""
    restored_calls: int = 0
    blocked_calls: int = 0
    unsent: int = 0
    rules_only: int = 0
    unverified: int = 0
    """Requests of an earlier release, which did not count their secrets."""
    latency: Latency | None = None


class Overview(Struct):
    """What was masked and used, in total and by period."""

    total: Period
    periods: list[Period]
    models: list[UsageTotal]
    last_request_at: float | None
    last_masked_record: str | None
    """The latest request in which something was masked, and nothing is known to have been missed."""


class RecordSession(Struct):
    """A session that has records, with what tells it from another of the same title."""

    id: str
    project: str
    agent: str | None
    started_at: float


class Choices(Struct):
    """The values that the viewer's filters offer."""

    projects: list[str]
    agents: list[str]
    users: list[str]
    machines: list[str]
    types: list[str]
    record_sessions: list[RecordSession]
    """The latest first."""


class Pulse(Struct):
    """Each changes whenever its part of the store does."""

    sessions: str
    records: str
    figures: str


class Figures:
    """Reads what the overview and the filters show."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def overview(self, since: float, step: float, count: int, project: str | None = None) -> Overview:
        """Of `count` periods of `step` seconds, in the project with this path or in all."""

        def in_project(table: Table) -> ColumnElement[bool]:
            return true() if project is None else table.c.project_path == storable(project)

        until, by_period = since + step * count, defaultdict[int, list[Row[Any]]](list)
        proof = select(records.c.id).filter_by(source="request", status="ok", verified=True).where(in_project(records))
        proof = proof.where(_has(records.c.hit_counts), ~_has(records.c.unmasked_counts))
        with self._store.reading() as db:
            in_time = figures.c.time >= since, figures.c.time < until
            rows = db.execute(select(figures).where(in_project(figures), *in_time)).all()
            calls = [requests.c.time >= since, requests.c.time < until, in_project(sessions)]
            models = totals(db, "model", calls, _MOST_MODELS)
            last_request_at = db.scalar(select(func.max(figures.c.time)).where(in_project(figures)))
            last_masked = db.scalar(proof.order_by(records.c.number.desc()).limit(1))
        for row in rows:
            by_period[min(int((row.time - since) // step), count - 1)].append(row)
        periods = [_period(since + number * step, by_period[number]) for number in range(count)]
        return Overview(_period(since, rows), periods, models, last_request_at, last_masked)

    def choices(self) -> Choices:
        def latest(db: Connection, column: Any, order: Any) -> list[str]:
            query = select(column).where(column.is_not(None)).group_by(column).order_by(func.max(order).desc())
            return list(db.scalars(query.limit(_MOST_CHOICES)))

        described = func.max(records.c.project_path), func.max(records.c.adapter), func.min(records.c.time)
        with_records = select(records.c.session_id, *described).group_by(records.c.session_id)
        with_records = with_records.order_by(func.max(records.c.number).desc()).limit(_MOST_CHOICES)
        with self._store.reading() as db:
            columns = records.c.hit_counts, records.c.unmasked_counts
            types = {
                kind for each in columns for counts in db.scalars(select(each).where(_has(each))) for kind in counts
            }
            projects = latest(db, sessions.c.project_path, sessions.c.updated_at)
            return Choices(
                list(dict.fromkeys([*projects, *latest(db, figures.c.project_path, figures.c.time)])),
                sorted(latest(db, sessions.c.adapter, sessions.c.updated_at)),
                sorted(latest(db, sessions.c.user, sessions.c.updated_at)),
                sorted(latest(db, sessions.c.machine, sessions.c.updated_at)),
                sorted(types)[:_MOST_CHOICES],
                [RecordSession(*row) for row in db.execute(with_records)],
            )

    def pulse(self) -> Pulse:
        queries = (
            select(func.count(), func.sum(sessions.c.revision), func.sum(sessions.c.binding_revision)),
            select(func.count(), func.max(records.c.number), func.count().filter(records.c.scrubbed)),
            select(func.count()).select_from(figures),
        )
        with self._store.reading() as db:
            return Pulse(*(".".join(map(str, db.execute(query).one())) for query in queries))


def _has(counts: ColumnElement[Any]) -> ColumnElement[bool]:
    return cast(counts, Text) != "{}"


def _period(start: float, rows: Sequence[Row[Any]]) -> Period:
    sent = [row for row in rows if row.status in ("ok", "rules-only")]
    types = {secret_id: kind for row in sent for secret_id, kind in (row.secrets or {}).items()}
    return Period(
        start,
        requests=len(sent),
        masked=dict(Counter(types.values())),
        restored_calls=sum(row.restored_calls for row in rows),
        blocked_calls=sum(row.blocked_calls for row in rows),
        unsent=sum(row.status in ("failed", "blocked") for row in rows),
        rules_only=sum(row.status == "rules-only" for row in sent),
        unverified=sum(row.secrets is None for row in sent),
        latency=_latency([row.seconds for row in sent if row.seconds]),
    )


def _latency(seconds: list[float]) -> Latency | None:
    ordered = sorted(seconds)
    return Latency(*(ordered[ceil(share * len(ordered)) - 1] for share in (0.5, 0.95))) if ordered else None
