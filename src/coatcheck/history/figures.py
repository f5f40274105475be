"""Counting each exchange for the overview. The counts outlast records and sessions, and hold no text."""

import secrets

from sqlalchemy import Connection, delete, insert

from coatcheck.history.clock import DAY_SECONDS, believed_time
from coatcheck.model.exchange import Exchange
from coatcheck.model.seen import SeenTexts
from coatcheck.model.text import storable
from coatcheck.store.owners import mine
from coatcheck.store.schema import figures

_KEPT_DAYS = 90
# Every time zone's hours begin on a quarter hour, so one never lies across two of the overview's periods.
_QUARTER_HOUR = 900


class FigureWriter:
    """Adds a row for each exchange. Each request resends its secrets, so one is listed only once a quarter hour."""

    def __init__(self) -> None:
        self._quarter = 0
        self._listed = SeenTexts()

    def forget(self) -> None:
        """After a transaction that failed, what is in memory is ahead of the store."""
        self._listed = SeenTexts()

    def add(self, db: Connection, exchange: Exchange) -> None:
        if (quarter := int(exchange.started_at // _QUARTER_HOUR)) != self._quarter:
            self._quarter, self._listed = quarter, SeenTexts()
        masked = exchange.secrets if exchange.was_sent else {}
        new = masked and {secret_id: masked[secret_id] for secret_id in self._listed.add(masked)}
        row = {
            "id": secrets.token_hex(8),
            "project_path": storable(str(exchange.session.project.path)),
            "time": exchange.started_at,
            "status": exchange.status if exchange.was_sent else "failed",
            "restored_calls": sum(call.status == "restored" for call in exchange.calls),
            "blocked_calls": sum(call.status == "blocked" for call in exchange.calls),
            "seconds": exchange.mask_seconds + exchange.restore_seconds or None,
            "secrets": new,
        }
        db.execute(insert(figures), row)


def trim_figures(db: Connection) -> None:
    expired = figures.c.time < believed_time(db) - _KEPT_DAYS * DAY_SECONDS
    db.execute(delete(figures).where(mine(db, figures), expired))
