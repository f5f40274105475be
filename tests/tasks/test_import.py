import json

import pytest

from coatcheck.model.errors import NotFoundError
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER
from tests.history.recorded import files_holding
from tests.support.secrets import github_token
from tests.tasks.coordinate_agents import SOURCE, TIME, events, page_file, write_task


def outcomes(desk, path=None):
    return [each.outcome for each in desk.tasks.import_from(path)]


def imported(desk):
    assert outcomes(desk) == ["imported"]
    return desk.reader.view(desk.reader.find(SOURCE))


@pytest.mark.parametrize("paged", [True, False])
def test_pages_and_legacy_arrays_keep_every_event_and_revision(desk, paged):
    file = write_task(desk.folder, events(300), paged=paged)
    page_file(desk.folder, 3).write_text(json.dumps(events(384)[256:]))
    view = imported(desk)
    assert (view.status, view.round, view.revision, view.imported_from) == ("CHANGES_REQUESTED", 75, 599, SOURCE)
    assert (len(view.events), view.history.previous_page, view.created_at) == (44, 2, 1785578400)
    assert [(e.revision, e.round, e.slot, e.summary, e.time) for e in desk.all_events(view.id)] == [
        (2 * at + 1, at // 4 + 1, IMPLEMENTER if at % 4 == 1 else PLANNER, f"step {at}", 1785578400)
        for at in range(300)
    ]
    for path in (None, file, *file.parents[:3]):
        assert outcomes(desk, path) == ["unchanged"]
    assert desk.reader.view(view.id) == view
    sent = desk.writer.send(view.id, "Go on")
    assert (sent.round, sent.revision, outcomes(desk)) == (76, 600, ["unchanged"])


def test_a_task_without_events_gets_none(desk):
    state = {"status": "WORKING", "roundId": "round-x", "revision": 7, "summary": "Half", "updatedAt": TIME}
    write_task(desk.folder, cooperation=state)
    view = imported(desk)
    assert (view.status, view.round, view.revision, view.summary, view.events) == ("WORKING", 1, 7, "Half", [])


def test_a_task_that_was_restarted_there_is_idle_and_its_next_round_is_new(desk):
    write_task(desk.folder, events(6), cooperation={"status": "IDLE", "roundId": None, "revision": 12, "summary": ""})
    view = imported(desk)
    assert (view.status, len(view.events), desk.writer.send(view.id, "Go on").round) == ("IDLE", 6, 3)


def test_an_archived_custom_task_keeps_its_agents_and_prompts(desk):
    prompts = {"project": "Both.", "terminal1": "One.", "terminal2": ""}
    custom = {"terminal1": {"command": "claude"}, "terminal2": {"command": "/opt/agy"}, "prompts": prompts}
    write_task(desk.folder, mode="custom", custom=custom, cooperation=None, collaborationEvents=[], archivedAt=TIME)
    view = imported(desk)
    assert ([slot.agent for slot in view.slots], desk.reader.listed(9)) == (["claude", "/opt/agy"], [])
    assert view.prompts == {"terminal1": "Both.\n\nOne.", "terminal2": "Both."}


def test_a_later_import_adds_what_is_new_unless_the_two_have_parted(desk):
    write_task(desk.folder, events(100))
    task_id = imported(desk).id
    write_task(desk.folder, [{**event, "status": "FAILED"} for event in events(120)])
    assert outcomes(desk) == ["skipped"]
    write_task(desk.folder, events(130))
    assert outcomes(desk) == ["updated"]
    assert [event.revision for event in desk.all_events(task_id)] == list(range(1, 260, 2))
    desk.walk(task_id, "SENT")
    before = desk.reader.view(task_id)
    write_task(desk.folder, events(140))
    assert (outcomes(desk), desk.reader.view(task_id)) == (["skipped"], before)


def test_texts_are_masked_and_a_file_that_an_editor_saved_reads_the_same(desk):
    token = github_token(4)
    file = write_task(desk.folder, [{**events(1)[0], "summary": f"with\n{token} \ud83d"}], title=f"Use {token}")
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    view = imported(desk)
    assert (view.events[0].summary[:12], view.title[:11]) == ("with MASKED_", "Use MASKED_")
    assert files_holding(desk.workspace.home, token) == []


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda project: page_file(project, 1).unlink(), "1.json is missing"),
        (lambda project: page_file(project, 1).write_text("[{"), "1.json is not valid JSON"),
        (lambda project: page_file(project, 1).write_text(json.dumps(events(127))), "128 events"),
        (lambda project: page_file(project, 1).write_text(json.dumps(events(128, "workspace-b"))), "another task"),
        (lambda project: write_task(project, events(130), collaborationEvents=events(130)[127:]), "do not rise"),
        (lambda project: write_task(project, events(2), cooperation={"revision": 2}), "do not rise"),
        (lambda project: write_task(project, schemaVersion=2), "$.schemaVersion"),
        (lambda project: write_task(project, cooperation={"status": "private"}), "at $.cooperation.status"),
    ],
)
def test_a_damaged_task_is_skipped_whole_and_the_others_come_in(desk, damage, cause):
    write_task(desk.folder, events(130))
    write_task(desk.folder, source="workspace-" + "b" * 32)
    damage(desk.folder)
    damaged, sound = desk.tasks.import_from(None)
    assert (damaged.outcome, cause in damaged.reason, "private" in damaged.reason) == ("skipped", True, False)
    assert [task.id for task in desk.reader.listed(9)] == [sound.id]


def test_a_folder_without_tasks_is_named(desk):
    with pytest.raises(NotFoundError, match=r"has no \.agent-bus/workspace-tasks"):
        outcomes(desk)
