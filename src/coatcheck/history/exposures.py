"""Working out from what is stored whether a provider received a secret in clear.

Three things lead here. The recorder, or later the scrubber, masks a value that was not yet known when its request went
out. Or an import finds a secret in an agent's transcript, which a provider received unless that session ran behind
coatcheck.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, select

from coatcheck.history.native import bindings, links
from coatcheck.history.native.links import TranscriptLink
from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.audit import UNKNOWN_UPSTREAM, Exposure
from coatcheck.model.exchange import Exchange
from coatcheck.model.findings import PERSONAL_KINDS, Secret
from coatcheck.project.audit import Audit, Contact
from coatcheck.project.protection import Protection
from coatcheck.store.owners import mine
from coatcheck.store.schema import entries, parts, records, requests, texts, transcripts

# An agent notes a message a moment before it sends it, and its reply some time after.
_SLACK_SECONDS = 30
_MODELS_OWN_FIELDS = ("text", "arguments")


class _Sighting(NamedTuple):
    """Where a session's history first holds a secret."""

    time: float
    is_in_models_words: bool


def add_from_request(protection: Protection, exchange: Exchange, secrets: Collection[Secret]) -> None:
    """`secrets` were masked for the store in a request that had been masked for the provider already."""
    if not (secrets and exchange.upstream and exchange.was_sent):
        return
    # What only the store's stricter reading takes for a secret, as in a tool's description, is no more than a guess.
    scopes = [protection.knowledge.scope(name) for name in (PROJECT, exchange.session.scope)]
    exposure = Exposure(exchange.started_at, exchange.session.id, exchange.upstream, exchange.host)
    known = [each for each in secrets if any(each.value in scope.secrets for scope in scopes)]
    Audit(protection).add_exposures((secret, exposure) for secret in known)


def add_from_scrub(db: Connection, protection: Protection, session: str, scope: str, secrets: Iterable[Secret]) -> None:
    """`secrets` stood in clear in what was stored of a session."""
    if not (credentials := _credentials(protection, secrets)):
        return
    audit, sightings = Audit(protection), _first_sightings(db, protection, session)
    contacts = _contacts(db, audit, session, scope)
    link_id = db.scalar(select(transcripts.c.id).where(transcripts.c.session_id == session, mine(db, transcripts)))
    link = links.read(db, link_id) if link_id else None
    exposures = []
    for secret in credentials:
        sighting = sightings.get(secret.value)
        time = sighting.time if sighting else min((each.first for each in contacts), default=0)
        if _is_made_up(audit, secret, sighting) or _never_left(db, session, secret, time):
            continue
        if link and not link.progress.shared:
            # A gateway may have known the value then, from an environment that is gone.
            exposures.append((secret, Exposure(time, session, UNKNOWN_UPSTREAM, certain=not contacts)))
        elif later := [each for each in contacts if each.last >= time]:
            exposures += [(secret, Exposure(max(time, to.first), session, to.upstream, to.host)) for to in later]
        elif link and contacts:
            exposures.append((secret, Exposure(time, session, UNKNOWN_UPSTREAM)))
    audit.add_exposures(exposures)


def add_from_transcript(
    db: Connection, protection: Protection, link: TranscriptLink, secrets: Iterable[Secret]
) -> None:
    """`secrets` stand in clear in the transcript of an imported session."""
    row, audit = bindings.session_row(db, link.session_id), Audit(protection)
    if row is None or not (credentials := _credentials(protection, secrets)):
        return
    contacts = _contacts(db, audit, row.id, row.scope)
    if contacts and not link.progress.has_older and not _has_replies_outside(db, row.id, contacts):
        return
    is_certain = not contacts and not _may_have_run_behind_gateway(protection, audit, row)
    sightings = _first_sightings(db, protection, row.id)
    exposures = []
    for secret in credentials:
        # With no sighting, it stands only in the agent's bookkeeping, or in turns that were not imported.
        sighting = sightings.get(secret.value)
        if not _is_made_up(audit, secret, sighting):
            time = sighting.time if sighting else row.started_at
            exposures.append((secret, Exposure(time, row.id, UNKNOWN_UPSTREAM, certain=is_certain and bool(sighting))))
    audit.add_exposures(exposures)


def _credentials(protection: Protection, secrets: Iterable[Secret]) -> list[Secret]:
    return [each for each in secrets if each.kind not in PERSONAL_KINDS and protection.knowledge.is_credential(each)]


def _is_made_up(audit: Audit, secret: Secret, sighting: _Sighting | None) -> bool:
    """The model wrote it before anything showed it, and it stands in none of the user's secret files."""
    return bool(sighting and sighting.is_in_models_words and not audit.sources(secret))


def _never_left(db: Connection, session: str, secret: Secret, since: float) -> bool:
    """Whether the records show that every request which held the value in clear failed to reach the provider."""
    query = select(records.c.time, records.c.status, records.c.unmasked_counts)
    rows = db.execute(query.where(records.c.session_id == session, records.c.source == "request")).all()
    # Records go oldest first, and one that is gone may have been of a request that arrived.
    if since and all(row.time > since for row in rows):
        return False
    return {row.status for row in rows if row.time >= since and secret.kind in (row.unmasked_counts or ())} == {
        "failed"
    }


def _contacts(db: Connection, audit: Audit, session: str, scope: str) -> list[Contact]:
    if contacts := audit.contacts_of([session]) or audit.contacts_of([scope]):
        return contacts
    # The vault keeps only so many, and an older coatcheck kept none. An imported request has no status.
    span = select(func.min(requests.c.time), func.max(requests.c.time + requests.c.seconds))
    first, last = db.execute(span.where(requests.c.session_id == session, requests.c.http_status > 0)).one()
    return [] if last is None else [Contact(session, first, last, UNKNOWN_UPSTREAM, "", is_identified=True)]


def _has_replies_outside(db: Connection, session: str, contacts: list[Contact]) -> bool:
    """An agent that goes on without coatcheck sends the whole conversation again, in clear."""
    start, end = min(each.first for each in contacts), max(each.last for each in contacts)
    is_outside = ~entries.c.time.between(start - _SLACK_SECONDS, end + _SLACK_SECONDS)
    replies = select(entries.c.seq).where(entries.c.session_id == session, entries.c.role == "assistant")
    return db.scalar(replies.where(is_outside).limit(1)) is not None


def _may_have_run_behind_gateway(protection: Protection, audit: Audit, row: Row[Any]) -> bool:
    meanwhile = audit.contacts_between(row.started_at - _SLACK_SECONDS, row.updated_at + _SLACK_SECONDS)
    was_issued_any = bool(protection.knowledge.scope(row.scope).issued.placeholders)
    return was_issued_any or any(not contact.is_identified for contact in meanwhile)


def _first_sightings(db: Connection, protection: Protection, session: str) -> dict[str, _Sighting]:
    """By each secret's value."""
    grammar, by_id = protection.knowledge.grammar, dict[str, _Sighting]()
    query = (
        select(entries.c.time, entries.c.role, parts.c.field, texts.c.body)
        .join_from(entries, parts, (parts.c.session_id == entries.c.session_id) & (parts.c.seq == entries.c.seq))
        .join(texts, texts.c.id == parts.c.text_id)
        .where(entries.c.session_id == session)
        .order_by(parts.c.seq, parts.c.position, parts.c.field)
    )
    with db.execute(query) as rows:
        for time, role, field, body in rows:
            for match in grammar.exact.finditer(body):
                by_id.setdefault(match["id"], _Sighting(time, role == "assistant" and field in _MODELS_OWN_FIELDS))
    values = {each.id: each.spelling.secret.value for each in protection.vault.placeholders(by_id)}
    return {values[each]: sighting for each, sighting in reversed(by_id.items()) if each in values}
