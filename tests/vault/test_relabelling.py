"""Labels that the release took from a password are mended when its vault is first opened."""

import sqlite3
from contextlib import closing

import pytest

from coatcheck.masking.placeholders import Placeholder, label_for
from coatcheck.masking.vault_access import ChangedCall
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Kind, Secret, Spelling
from coatcheck.model.sessions import named_session_id
from coatcheck.project.texts import Texts
from coatcheck.project.workspace import open_workspace
from tests.support.secrets import random_text

ARGUMENT = random_text("argument", 16)


def spelling(value, label, rule):
    return Spelling(value, Secret(value, label, Kind.SECRET, rule))


@pytest.mark.parametrize(
    ("label", "password", "is_mended"),
    [("Winter2026Secret", "", True), ("walrusSecretFennel", "walrusSecretFennel", True), ("client_secret", "", False)],
)
def test_a_label_is_mended_and_its_old_placeholder_still_restores(tmp_path, private_home, label, password, is_mended):
    with open_workspace(tmp_path, pytest.fail, watch=False) as workspace:
        vault, scope = workspace.protection.vault, named_session_id(workspace.project, "")
        guess = spelling(ARGUMENT, label, "context-argument")
        vault.learn("", [spelling(password, "DB_PASSWORD", "env-file")] if password else [])
        vault.learn(scope, [guess])
        [issued] = vault.issue(
            scope, [Placeholder(vault.digest("placeholder", ARGUMENT)[:12], label_for(guess), guess)]
        )
        old = f"MASKED_{issued.label}_{issued.id}"
        vault.remember_calls([ChangedCall("match", ToolCall("c1", "bash", {"command": f"login {old}"}))])
    with closing(sqlite3.connect(private_home / "state/vault/vault.db", isolation_level=None)) as raw:
        raw.execute("INSERT INTO meta VALUES ('labels unchecked', 1)")

    new = f"MASKED_SECRET_{issued.id}" if is_mended else old
    with open_workspace(tmp_path, pytest.fail, watch=False) as workspace:
        texts, vault = Texts(workspace), workspace.protection.vault
        assert (texts.mask([ARGUMENT]), texts.restore(f"{old} {new}")) == ([new], f"{ARGUMENT} {ARGUMENT}")
        assert vault.recall_calls([("c1", "match")])[0].original.arguments == {"command": f"login {new}"}
        assert vault.relabelled() == [(issued.id, issued.label, "SECRET")] * is_mended
        assert (label in {each.spelling.secret.label for each in vault.every_spelling()}) != is_mended
        assert workspace.check_vault() == []
