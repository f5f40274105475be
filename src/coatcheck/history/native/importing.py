"""`history import`: every transcript into its session, the smallest first. One that fails does not stop the rest."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Row

from coatcheck.agents.transcripts.providers import history_provider
from coatcheck.history import retention
from coatcheck.history.audit import trace_transcripts
from coatcheck.history.native import bindings, links, matching, repairing
from coatcheck.history.native.copying import Copy
from coatcheck.history.native.exposure import CountingMasker
from coatcheck.history.native.indexing import Indexer
from coatcheck.history.native.links import ImportProgress, TranscriptLink
from coatcheck.history.native.locating import Projects, adapter_named, discover
from coatcheck.history.native.report import FileError, FileSecrets, ImportReport, Outcome, SessionReport
from coatcheck.history.opening import Archive
from coatcheck.history.rows import project_of
from coatcheck.history.scrubbing.due import DueScrubs
from coatcheck.history.scrubbing.schedule import queue_scope
from coatcheck.history.teammates import require_own
from coatcheck.model.errors import ConfigError, StoreError, VaultError, describe
from coatcheck.model.native import Inspection, Transcript, TranscriptError
from coatcheck.model.sessions import Project, SessionRef, native_session_id

OnProgress = Callable[[float, int, int], None]
"""Hears the share of the bytes that is done, the sessions done, and how many there are."""

_NO_MESSAGES = "no messages were found in it"


class Import:
    """One run of `history import`."""

    def __init__(self, archive: Archive, on_progress: OnProgress, *, include_deleted: bool = False) -> None:
        self._workspace, self._store = archive.workspace, archive.store
        self._on_progress, self._include_deleted = on_progress, include_deleted
        self._projects = Projects(self._workspace)
        self._report, self._indexer = ImportReport(), Indexer(self._store)
        self._waiting: dict[str, Transcript] = {}
        self._secrets: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._scrubs, self._met = DueScrubs(self._store, self._workspace, CountingMasker), set[Project]()
        self._silent: list[str] = []
        self._sessions = self._bytes = self._bytes_done = 0

    def run(self, paths: Sequence[Path], agent: str | None) -> ImportReport:
        if not self._workspace.settings.history.enabled:
            raise ConfigError("nothing can be imported while history.enabled is false")
        found, report = discover(self._workspace, paths, agent), self._report
        # The largest come last, so that the others can be searched meanwhile. `popitem` takes from the end.
        by_size = sorted(found.transcripts, key=lambda transcript: -transcript.size)
        self._waiting = {native_session_id(each.adapter, each.native_id): each for each in by_size}
        self._sessions, self._bytes = len(by_size), sum(each.size + 1 for each in by_size)
        with self._indexer:
            while self._waiting:
                self._take(self._waiting.popitem()[1])
        report.missing = repairing.mark_missing(self._store, found, adapter_named(self._workspace, agent))
        self._finish()

        self._silent += [str(each.path) for each in found.skipped if _is_empty_file(each.path)]
        report.errors += [
            FileError(str(each.path), each.reason) for each in found.skipped if not _is_empty_file(each.path)
        ]
        self._report_silence([str(path.absolute()) for path in paths])
        report.secrets = [
            FileSecrets(file, {kind: len(digests) for kind, digests in sorted(kinds.items())})
            for file, kinds in sorted(self._secrets.items())
        ]
        return report

    def _report_silence(self, named: list[str]) -> None:
        """Agents leave files without a message behind. Those are errors if they were named, or are all there is."""
        report = self._report
        has_sessions = any((report.imported, report.updated, report.unchanged, report.recorded, report.deleted))
        files = [file for file in dict.fromkeys(self._silent) if not has_sessions or file in named]
        report.errors += [FileError(file, _NO_MESSAGES) for file in files]
        if not (has_sessions or report.errors):
            report.errors += [FileError(path, "no transcripts were found in it") for path in named]

    def _take(self, transcript: Transcript) -> None:
        try:
            if outcome := self._import(transcript):
                self._report.count(outcome)
        except (StoreError, VaultError):
            raise
        except Exception as error:
            self._report.errors.append(FileError(transcript.locator, describe(error)))
        self._bytes_done += transcript.size + 1
        self._tell(0)

    def _tell(self, more_bytes: float) -> None:
        done = self._sessions - len(self._waiting) - bool(more_bytes)
        self._on_progress((self._bytes_done + more_bytes) / self._bytes, done, self._sessions)

    def _import(self, transcript: Transcript) -> Outcome | None:
        link_id = native_session_id(transcript.adapter, transcript.native_id)
        with self._indexer.writing() as db:
            link = links.read(db, link_id) or TranscriptLink(link_id, link_id, transcript.adapter)
            if link.deleted and self._include_deleted:
                links.save(db, link := TranscriptLink(link_id, link_id, transcript.adapter))
            row = bindings.session_row(db, link.session_id) or matching.by_native_id(
                db, transcript.adapter, transcript.native_id
            )
            if link.deleted:
                return "deleted"
            if row:
                require_own(db, row)
            if link.progress.fingerprint == transcript.fingerprint:
                repairing.bind(db, row, link, transcript)
                self._count_secrets(transcript, link.progress.secrets)
                return "unchanged"
        self._indexer.start()
        try:
            found = history_provider(transcript.adapter).inspect_history(transcript)
            if not found.entry_count and (found.broken_rows or found.unknown_rows):
                raise TranscriptError(_NO_MESSAGES)
        except TranscriptError:
            if row and link.locator in ("", transcript.locator):
                with self._indexer.writing() as db:
                    bindings.change(db, row, "error")
            raise
        if not found.entry_count:
            self._silent.append(transcript.locator)
            return None
        if row and link.locator not in ("", transcript.locator) and (found.updated_at or 0) < link.progress.updated_at:
            return "unchanged"  # An older copy, such as a backup.
        return self._copy(transcript, found, link, row)

    def _copy(self, transcript: Transcript, found: Inspection, link: TranscriptLink, row: Row[Any] | None) -> Outcome:
        provider = history_provider(transcript.adapter)
        if (session := self._session_of(found, row)) is None:
            return "deleted"
        self._projects.check(session.project)
        self._meet(session.project)
        if row is None:
            link.progress, mask = ImportProgress(), self._workspace.storage_masker(session.project, session.scope).text
            with self._store.reading() as db:
                row = matching.by_opening(db, found, session.parent_id, mask)
            session = _stored(row) if row else session
        link.session_id, link.locator = session.id, transcript.locator
        protection = self._workspace.protection_of(session.project)
        protection.knowledge.release_sessions()
        masker = CountingMasker(protection, session.scope)
        before, guesses = row.entry_count if row else 0, 0

        @cache
        def read_the_rest() -> None:
            masker.read_raw(provider.stored_text(transcript))

        def on_batch(share: float) -> None:
            nonlocal guesses
            if share == 1:
                # Now, since the indexer cannot run beside the writes that follow.
                read_the_rest()
            link.progress.secrets = masker.digests(link.progress.secrets)
            if (count := masker.guess_count()) != guesses:
                guesses = count
                with self._indexer.writing() as db:
                    queue_scope(db, session.scope)
            self._tell(share * transcript.size)

        copy = Copy(self._store, session, row, link, masker)
        entries = copy.run(provider, transcript, self._indexer, on_batch)
        read_the_rest()
        progress = link.progress
        progress.secrets, progress.updated_at = masker.digests(progress.secrets), int(found.updated_at or 0)
        progress.fingerprint = transcript.fingerprint
        progress.has_older = bool(row and progress.shared and repairing.began_outside(transcript, row))
        with self._indexer.writing() as db:
            repairing.bind(db, bindings.session_row(db, session.id), link, transcript, changed=True)
        self._count_secrets(transcript, progress.secrets)

        outcome: Outcome = (
            "imported" if not before else "recorded" if progress.shared and entries == before else "updated"
        )
        unknown = dict(found.masked(masker.text).unknown_rows) if found.unknown_rows else {}
        self._report.sessions.append(
            SessionReport(session.id, found.adapter, outcome, entries, found.broken_rows, unknown, transcript.locator)
        )
        return outcome

    def _session_of(self, found: Inspection, row: Row[Any] | None) -> SessionRef | None:
        """None for a sub-agent of a session that the user deleted."""
        if row:
            return _stored(row)
        session_id = native_session_id(found.adapter, found.native_id)
        project = self._projects.of(found.folder)
        session = SessionRef(session_id, session_id, project, None, found.adapter, None, found.native_id)
        if not found.parent_native_id:
            return session
        parent_id = native_session_id(found.adapter, found.parent_native_id)
        # The parent comes first, since a sub-agent shares its placeholders.
        if waiting := self._waiting.pop(parent_id, None):
            self._take(waiting)
        with self._store.reading() as db:
            if (link := links.read(db, parent_id)) and link.deleted and not self._include_deleted:
                return None
            parent = matching.by_native_id(db, found.adapter, found.parent_native_id)
        if parent is None:
            return replace(session, parent_id=parent_id, scope=parent_id)
        return replace(session, parent_id=parent.id, scope=parent.scope, project=project_of(parent))

    def _meet(self, project: Project) -> None:
        """What it knows already is scrubbed first, so that the imported text is searched only for what is learned."""
        if project not in self._met:
            self._met.add(project)
            self._indexer.wait()
            self._scrubs.finish(project)

    def _count_secrets(self, transcript: Transcript, secrets: dict[str, list[str]]) -> None:
        for kind, digests in secrets.items():
            self._secrets[transcript.locator][kind].update(digests)

    def _finish(self) -> None:
        # A value that was just learned may stand, unrecognized, in what was stored earlier.
        self._scrubs.finish(*self._met)
        for project in self._met:
            trace_transcripts(self._store, self._workspace, project)
        for _ in retention.index_all(self._store):
            pass
        retention.reclaim(self._store)


def _stored(row: Row[Any]) -> SessionRef:
    return SessionRef(row.id, row.scope, project_of(row), row.parent_id, row.adapter, row.instance, row.native_id)


def _is_empty_file(path: Path) -> bool:
    return os.path.isfile(path) and not path.stat().st_size  # noqa: PTH113
