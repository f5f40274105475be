"""Mends the labels that format 1 may hold: those that context took from a password, as in `MASKED_WINTER2026SECRET_…`.

Such a secret is labelled with its kind instead. A placeholder keeps its id and remembers its former label, so that it
restores in either form. History reads `ProjectVault.relabelled` to mend the stored text.

The same pass takes the signatures of URLs, which format 1 made known to the whole project, out of that scope.
"""

import sqlite3
from dataclasses import replace

from coatcheck.detect.expiring import SIGNATURE_RULES
from coatcheck.detect.labels import CONTEXT_RULE, is_name, with_safe_labels
from coatcheck.masking.placeholders import label_for
from coatcheck.masking.vault_access import PROJECT
from coatcheck.model import jsonio
from coatcheck.model.findings import Spelling
from coatcheck.vault.database import Database
from coatcheck.vault.project_vault import ProjectVault

_IS_DUE = "FROM meta WHERE name = 'labels unchecked'"


def mend_labels(database: Database) -> None:
    """Does its work once, for every project, in one transaction."""
    with database.reading() as connection:
        if not connection.execute(f"SELECT 1 {_IS_DUE}").fetchone():
            return
    with database.writing() as connection:
        if connection.execute(f"DELETE {_IS_DUE}").rowcount:
            projects = connection.execute("SELECT project FROM facts UNION SELECT project FROM placeholders").fetchall()
            for (project_id,) in projects:
                _mend_project(connection, ProjectVault(database, project_id))
                _leave_signatures_to_sessions(connection, ProjectVault(database, project_id))


def relabelled_projects(database: Database) -> set[str]:
    """The ids of the projects in which a label was mended."""
    with database.reading() as connection:
        return {project_id for (project_id,) in connection.execute("SELECT DISTINCT project FROM relabelled")}


def _mend_project(connection: sqlite3.Connection, vault: ProjectVault) -> None:
    project = vault.project_id
    known, placeholders = vault.every_spelling(), vault.every_placeholder()
    safe = _safe_spellings([*(each.spelling for each in known), *(each.spelling for each in placeholders)])
    for row_id, _, spelling in known:
        if spelling in safe:
            row = (vault.seal_spelling(row_id, safe[spelling]), project, row_id)
            connection.execute("UPDATE facts SET sealed = ? WHERE project = ? AND id = ?", row)
    endings = {}
    for old in placeholders:
        if (mended := safe.get(old.spelling)) and (label := label_for(mended)) != old.label:
            new = replace(old, label=label, spelling=mended, former_label=old.label)
            row = (vault.seal_placeholder(new), project, old.id)
            connection.execute("UPDATE placeholders SET sealed = ? WHERE project = ? AND id = ?", row)
            row = (vault.seal(old.id, [old.label, label]), project, old.id)
            connection.execute("INSERT INTO relabelled (sealed, project, id) VALUES (?, ?, ?)", row)
            endings[f"_{old.label}_{old.id}"] = f"_{label}_{old.id}"
    if endings:
        _mend_calls(connection, vault, endings)
        vault.revise(connection)


def _leave_signatures_to_sessions(connection: sqlite3.Connection, vault: ProjectVault) -> None:
    """Their placeholders stay, so history reveals them, and a session that was issued one still masks it."""
    rows = [
        (vault.project_id, PROJECT, row_id)
        for row_id, scope, spelling in vault.every_spelling()
        if scope == PROJECT and spelling.secret.rule in SIGNATURE_RULES
    ]
    connection.executemany("DELETE FROM facts WHERE project = ? AND scope = ? AND id = ?", rows)


def _safe_spellings(spellings: list[Spelling]) -> dict[Spelling, Spelling]:
    """For each spelling whose label gives a secret away, the same with a safe one."""
    safe = {}
    for old, checked in zip(spellings, with_safe_labels(spellings, ()), strict=True):
        secret = old.secret
        if checked != old or (secret.rule.startswith(CONTEXT_RULE) and not is_name(secret.label)):
            safe[old] = replace(old, secret=replace(secret, label=secret.kind))
    return safe


def _mend_calls(connection: sqlite3.Connection, vault: ProjectVault, endings: dict[str, str]) -> None:
    """A resumed session sends these calls again as the model wrote them, labels included."""
    rows = connection.execute("SELECT rowid, match, sealed FROM calls WHERE project = ?", (vault.project_id,))
    for rowid, match, sealed in rows.fetchall():
        mended = text = jsonio.dumps_text(vault.unseal(match, sealed))
        for old, new in endings.items():
            mended = mended.replace(old, new)
        if mended != text:
            row = (vault.seal(match, jsonio.loads(mended)), rowid)
            connection.execute("UPDATE calls SET sealed = ? WHERE rowid = ?", row)
