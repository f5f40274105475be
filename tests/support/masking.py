"""Masking and restoring in this process, on a vault in memory."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from coatcheck.config import LoadedSettings
from coatcheck.detect.detector import Detector
from coatcheck.detect.known.weak import WeakValues
from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.destinations.conversation import Conversation
from coatcheck.masking.destinations.judge import DestinationJudge
from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.masker import Masker, Mode, Passage
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.model.findings import Secret, Spelling
from coatcheck.model.sessions import Project
from coatcheck.model.settings import Settings
from coatcheck.project.protection import Protection
from coatcheck.vault.database import Database
from coatcheck.vault.project_vault import ProjectVault
from coatcheck.wire.api import Restorer


@cache
def _empty_project():
    folder = TemporaryDirectory()
    project, vault = Project(Path(folder.name), Path(folder.name)), ProjectVault(Database.in_memory("k" * 32), "empty")
    return folder, Protection(project, LoadedSettings(Settings()), vault, {}, lambda _: None, lambda: None)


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
        scope, surroundings = self.masker.session, _empty_project()[1].surroundings
        judge = DestinationJudge(
            self.knowledge, scope, surroundings, Conversation("session", surroundings.mentions, tuple)
        )
        return Restorer(TextRestorer(scope.issued, False), CallRestorer(self.knowledge, scope, judge, lambda _: None))
