"""Taking back the end of an imported session, so that it can be written again as its transcript now has it."""

from sqlalchemy import Connection, case, delete, func, select, update

from coatcheck.history.native.links import Checkpoint
from coatcheck.store.schema import entries, events, parts, requests, sessions, texts, turns


def rewind(db: Connection, session_id: str, checkpoint: Checkpoint) -> set[int]:
    """Returns the texts that may now be unused. Most are about to be used again, so they are left to the caller."""
    kept = checkpoint.counts
    later = (parts.c.session_id == session_id) & (parts.c.seq > kept.entries)
    bodies = db.execute(
        select(texts.c.id, texts.c.length).join(parts, parts.c.text_id == texts.c.id).where(later)
    ).all()
    db.execute(delete(parts).where(later))
    for table, number, last in (
        (entries, entries.c.seq, kept.entries),
        (events, events.c.seq, kept.events),
        (turns, turns.c.number, kept.turns),
    ):
        db.execute(delete(table).where(table.c.session_id == session_id, number > last))
    imported = select(requests.c.id).where(requests.c.session_id == session_id, requests.c.seconds.is_(None))
    db.execute(delete(requests).where(requests.c.id.in_(imported.order_by(requests.c.id).offset(checkpoint.requests))))
    freed, loses_title = sum(body.length for body in bodies), sessions.c.title_seq > kept.entries
    db.execute(
        update(sessions)
        .where(sessions.c.id == session_id)
        .values(
            entry_count=kept.entries,
            event_count=kept.events,
            turn_count=kept.turns,
            size=case((sessions.c.size > freed, sessions.c.size - freed), else_=0),
            title=case((loses_title, None), else_=sessions.c.title),
            title_seq=case((loses_title, None), else_=sessions.c.title_seq),
        )
    )
    return {body.id for body in bodies}


def imported_requests(db: Connection, session_id: str) -> int:
    return db.scalar(select(func.count()).where(requests.c.session_id == session_id, requests.c.seconds.is_(None))) or 0
