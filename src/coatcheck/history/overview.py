"""Figures across all sessions: what happened over time, what there is to filter by, and whether anything is new."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import ceil
from typing import Any

from msgspec import Struct, field
from sqlalchemy import Connection, Row, Select, Text, cast, func, select

from coatcheck.history.usage import UsageTotal, totals
from coatcheck.store.database import Store
from coatcheck.store.schema import records, requests, sessions

_MOST_CHOICES = 200
_MOST_MODELS = 12
_HAS_HITS = cast(records.c.hit_counts, Text) != "{}"


class Latency(Struct):
    """Seconds spent on masking a request and restoring its reply."""

    median: float
    p95: float


class Period(Struct):
    start: float
    requests: int = 0
    masked: dict[str, int] = field(default_factory=dict)
    """Replacements by type. A conversation is sent again with each request, and counts again."""
    restored_calls: int = 0
    blocked_calls: int = 0
    unsent: int = 0
    rules_only: int = 0
    latency: Latency | None = None


class Overview(Struct):
    total: Period
    periods: list[Period]
    models: list[UsageTotal]
    last_request_at: float | None
    last_masked_record: str | None


class Choices(Struct):
    projects: list[str]
    agents: list[str]
    users: list[str]
    machines: list[str]
    types: list[str]
    record_sessions: list[str]
    """The latest first."""


class Pulse(Struct):
    """Each changes whenever its part of the store does."""

    sessions: str
    records: str


class Figures:
    def __init__(self, store: Store) -> None:
        self._store = store

    def overview(self, since: float, step: float, count: int) -> Overview:
        """Of `count` periods of `step` seconds."""
        total, periods = Period(since), [Period(since + number * step) for number in range(count)]
        until, timings = since + step * count, defaultdict[int, list[float]](list)

        def by_period(db: Connection, query: Select[*tuple[Any, ...]], time: Any) -> Iterator[tuple[int, Any]]:
            for row in db.execute(query.add_columns(time).where(time >= since, time < until)):
                yield min(int((row.time - since) // step), count - 1), row

        steps = select(records.c.source, records.c.status, records.c.hit_counts)
        timed = select(requests.c.mask_seconds, requests.c.restore_seconds).where(requests.c.mask_seconds > 0)
        is_request = records.c.source == "request"
        masked = select(records.c.id).where(is_request, _HAS_HITS).order_by(records.c.number.desc())
        with self._store.reading() as db:
            for number, row in by_period(
                db, steps.where(is_request | (records.c.source == "tool_call")), records.c.time
            ):
                _count(total, row)
                _count(periods[number], row)
            for number, row in by_period(db, timed, requests.c.time):
                timings[number].append(row.mask_seconds + (row.restore_seconds or 0))
            models = totals(db, "model", [requests.c.time >= since, requests.c.time < until], _MOST_MODELS)
            last_request_at = db.scalar(select(func.max(records.c.time)).where(is_request))
            last_masked = db.scalar(masked.limit(1))
        for number, seconds in timings.items():
            periods[number].latency = _latency(seconds)
        total.latency = _latency([each for seconds in timings.values() for each in seconds])
        return Overview(total, periods, models, last_request_at, last_masked)

    def choices(self) -> Choices:
        def latest(db: Connection, column: Any, order: Any) -> list[str]:
            query = select(column).where(column.is_not(None)).group_by(column).order_by(func.max(order).desc())
            return list(db.scalars(query.limit(_MOST_CHOICES)))

        with self._store.reading() as db:
            types = {kind for counts in db.scalars(select(records.c.hit_counts).where(_HAS_HITS)) for kind in counts}
            return Choices(
                latest(db, sessions.c.project_path, sessions.c.updated_at),
                sorted(latest(db, sessions.c.adapter, sessions.c.updated_at)),
                sorted(latest(db, sessions.c.user, sessions.c.updated_at)),
                sorted(latest(db, sessions.c.machine, sessions.c.updated_at)),
                sorted(types)[:_MOST_CHOICES],
                latest(db, records.c.session_id, records.c.number),
            )

    def pulse(self) -> Pulse:
        of_sessions = select(func.count(), func.sum(sessions.c.revision), func.sum(sessions.c.binding_revision))
        of_records = select(func.count(), func.max(records.c.number))
        with self._store.reading() as db:
            return Pulse(*(".".join(map(str, db.execute(query).one())) for query in (of_sessions, of_records)))


def _count(period: Period, record: Row[*tuple[Any, ...]]) -> None:
    if record.source == "tool_call":
        period.blocked_calls += record.status == "blocked"
        period.restored_calls += record.status == "ok"
    elif record.status in ("failed", "blocked"):
        period.unsent += 1
    else:
        period.requests += 1
        period.rules_only += record.status == "rules-only"
        period.masked = dict(Counter(period.masked) + Counter(record.hit_counts))


def _latency(seconds: list[float]) -> Latency | None:
    ordered = sorted(seconds)
    return Latency(*(ordered[ceil(share * len(ordered)) - 1] for share in (0.5, 0.95))) if ordered else None
