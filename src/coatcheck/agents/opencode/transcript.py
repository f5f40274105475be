"""Where opencode keeps its sessions."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from coatcheck.agents.opencode.transcript_outline import OpencodeOutline
from coatcheck.agents.opencode.transcript_stores import SQLITE_MAGIC, StoredSession, one_session, open_store
from coatcheck.agents.transcripts.discovery import READER_VERSION, FileHead, FoundTranscript, existing, folder_from
from coatcheck.agents.transcripts.outline import Outline
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.model.limits import MIB
from coatcheck.model.native import Transcript


class OpencodeReader(Reader):
    adapter = "opencode"

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        data = folder_from(environ, "XDG_DATA_HOME", ".local/share")
        places = existing(
            data, "opencode/opencode*.db", "opencode/storage/session", "opencode/project/*/storage/session/info"
        )
        if name := environ.get("OPENCODE_DB"):
            chosen = data / "opencode" / name if data else Path(name)
            places += [chosen] if chosen.is_file() and chosen not in places else []
        return places

    def recognise(self, head: FileHead) -> list[FoundTranscript] | None:
        is_database = head.start.startswith(SQLITE_MAGIC)
        if not (is_database or _may_be_session_file(head)):
            return None
        with open_store(head.path) as store:
            sessions = store.sessions()
            measures = store.measures() if sessions else {}
        candidates = []
        for session in sessions:
            mark, size = measures.get(session.id, ("", 0))
            transcript = Transcript(self.adapter, session.id, str(head.path), _fingerprint(session, mark), size)
            # Moving to SQLite left the files behind.
            candidates.append(FoundTranscript(transcript, (bool(mark), is_database, session.updated_at or 0)))
        return candidates or None

    def outline(self, transcript: Transcript) -> Outline:
        return OpencodeOutline(Path(transcript.locator), transcript.native_id)

    def measure(self, transcript: Transcript) -> tuple[str, int]:
        with open_store(Path(transcript.locator)) as store:
            session = one_session(store, transcript.native_id)
            mark, size = store.measures(session.id).get(session.id, ("", 0))
        return f"{_fingerprint(session, mark)}:{size}", size

    def stored_rows(self, transcript: Transcript) -> Iterator[bytes]:
        with open_store(Path(transcript.locator)) as store:
            for message in store.messages(one_session(store, transcript.native_id).id):
                yield message.data + b"\n"
                if not message.kind:
                    yield from (part.data + b"\n" for part in store.parts(transcript.native_id, message.id))


def _may_be_session_file(head: FileHead) -> bool:
    return head.path.parent.parent.name == "session" and b'"id"' in head.start and head.stat.st_size < 64 * MIB


def _fingerprint(session: StoredSession, mark: str) -> str:
    return f"{READER_VERSION}:{session.updated_at}:{session.reverted_from}{mark}"
