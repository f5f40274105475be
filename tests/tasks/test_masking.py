import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.history.opening import scrub_learned
from coatcheck.history.recording.sinks import open_recorder
from coatcheck.masking.masker import Passage
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, Status
from coatcheck.tasks.views import Slot
from tests.history.recorded import files_holding
from tests.support.secrets import AWKWARD, PLAIN, github_token
from tests.tasks.desk import Desk

TOKEN = github_token(1)
GUESSED = "Maple" + "2031!"


@pytest.fixture
def desk(tmp_path):
    (tmp_path / ".env").write_text(f"DB_PASSWORD={PLAIN}\nPGPASSWORD=postgres\n")
    with Desk(tmp_path) as desk:
        yield desk


def to_provider(desk, session, text):
    return desk.workspace.protection.masker(session).mask([Passage(text)]).changed.get(0, text)


def test_no_text_is_stored_or_shown_with_its_secret(desk):
    task_id = desk.writer.create(f"Rotate {TOKEN}")
    desk.writer.send(task_id, f"Use {PLAIN}, api_secret={GUESSED} and PGPASSWORD=postgres with postgres")
    desk.writer.report(task_id, 1, Status.DONE, f"{GUESSED}\n" + "x " * 90 + TOKEN)
    desk.writer.report(task_id, 1, Status.REVIEWING, "x " * 110 + TOKEN)
    custom = desk.writer.create("Talk", "custom", [Slot("a", "pi", f"Use {TOKEN}"), Slot("b", "pi")])
    shown = repr([desk.reader.view(task_id), desk.reader.view(custom), desk.reader.listed(9)])
    for secret in (TOKEN[:12], PLAIN, GUESSED, "PGPASSWORD=postgres"):
        assert (secret in shown, files_holding(desk.workspace.home, secret)) == (False, [])
    assert desk.reader.view(task_id).instruction.endswith(" with postgres")
    assert [desk.reader.deliver(desk.author(custom, slot).link)[1] for slot in "ab"] == [f"Use {TOKEN}", ""]


def test_the_implementer_alone_gets_the_instruction_exactly_as_it_was_written(desk):
    task_id = desk.task()
    implementer, planner = (desk.author(task_id, slot).link for slot in (IMPLEMENTER, PLANNER))
    real = to_provider(desk, "s1", PLAIN)
    secrets = [PLAIN, TOKEN, f'password = "{AWKWARD}"', f"api_secret={GUESSED}", "PGPASSWORD=postgres"]
    lookalikes = [real, real[:-3], real.lower(), "MASKED_", "MASKED_X_", "MASKED_KEY_abcdefghijkl", "[hidden: X]"]

    @settings(max_examples=150)
    @given(st.lists(st.sampled_from([*secrets, *lookalikes, " ", "\r\n", "abc", "A_", "é", "TOKEN="]), max_size=7))
    def round_trip(pieces):
        text = "Do " + "".join(pieces)
        desk.writer.send(task_id, text)
        assert PLAIN not in desk.reader.view(task_id).instruction
        assert desk.reader.deliver(implementer)[1] == text

    round_trip()
    assert desk.reader.deliver(planner)[1] == "A job"


def test_the_planner_gets_the_whole_of_a_title_that_was_cut(desk):
    title = "Plan:\n" + "x " * 110 + TOKEN + " and more"
    task_id = desk.writer.create(title)
    assert len(desk.reader.view(task_id).title) == 240
    assert desk.reader.deliver(desk.author(task_id, PLANNER).link)[1] == title


def test_what_only_the_planners_session_guessed_is_hidden_in_the_store_and_from_the_implementers_model(desk):
    task_id = desk.task()
    assert GUESSED not in to_provider(desk, "planner", f"api_secret={GUESSED}")
    desk.writer.send(task_id, f"Log in with {GUESSED}", desk.author(task_id, PLANNER, "planner"))
    desk.writer.report(task_id, 1, Status.WORKING, f"Tried {GUESSED}")
    assert files_holding(desk.workspace.home, GUESSED) == []
    with Desk(desk.folder) as other:
        assert to_provider(other, "implementer", f"Log in with {GUESSED}") == f"Log in with {GUESSED}"
        _, delivered = other.reader.deliver(other.author(task_id, IMPLEMENTER).link)
        assert delivered == f"Log in with {GUESSED}"
        assert to_provider(other, "implementer", delivered).startswith("Log in with MASKED_")


def test_a_secret_that_is_learned_later_is_not_shown_and_makes_no_duplicate_new(desk):
    task_id = desk.writer.create(f"About {GUESSED}")
    desk.writer.send(task_id, f"See {GUESSED}")
    desk.writer.report(task_id, 1, Status.DONE, f"Saw {GUESSED}")
    desk.workspace.protect("LATE", GUESSED)
    assert GUESSED not in repr([desk.reader.view(task_id), desk.reader.listed(9)])
    assert desk.writer.report(task_id, 1, Status.DONE, f"Saw {GUESSED}").revision == 2


@pytest.mark.parametrize("config", ["one_way = true", "vault.persist = false"])
def test_a_value_that_cannot_be_given_back_is_delivered_as_hidden(desk, config):
    task_id = desk.task()
    desk.writer.send(task_id, f"Use {PLAIN}.")
    (desk.workspace.home / "config.toml").write_text(config)
    with Desk(desk.folder) as other:
        assert other.reader.deliver(other.author(task_id, IMPLEMENTER).link)[1] == "Use [hidden: DB_PASSWORD]."


def test_clear_leaves_no_trace_in_the_file(desk):
    task_id = desk.task()
    desk.writer.send(task_id, "a private plan")
    desk.tasks.archive(task_id)
    assert files_holding(desk.workspace.home, "a private plan")
    desk.tasks.clear(None)
    assert not files_holding(desk.workspace.home, "a private plan")


@pytest.mark.parametrize("secret", [GUESSED, f"{GUESSED[:7]}\n\t{GUESSED[7:]}"])
@pytest.mark.parametrize("before", [0, 115])
def test_a_late_secret_goes_whole_though_the_one_line_cuts_or_rewraps_it(desk, before, secret):
    text = "x " * before + secret + " and more"
    task_id = desk.writer.create(text)
    desk.writer.send(task_id, text)
    desk.writer.report(task_id, 1, Status.DONE, text)
    desk.walk(task_id, "SENT")
    assert files_holding(desk.workspace.home, GUESSED[:7])
    desk.workspace.protect("LATE", secret)
    assert GUESSED[:7] not in repr([desk.reader.view(task_id), desk.reader.listed(9)])
    scrub_learned(desk.workspace)
    assert files_holding(desk.workspace.home, GUESSED[:7]) == []


def test_a_new_vault_scrubs_tasks_from_its_first_secret(desk):
    desk.writer.create(f"About {GUESSED}")
    scrub_learned(desk.workspace)
    shutil.rmtree(desk.workspace.home / "vault")
    (desk.folder / ".env").write_text(f"DB_PASSWORD={GUESSED}\n")
    with Desk(desk.folder) as other:
        other.workspace.protection.refresh()
        scrub_learned(other.workspace)
    assert files_holding(desk.workspace.home, GUESSED) == []


def test_a_scrub_that_finds_the_server_away_says_so(server_url, postgres, desk):
    desk.task()
    scrub_learned(desk.workspace)
    assert desk.notices == []
    with postgres.away():
        scrub_learned(desk.workspace)
    assert "may still hold a new secret" in desk.notices[0]


@pytest.mark.parametrize("learner", ["the gateway", "another command"])
def test_a_gateway_that_records_nothing_still_scrubs_tasks(desk, learner):
    desk.writer.create(f"About {GUESSED}")
    (desk.workspace.home / "config.toml").write_text("history.enabled = false\nrecord.enabled = false")
    with Desk(desk.folder) as gateway, open_recorder(gateway.workspace):
        (desk.folder / ".env").write_text(f"DB_PASSWORD={GUESSED}\n")
        (gateway if learner == "the gateway" else desk).workspace.protection.refresh()
    assert files_holding(desk.workspace.home, GUESSED) == []
