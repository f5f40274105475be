"""Masking and restoring in this process, on a vault in memory."""

from coatcheck.detect.detector import Detector
from coatcheck.detect.known.weak import WeakValues
from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.masker import Masker, Mode, Passage
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.model.findings import Secret, Spelling
from coatcheck.model.settings import Settings
from coatcheck.vault.database import Database
from coatcheck.vault.project_vault import ProjectVault
from coatcheck.wire.api import Restorer


class Session:
    def __init__(self, known=(), find_names=None, **settings):
        settings = Settings(**settings)
        vault = ProjectVault(Database.in_memory("k" * 32), "project")
        self.knowledge = Knowledge(vault, settings, Detector(settings), WeakValues(), lambda: None)
        self.knowledge.pin([Spelling(value, Secret(value, "PASSWORD", "SECRET", "listed")) for value in known])
        self.masker = Masker(self.knowledge, "session", find_names)

    def mask(self, text, mode=Mode.INPUT):
        return self.masker.mask([Passage(text, mode)]).changed.get(0, text)

    def restore(self, text):
        return self.restorer().text.restore(text)

    def restorer(self):
        scope = self.masker.session
        return Restorer(TextRestorer(scope.issued, False), CallRestorer(self.knowledge, scope, lambda _: None))
