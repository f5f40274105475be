"""What every reader promises, on every form of every agent's store."""

import copy
import shutil
from codecs import BOM_UTF8
from dataclasses import replace

import pytest

from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.agents.transcripts import lines
from coatcheck.agents.transcripts.providers import discover_transcripts, history_provider
from coatcheck.model.entries import Usage
from coatcheck.model.errors import NotFoundError
from coatcheck.model.native import CursorError, PageLimits, TranscriptMissingError
from tests.agents.transcripts.writers import FORMS, SESSION, START, encode, read, told, write, write_document

PROMPTS = ["first", "second", "third"]


class Native:
    def __init__(self, form, home):
        self.adapter, self.rows, self._place, self._write = FORMS[form]
        self.home = home
        self.provider = history_provider(self.adapter)

    def write_rows(self, rows):
        self.path = self._write(self.home / self._place, rows)

    def write(self, prompts=PROMPTS):
        self.write_rows(self.rows(prompts))
        (transcript,) = discover_transcripts({"HOME": str(self.home)}).transcripts
        return transcript

    def entries(self, transcript):
        return list(self.provider.stream_history(transcript).entries)

    def pages(self, transcript, limits):
        pages = [self.provider.read_history(transcript, None, limits)]
        while pages[-1].has_more:
            pages.append(self.provider.read_history(transcript, pages[-1].cursor, limits))
        return pages


@pytest.fixture(params=FORMS)
def native(request, tmp_path):
    return Native(request.param, tmp_path / "a home?")


@pytest.fixture(params=["claude", "codex", "pi", "gemini", "copilot", "qwen"])
def jsonl(request, tmp_path):
    return Native(request.param, tmp_path)


def conversation(prompts):
    return [
        line
        for n, prompt in enumerate(prompts)
        for line in (
            f"user: {prompt}",
            f"assistant: (hm) shell(call{n})",
            f"tool: shell(call{n}) = a.txt",
            "assistant: done",
        )
    ]


def test_the_suite_covers_every_adapter():
    assert {form[0] for form in FORMS.values()} == set(AGENT_NAMES)
    with pytest.raises(NotFoundError, match="claude, codex, copilot, gemini, opencode, pi, qwen"):
        history_provider("other")


def test_a_conversation_reads_alike(native):
    transcript = native.write()
    entries = native.entries(transcript)
    assert (transcript.adapter, transcript.native_id) == (native.adapter, SESSION)
    assert told(entries) == conversation(PROMPTS)
    assert entries[1].parts[1].arguments == {"command": "ls"}
    assert [(entry.usage, entry.model) for entry in entries if entry.usage] == [(Usage(10, 5, 3, 0), "m1")] * 6
    assert [entry.time - START for entry in entries[:5]] == [0, 1, 2, 3, 10]
    ids = [entry.native_id for entry in entries]
    assert len(set(ids)) == len(ids)
    assert [entry.native_parent_id for entry in entries] == [None, *ids[:-1]]


def test_inspection(native):
    transcript = native.write()
    inspection = native.provider.inspect_history(transcript)
    assert (inspection.title, inspection.entry_count, inspection.parent_native_id) == ("first", 12, None)
    assert (inspection.started_at, inspection.updated_at) == (START, START + 23)
    assert (inspection.broken_rows, inspection.unknown_rows) == (0, {})
    assert inspection.folder == (None if native.adapter == "gemini" else "/repo")
    assert inspection.size > 0
    assert str(native.home) not in repr((transcript, native.provider.read_history(transcript)))


def test_a_secret_is_masked_before_the_title_is_cut(native):
    secret = "made-up-" + "k" * 900
    inspection = native.provider.inspect_history(native.write([f"use {secret} " + "now " * 50_000]))
    shown = inspection.masked(lambda text: text.replace(secret, "MASK"))
    assert shown.title.startswith("use MASK now")
    assert (len(shown.title), len(shown.first_message), len(inspection.first_message)) == (100, 500, 32768)


def test_injected_context_is_no_title(native):
    context = "<session_context>cwd</session_context>"
    transcript = native.write([context, f"{context}\nkeep the <style> block"])
    assert native.provider.inspect_history(transcript).title == "keep the <style> block"
    assert told(native.entries(transcript))[::4] == [f"user: [{context}]", f"user: [{context}] keep the <style> block"]


@pytest.mark.parametrize(
    ("limits", "sizes"),
    [(PageLimits(), [12]), (PageLimits(count=5), [5, 5, 2]), (PageLimits(size=1), [1] * 12)],
)
def test_pages_go_back_through_the_stream(native, limits, sizes):
    transcript = native.write()
    entries, pages = native.entries(transcript), native.pages(transcript, limits)
    assert [len(page.entries) for page in pages] == sizes
    assert [entry for page in pages for entry in page.entries] == entries[::-1]
    assert all(entries[page.order_offset] == page.entries[-1] for page in pages)
    assert pages[-1].cursor is None


def test_a_page_out_of_time_still_advances(native):
    transcript = native.write(["x" * 300_000] * 2)
    pages = native.pages(transcript, PageLimits(size=10**7, seconds=0))
    assert [len(page.entries) for page in pages] == [3, 1, 3, 1]


def test_a_cutoff_leaves_out_later_entries(native):
    transcript = native.write()
    page = native.provider.read_history(transcript, limits=PageLimits(before=START + 10))
    assert told(page.entries[::-1]) == conversation(["first"])
    empty = native.provider.read_history(transcript, limits=PageLimits(before=START))
    assert (empty.entries, empty.has_more, empty.cursor) == ([], False, None)


def test_growth_keeps_ids_and_cursors(native):
    short = native.write(PROMPTS[:2])
    before, resume = native.entries(short), native.provider.stream_history(short).resume
    cursor = native.provider.read_history(short, limits=PageLimits(count=3)).cursor
    assert native.provider.find(SESSION, [native.home]).fingerprint == short.fingerprint

    assert native.write().fingerprint != short.fingerprint
    assert native.entries(short)[:8] == before
    assert native.provider.read_history(short, cursor).entries == before[4::-1]
    rest = native.provider.stream_history(short, resume)
    assert (rest.order_offset, told(rest.entries)) == (7, conversation(PROMPTS)[7:])
    assert native.provider.stream_history(short, "3.unknown").order_offset == 0


@pytest.mark.parametrize("cursor", ["", "3", "3.0000000000000000", "9" * 5000, "-1.x"])
def test_a_made_up_cursor_is_refused(native, cursor):
    with pytest.raises(CursorError):
        native.provider.read_history(native.write(), cursor)


def test_a_cursor_is_refused_by_another_session(jsonl):
    transcript = jsonl.write()
    cursor = jsonl.provider.read_history(transcript, limits=PageLimits(count=1)).cursor
    copied = replace(transcript, native_id="other")
    with pytest.raises(CursorError):
        jsonl.provider.read_history(copied, cursor)


def test_a_moved_transcript_is_missing_and_can_be_found(native, tmp_path):
    transcript = native.write()
    native.provider.inspect_history(transcript)
    moved = native.home.rename(tmp_path / "moved")
    with pytest.raises(TranscriptMissingError) as raised:
        native.provider.inspect_history(transcript)
    assert str(tmp_path) not in str(raised.value)
    assert told(native.entries(native.provider.find(SESSION, [moved]))) == conversation(PROMPTS)
    assert native.provider.find("other", [moved]) is None


def test_reading_changes_nothing(native):
    def state():
        return {path: path.stat().st_mtime_ns for path in native.home.rglob("*")}

    native.write_rows(native.rows(PROMPTS))
    before = state()
    assert told(read(native.home)[1]) == conversation(PROMPTS)
    assert state() == before


def test_odd_characters(native):
    transcript = native.write(["a\u2028b\x85 \U0001f600 \\ud83d \ud83d."])
    assert told(native.entries(transcript)) == conversation(["a\u2028b\x85 \U0001f600 \\ud83d \ufffd."])


def test_stored_text_holds_the_session(native):
    stored = b"".join(native.provider.stored_text(native.write()))
    assert all(prompt.encode() in stored for prompt in PROMPTS)


def test_each_variable_moves_the_default_place(native, tmp_path):
    native.write()
    variable, folder = {
        "copilot": ("COPILOT_HOME", ".copilot"),
        "qwen": ("QWEN_HOME", ".qwen"),
        "claude": ("CLAUDE_CONFIG_DIR", ".claude"),
        "codex": ("CODEX_HOME", ".codex"),
        "pi": ("PI_CODING_AGENT_DIR", ".pi/agent"),
        "gemini": ("GEMINI_CLI_HOME", ""),
        "opencode": ("XDG_DATA_HOME", ".local/share"),
    }[native.adapter]
    assert len(discover_transcripts({variable: str(native.home / folder)}).transcripts) == 1
    assert not discover_transcripts({"HOME": str(native.home), variable: str(tmp_path / "other")}).transcripts
    assert not discover_transcripts({}).transcripts


def test_files_are_recognised_under_any_name(tmp_path):
    for number, form in enumerate(["copilot", "qwen", "claude", "codex-zst", "pi", "gemini-json", "opencode"]):
        native = Native(form, tmp_path / form)
        native.write()
        (tmp_path / "all").mkdir(exist_ok=True)
        shutil.copy(native.path, tmp_path / "all" / f"copy {number}")
    (tmp_path / "all" / "loop").symlink_to(tmp_path / "all")
    write_document(tmp_path / "all" / "settings.json", {"theme": "dark"})
    strange = write(tmp_path / "all" / "strange.jsonl", [{"type": "new-kind"}])

    found = discover_transcripts({}, [tmp_path / "all", tmp_path / "absent"])
    assert sorted((each.adapter, each.native_id) for each in found.transcripts) == [
        (adapter, SESSION) for adapter in AGENT_NAMES
    ]
    assert [skipped.path for skipped in found.skipped] == [strange, tmp_path / "absent"]
    assert [each.adapter for each in discover_transcripts({}, [tmp_path / "all"], "pi").transcripts] == ["pi"]


@pytest.mark.parametrize(
    "forms",
    [("gemini-json", "gemini"), ("opencode-files", "opencode"), ("opencode-first", "opencode-v2")],
)
def test_a_session_in_two_generations_is_read_in_the_newer(tmp_path, forms):
    Native(forms[0], tmp_path).write(["old"])
    newer = Native(forms[1], tmp_path)
    assert told(newer.entries(newer.write(["new"]))) == conversation(["new"])


@pytest.mark.parametrize("form", ["claude", "codex", "pi", "gemini", "gemini-json", "opencode-files"])
def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path, form):
    native = Native(form, tmp_path)
    clean = native.entries(native.write())
    for path in tmp_path.rglob("*.json*"):
        path.write_bytes(BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    inspection, entries = read(tmp_path)
    assert (entries, inspection.broken_rows) == (clean, 0)


def test_a_bad_line_costs_that_line(jsonl, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 50_000)
    rows = [encode(row) for row in jsonl.rows(PROMPTS)]
    bad = [b'{"torn": "\xe4\xb8', b"\0\0\0", b"[1]", b'{"a":' * 9_000, b'{"long": "%s"}' % (b"x" * 120_000), b""]
    unknown = [encode({"type": kind, "id": "new"}) for kind in ("new-kind", "new-kind", "not a name")]
    jsonl.write()
    jsonl.path.write_bytes(b"\n".join([*rows[:4], *bad, *unknown, *rows[4:]]))
    inspection, entries = read(jsonl.path)
    assert told(entries) == conversation(PROMPTS)
    assert (inspection.broken_rows, inspection.unknown_rows) == (5, {"new-kind": 2, "other": 1})


def test_a_file_cut_anywhere_is_read_up_to_the_cut(jsonl):
    transcript = jsonl.write(["première 中", "second"])
    whole, ids = jsonl.path.read_bytes(), [entry.native_id for entry in jsonl.entries(transcript)]
    for end in [*range(0, len(whole), 37), whole.index("中".encode()) + 1]:
        jsonl.path.write_bytes(whole[:end])
        stream = jsonl.provider.stream_history(transcript)
        read_ids = [entry.native_id for entry in stream.entries]
        assert read_ids == ids[: len(read_ids)]
        assert stream.inspection.broken_rows == (end > 0 and b"\n" not in whole[end - 1 : end + 1])


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("odd", [None, "odd", 10**30, [], [[], "x"], {"a": {}}])
def test_a_field_of_the_wrong_type_spares_the_other_turns(jsonl, odd):
    transcript, rows = jsonl.write(), copy.deepcopy(jsonl.rows(["first", "second"]))
    for number, (holder, key) in enumerate(list(places_in(rows[: len(jsonl.rows(["first"]))]))):
        kept, holder[key] = holder[key], odd
        damaged = replace(transcript, locator=str(write(jsonl.home / f"{number}.jsonl", rows)))
        assert told(jsonl.entries(damaged))[-4:] == conversation(["first", "second"])[4:]
        holder[key] = kept
