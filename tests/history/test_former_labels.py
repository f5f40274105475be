"""Labels that the first release took from a password leave history, records and tasks."""

import pytest

from coatcheck.history.opening import open_archive
from coatcheck.history.search import Query
from coatcheck.masking.placeholders import Placeholder
from coatcheck.model.findings import Kind, Secret, Spelling
from coatcheck.model.grammar import Grammar
from coatcheck.project.former_labels import FormerLabels
from tests.history.recorded import tasks_of
from tests.support.dialects import Call, Reply

PASSWORD, VALUE, ID = "Winter2026" + "Secret", "a81f3c09" + "d7e24b56", "k3f2q7m4xa6d"
OLD, NEW = f"MASKED_{PASSWORD.upper()}_{ID}", f"MASKED_CONFIG_SECRET_{ID}"


@pytest.mark.parametrize("config", ["", "record.include_original = false"])
@pytest.mark.parametrize("mender", ["a command", "a gateway"])
def test_a_label_with_a_password_in_it_leaves_every_table_once(recorded, config, mender):
    recorded.restart(config)
    vault = recorded.workspace.protection.vault
    spelling = Spelling(VALUE, Secret(VALUE, PASSWORD, Kind.CONFIG_SECRET, "context-argument"))
    vault.issue("s1", [Placeholder(ID, PASSWORD.upper(), spelling)])
    reply = Reply(f"I ran it with {OLD}", [Call("bash", {"command": f"./rotate.sh {OLD}"})])
    recorded.send([f"{'x' * 80}{OLD}"], reply)
    task_id = tasks_of(recorded).writer.create("Rotate")
    tasks_of(recorded).writer.send(task_id, f"Use {VALUE}", None)
    assert PASSWORD.upper() in tasks_of(recorded).reader.view(task_id).instruction + repr(recorded.chunks())
    with vault.database.writing() as connection:
        connection.execute("INSERT INTO meta VALUES ('labels unchecked', 1)")
    recorded.restart()

    for _ in range(2):
        if mender == "a gateway":
            recorded.run_upkeep()
        with open_archive(recorded.workspace):
            pass
    assert len(recorded.notices) == (mender == "a command")
    assert recorded.places_holding("WINTER") == [] and "WINTER" not in repr(recorded.chunks())
    assert len(recorded.history.search(Query(NEW), 9)) == 2
    assert [hit.placeholder for hit in recorded.record("request").hits] == [NEW]
    assert recorded.workspace.reveal(recorded.workspace.project, recorded.said()[1]) == f"I ran it with {VALUE}"


@pytest.mark.parametrize(
    ("stored", "mended"),
    [
        (f"a MASKED_PW_2026_{ID}b", f"a MASKED_SECRET_{ID}b"),
        (f"masked_pw_2026_{ID}", f"masked_SECRET_{ID}"),
        (rf"MASKED\_PW\_2026\_{ID}", rf"MASKED\_SECRET\_{ID}"),
        ("MASKED_PW_2026_k3f…", "MASKED_SECRET_k3f…"),
        ("the MASKED_PW_2026 one", "the MASKED_SECRET one"),
        *((other, other) for other in ("MASKED_PW_2026_aaaaaaaaaaa2", "MASKED_PW_20261", f"MASKED_PW_2026_K_{ID}")),
    ],
)
def test_it_is_mended_as_a_model_may_have_written_it_and_no_other_is(stored, mended):
    assert FormerLabels(Grammar("MASKED"), [(ID, "PW_2026", "SECRET")]).mend(stored) == mended
