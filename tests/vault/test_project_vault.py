import time

from coatcheck.masking.vault_access import ChangedCall
from coatcheck.model.exchange import ToolCall
from coatcheck.vault.database import Database
from coatcheck.vault.project_vault import ProjectVault


def test_old_calls_and_links_are_dropped(monkeypatch):
    vault, start = ProjectVault(Database.in_memory(None), "project"), time.time()
    for name, days in {"old": 0, "recent": 60, "the day before": 99, "new": 100}.items():
        monkeypatch.setattr(time, "time", lambda days=days: start + days * 86400)
        vault.remember_calls([ChangedCall("content", ToolCall(name, "bash", {}))])
        vault.link(name, "session")

    names = ["old", "recent", "new"]
    assert vault.remembered(names) == set(vault.links(names)) == {"recent", "new"}
    vault.database.close()
