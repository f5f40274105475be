"""The frame of every `debug` report: which session it is, then the findings, then what to try next."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from coatcheck.cli.common import print_json, print_table
from coatcheck.cli.reading import archive, counted, one_line, say
from coatcheck.model.jsonio import JsonObject

if TYPE_CHECKING:
    from coatcheck.history.opening import Archive
    from coatcheck.history.reader import SessionReader

SHOWN_ROWS = 50

T = TypeVar("T")


@dataclass
class Report:
    archive: "Archive"
    reader: "SessionReader"
    full: bool
    as_json: bool

    def header(self) -> JsonObject:
        session = self.reader.session
        names = ("id", "instance", "adapter", "binding", "counts", "metadata_keys")
        return {name: getattr(session, name) for name in names}

    def print_header(self) -> None:
        session = self.reader.session
        binding, counts = session.binding, session.counts
        say(f"Session {session.id}", bold=True)
        state = f"{binding.state}, revision {binding.revision}"
        say(f"instance {session.instance or '-'} · adapter {session.adapter or '-'} · binding {state}")
        if binding.adapter_native_id:
            say(f"{session.adapter or 'the client'}'s native id {binding.adapter_native_id}")
        if session.metadata_keys:
            say(f"metadata keys: {', '.join(session.metadata_keys)}")
        entries = counted(counts.entries, "entry", "entries")
        say(f"{counted(counts.turns, 'turn')} · {entries} · {counted(counts.events, 'event')}\n")

    def show(self, fields: JsonObject, print_body: Callable[[], None], then: str, *, has_more: bool = False) -> None:
        """`then` is the `debug` command to suggest."""
        name, *options = then.split()
        command = " ".join(["coatcheck debug", name, self.reader.session.id, *options])
        if self.as_json:
            print_json({"session": self.header(), **fields, "has_more": has_more, "next": command})
            return
        self.print_header()
        print_body()
        say()
        if has_more:
            say("These are the latest. --full shows all.", dim=True)
        say(f"Next: {command}", dim=True)

    def show_rows(
        self,
        name: str,
        items: Sequence[T],
        headings: Sequence[str],
        row: Callable[[T], Sequence[object]],
        then: str,
        *,
        total: int = 0,
    ) -> None:
        shown = items if self.full else items[-SHOWN_ROWS:]

        def print_body() -> None:
            if shown:
                print_table(headings, map(row, shown))
            else:
                say(f"No {name}.")

        self.show({name: shown}, print_body, then, has_more=len(shown) < max(total, len(items)))

    def clip(self, text: str | None, most: int = 100) -> str:
        return text or "" if self.full else one_line(text or "", most)


@contextmanager
def report_on(session_id: str, full: bool, as_json: bool) -> Iterator[Report]:
    with archive() as stored:
        yield Report(stored, stored.history.find(session_id), full, as_json)
