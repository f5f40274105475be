"""What expires, and what a wrong clock must not delete."""

import time

import pytest
from sqlalchemy import func, select

from coatcheck.store.schema import counters, figures, records, sessions
from coatcheck.vault.contents import Contents

CONFIG = "[history]\nkeep_days = 30"
ADDRESS = "ada.lindqvist" + "@fastmail.com"


@pytest.fixture
def run_on_day(recorded, monkeypatch):
    """Records a session with the clock that far ahead. Returns the day of the oldest session, record and figure."""
    real_time, start = time.time, time.time()

    def run(day, text="hi"):
        monkeypatch.setattr(time, "time", lambda: real_time() + day * 86_400)
        recorded.restart(CONFIG)
        recorded.send([text], session=f"day {day}")
        recorded.run_upkeep()
        with recorded.store.reading() as db:
            oldest = (
                db.scalar(select(func.min(each))) for each in (sessions.c.updated_at, records.c.time, figures.c.time)
            )
            return [round((each - start) / 86_400) for each in oldest]

    return run


def test_a_clock_that_is_briefly_ahead_deletes_nothing(run_on_day):
    for day in (0, 120, 120.4, 0.5, 125, 1):
        assert run_on_day(day) == [0, 0, 0]


def test_nor_from_a_store_that_has_no_note_of_the_time(run_on_day, recorded):
    run_on_day(0)
    with recorded.store.writing() as db:
        db.execute(counters.delete().where(counters.c.name.startswith("clock")))
    assert run_on_day(120) == [0, 0, 0]


def test_a_jump_that_lasts_is_real_ageing(run_on_day):
    run_on_day(0)
    run_on_day(120)
    assert run_on_day(121.1) == [120, 120, 120]


def test_things_age_for_somebody_who_comes_once_a_month(run_on_day):
    oldest = [run_on_day(day) for day in range(0, 151, 30)]
    assert oldest[-1] == [120, 120, 60]


@pytest.mark.parametrize("config", ["keep_bytes = 1\n[record]\nenabled = false", "keep_bytes = 1"])
def test_the_vault_forgets_what_only_a_trimmed_session_held(recorded, config):
    def held():
        return {each.secret.value for each in Contents(recorded.workspace.protection.vault).holdings()}

    recorded.restart(f"[history]\n{config}")
    recorded.send([f"write to {ADDRESS}"], session="old")
    recorded.send([f"write to x{ADDRESS}"], session="new")
    recorded.run_upkeep()
    if "record" not in config:
        # Its records can still reveal it.
        assert ADDRESS in held()
        recorded.archive.clear_records("old")
    assert held() == {f"x{ADDRESS}"}
