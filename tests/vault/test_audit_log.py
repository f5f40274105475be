from coatcheck.model.audit import Exposure, SessionUse
from coatcheck.vault import audit_log
from coatcheck.vault.audit_log import AuditLog, SecretName
from coatcheck.vault.database import Database
from coatcheck.vault.project_vault import ProjectVault


def test_the_log_is_bounded_and_keeps_open_exposures_longest(monkeypatch):
    monkeypatch.setattr(audit_log, "MOST_ROWS", 3)
    monkeypatch.setattr(audit_log, "MOST_USES_OF_A_SECRET", 2)
    log = AuditLog(ProjectVault(Database.in_memory("k" * 32), "project"))
    for number in range(5):
        log.add_exposures([(SecretName(str(number), "KEY", "SECRET"), Exposure(number, "session", "anthropic"))])
        log.mark(str(number), dealt_with=number > 0)
        use = SessionUse(number, "session", "bash", f"host{number}", "host", "restored")
        log.add_uses([(SecretName("0", "KEY", "SECRET"), use)])

    assert [name.id for name, _ in log.exposures()] == ["4", "3", "0"]
    assert [use.destination for _, use in log.uses()] == ["host4", "host3"]
