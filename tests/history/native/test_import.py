import json
import shutil
import threading
from dataclasses import replace
from unittest.mock import patch

import pytest

from coatcheck.detect.detector import Detector
from coatcheck.history.export import export
from coatcheck.history.native import bindings, copying, exposure, long_texts
from coatcheck.history.native.repairing import repair
from coatcheck.history.views import SessionFilter
from coatcheck.model.sessions import native_session_id
from coatcheck.project import storage
from coatcheck.store.schema import texts
from tests.agents.transcripts.writers import CHILD, FORMS, SESSION, claude_reply, claude_result, claude_row, claude_rows
from tests.history.recorded import files_holding
from tests.support.cli import User
from tests.support.secrets import PLAIN, random_text

TOKEN = "ghp" + "_" + random_text("import", 36)


def turn(prompt):
    return [prompt, "→shell", "←a.txt", "done"]


def stored(importing, session=None):
    reader = importing.history.find(session or importing.session)
    return list(reader.entries(full=True)), reader.turns(), reader.events(), reader.requests()


@pytest.mark.parametrize("form", FORMS)
def test_every_format_is_imported_once_and_grows(importing, form):
    adapter, rows, place, write = FORMS[form]
    path, session = importing.agent_home / place, native_session_id(adapter, SESSION)
    write(path, rows(["one"]))
    assert (importing.run().imported, importing.run().unchanged) == (1, 1)
    shutil.rmtree(importing.agent_home)
    write(path, rows(["one", "two"]))
    assert importing.run().updated == 1
    assert importing.said(session) == turn("one") + turn("two")
    assert (importing.turns(session), importing.problems(session)) == (["completed"] * 2, [])
    assert len(importing.history.sessions(SessionFilter(), 9)) == 1


def test_a_result_is_scanned_with_its_command_though_that_was_imported_before(importing):
    rows = claude_rows(["one"])
    importing.write(rows[:3])
    importing.run()
    importing.write(rows)
    with patch.object(Detector, "scan", autospec=True, side_effect=Detector.scan) as scan:
        importing.run()
    produced = {
        call.args[1]: call.kwargs["produced_by"] for call in scan.call_args_list if call.kwargs.get("produced_by")
    }
    assert produced == {b"a.txt": "ls"}


def test_importing_line_by_line_gives_what_one_import_gives(importing):
    rows = claude_rows(["one", "two"])
    for end in range(1, len(rows) + 1):
        importing.write(rows[:end])
        assert importing.run().errors == []
    piecemeal = stored(importing)
    importing.archive.delete_sessions([importing.session])
    importing.run(include_deleted=True)
    assert stored(importing) == piecemeal
    assert importing.history.find(importing.session).session.usage.output_tokens == 20


def test_an_interrupted_import_goes_on_where_it_stopped(importing, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH_CHARACTERS", 1200)
    importing.write(claude_rows(["one", "two", "three"]))

    def stop(share, *_):
        if share > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        importing.run(on_progress=stop)
    assert importing.said(importing.session)[:4] == turn("one")
    shares = []
    importing.run(on_progress=lambda share, *_: shares.append(share))
    assert shares[0] > 0.5
    assert importing.said(importing.session) == turn("one") + turn("two") + turn("three")
    assert importing.history.find(importing.session).session.usage.output_tokens == 30


def test_a_new_branch_abandons_what_was_imported(importing):
    rows = claude_rows(["one", "two"])
    importing.write(rows)
    importing.run()
    importing.write([*rows, claude_row("user", "x", "d0", "instead", 30), claude_reply("y", "x", "m9", "ok", 5, 31)])
    importing.run()
    assert importing.said(importing.session) == [*turn("one"), *(f"({word})" for word in turn("two")), "instead", "ok"]
    assert importing.entries(importing.session)[-2].parent_seq == 4


def test_a_rewritten_transcript_replaces_its_entries_and_an_older_copy_does_not(importing, tmp_path):
    backup = shutil.copy(importing.write(claude_rows(["one"])), tmp_path)
    importing.write(claude_rows(["one", "two"]))
    importing.run()
    assert importing.run(tmp_path / backup).unchanged == 1
    assert importing.said(importing.session) == turn("one") + turn("two")
    importing.write([claude_row("user", "z", None, "afresh")])
    importing.run()
    assert importing.said(importing.session) == ["afresh"]
    assert importing.history.find(importing.session).session.title == "afresh"


def test_secrets_are_masked_with_the_sessions_own_project_and_counted(importing, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    rows = claude_rows([f"try {PLAIN}, or {PLAIN}, not MASKED_KEY_k3f2q7m4xa6d"])
    rows[3]["toolUseResult"] = {"stdout": f"first\n{TOKEN}\n"}
    file, threads = importing.write(rows, other), threading.active_count()
    for report in (importing.run(), importing.run()):
        [found] = report.secrets
        assert (found.file, sorted(found.types.values())) == (str(file), [1, 1])
    prompt = importing.said(importing.session)[0]
    assert (prompt.count("MASKED_DB_PASSWORD_"), prompt.endswith(" MASKED_KEY_k3f2q7m4xa6d")) == (2, True)
    assert files_holding(importing.home, PLAIN) == files_holding(importing.home, TOKEN) == []
    assert threading.active_count() <= threads


def test_a_value_recognized_late_leaves_what_was_stored_early(importing):
    rows = claude_rows([f"try {PLAIN}", "look"])
    importing.write(rows[:5])
    importing.run()
    assert PLAIN in importing.said(importing.session)[0]
    rows[8] = claude_result("r1", "c1", "call1", f"DB_PASSWORD={PLAIN}", 12)
    importing.write(rows)
    importing.run()
    with importing.store.reading() as db:
        assert PLAIN not in repr(db.execute(texts.select()).all())
    assert files_holding(importing.home, PLAIN) == []


@pytest.mark.parametrize("cut_early_from", [6000, 10**6])
def test_a_long_text_is_never_cut_inside_a_secret(importing, monkeypatch, cut_early_from):
    for module in (exposure, storage):
        monkeypatch.setattr(module, "PIECE_CHARACTERS", 3000)
    monkeypatch.setattr(long_texts, "_LONG_CHARACTERS", cut_early_from)
    lines = [random_text(f"key {n}", 64) for n in range(25)]
    key = "\n".join(["-----BEGIN PRIVATE " + "KEY-----", *lines, "-----END PRIVATE " + "KEY-----"])
    padding = "plain 😀 words\n" * 200
    importing.write(claude_rows([f"{padding}{key}\n" * 4 + "end"]))
    importing.run()
    prompt = importing.said(importing.session)[0]
    assert (prompt.count(padding), prompt[-3:], [line for line in lines if line in prompt]) == (4, "end", [])


def test_a_token_in_a_folder_that_is_gone_is_not_stored(importing):
    importing.write(claude_rows(["one"]), importing.folder.parent / "gone" / TOKEN)
    assert importing.run().imported == 1
    assert files_holding(importing.home, TOKEN) == []


def test_a_broken_project_file_stops_only_that_project(importing, tmp_path):
    (broken := tmp_path / "broken").mkdir()
    (broken / ".coatcheck.toml").write_text("not toml")
    importing.write(claude_rows(["theirs"]), broken, CHILD)
    importing.write(claude_rows(["ours"]))
    report = importing.run()
    assert (report.imported, [".coatcheck.toml" in error.reason for error in report.errors]) == (1, [True])
    project = replace(importing.workspace.project, root=broken, path=broken)
    assert TOKEN not in importing.workspace.storage_masker(project, "s").mask(TOKEN)


def test_below_a_home_folder_other_projects_are_not_searched(importing, tmp_path):
    (home := tmp_path / "home").joinpath("work").mkdir(parents=True)
    (home / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    (home / "work" / ".env").write_text(f"TOKEN={TOKEN}\n")
    protection = importing.workspace.protection_of(replace(importing.workspace.project, root=home, path=home))
    assert [file.path for file in protection.sources.files.report()] == [home / ".env"]


def test_a_session_outlives_its_transcript_and_is_bound_again(importing, tmp_path):
    file = importing.write(claude_rows(["one"]))
    importing.run()
    moved = file.rename(tmp_path / file.name)
    assert (importing.run().missing, importing.binding()) == (1, ("missing", 2))
    assert importing.said(importing.session) == turn("one")
    assert [each.binding.state for each in repair(importing.archive, None, [], None)] == ["missing"]
    repair(importing.archive, importing.session, [moved], None)
    assert importing.binding() == ("bound", 3)


def test_a_binding_changes_only_from_the_revision_that_was_seen(importing):
    importing.write(claude_rows(["one"]))
    importing.run()
    with importing.store.writing() as db:
        seen = bindings.session_row(db, importing.session)
        bindings.change(db, seen, "missing")
        with pytest.raises(bindings.StaleBindingError):
            bindings.change(db, seen, "error")
    assert importing.binding() == ("missing", 2)


def test_a_deleted_session_comes_back_only_when_asked(importing):
    importing.write(claude_rows(["one"]))
    importing.run()
    importing.archive.delete_sessions([importing.session])
    importing.write(claude_rows(["one", "two"]))
    assert (importing.run().deleted, importing.history.sessions(SessionFilter(), 9)) == (1, [])
    assert importing.run(include_deleted=True).imported == 1


def test_the_command_reports_what_it_could_not_read(tmp_path):
    user = User(tmp_path)
    _, rows, place, write = FORMS["claude"]
    file = write(user.home / place, [*rows([f"use {TOKEN}"]), {"type": "brand-new"}])
    file.write_bytes(file.read_bytes() + b'{"type": "user", "mess')
    result = user.run("history", "import")
    assert result.returncode == 0, result.stderr
    for words in ("Imported 1 session", f"{file}: 1 line", "brand-new (1)", "secrets in clear text"):
        assert words in result.stdout
    assert TOKEN not in result.stdout + result.stderr

    strange = write(tmp_path / "strange.jsonl", [{"hello": "world"}])
    result = user.run("history", "import", strange, "--json")
    assert (result.returncode, json.loads(result.stdout)["errors"][0]["file"]) == (1, str(strange))
    assert f"{strange}: no messages" in result.stderr


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59-12:00"])
def test_a_time_that_no_clock_shows_counts_as_none(importing, time):
    importing.write([row | {"timestamp": time} for row in claude_rows(["one"])])
    assert importing.run().errors == []
    assert "one" in "".join(export(importing.history.find(importing.session), "markdown"))
