"""Which secrets an agent's own transcripts show to have been sent."""

import pytest

from coatcheck.history.audit import read_audit
from coatcheck.model.audit import HoldingTranscript
from coatcheck.project.audit import Audit, Contact
from tests.agents.transcripts.writers import START, claude_reply, claude_row, claude_rows
from tests.support.secrets import github_token, random_text

TOKEN = github_token("audit")


def audited(importing):
    secrets = read_audit(importing.store, importing.workspace, importing.workspace.project)
    return {secret.label: secret for secret in secrets}


def certainties(importing):
    return [each.certain for secret in audited(importing).values() for each in secret.exposures]


def test_a_session_without_coatcheck_sent_its_secrets(importing):
    importing.write(claude_rows(["Hello, maria.keller@" + "gmail.com", f"Use {TOKEN}"]))
    importing.run()
    (secret,) = [each for each in audited(importing).values() if each.exposures]
    assert [(each.time, each.session, each.certain) for each in secret.exposures] == [
        (START + 10, importing.session, True)
    ]
    assert secret.transcripts == [HoldingTranscript(importing.session, "claude")]

    importing.archive.delete_sessions([importing.session])
    assert certainties(importing) == [True]


@pytest.mark.parametrize(
    ("is_this_session", "first", "last", "expected"),
    [(True, 0, 13, []), (True, -500, -400, [False]), (False, 0, 13, [False]), (False, -500, -400, [True])],
)
def test_a_gateway_at_that_time_counts(importing, is_this_session, first, last, expected):
    session = importing.session if is_this_session else "unnamed"
    contact = Contact(session, START + first, START + last, "anthropic", "api.anthropic.com", is_this_session)
    Audit(importing.workspace.protection).add_contact(contact)
    importing.write(claude_rows(["Hello.", f"Use {TOKEN}"]))
    importing.run()
    assert certainties(importing) == expected


def test_a_secret_in_the_bookkeeping_alone_may_have_been_sent(importing):
    (importing.folder / ".env").write_text(f"GITHUB_TOKEN={TOKEN}\n")
    importing.write([row | {"hookOutput": TOKEN} for row in claude_rows(["Hello."])])
    importing.run()
    assert certainties(importing) == [False]


def test_a_token_that_the_model_made_up_is_no_exposure(importing):
    importing.write([claude_row("user", "u", None, "Make one up."), claude_reply("a", "u", "m", f"Say {TOKEN}")])
    importing.run()
    assert certainties(importing) == []


def test_a_value_that_is_learned_after_the_import_is_traced(importing):
    late = random_text("late", 14).lower()
    importing.write(claude_rows([f"See [{late}]"]))
    importing.run()
    assert certainties(importing) == []
    (importing.folder / ".env").write_text(f"LATE_SECRET={late}\n")
    assert certainties(importing) == [True]
    assert audited(importing)["LATE_SECRET"].transcripts == [HoldingTranscript(importing.session, "claude")]
