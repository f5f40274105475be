import time

from coatcheck.masking.ledger import ChangedCall
from coatcheck.model.exchange import ToolCall
from coatcheck.vault.database import Database
from coatcheck.vault.ledger import ProjectLedger


def test_old_calls_and_links_are_dropped(monkeypatch):
    ledger, start = ProjectLedger(Database.in_memory(None), "project"), time.time()
    for name, days in {"old": 0, "recent": 60, "new": 100}.items():
        monkeypatch.setattr(time, "time", lambda days=days: start + days * 86400)
        ledger.remember_calls([ChangedCall("content", ToolCall(name, "bash", {}))])
        ledger.link(name, "session")

    names = ["old", "recent", "new"]
    assert ledger.remembered(names) == set(ledger.links(names)) == {"recent", "new"}
    ledger.database.close()
