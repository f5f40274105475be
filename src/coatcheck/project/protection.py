"""One project's masking: its part of the vault, joined with the sources of its secrets."""

import threading
from collections.abc import Callable, Collection, Mapping

from coatcheck.config import LoadedSettings
from coatcheck.detect.detector import Detector
from coatcheck.detect.ner import NameFinder
from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.masker import Masker, Use
from coatcheck.masking.placeholders import Placeholder
from coatcheck.masking.vault_access import PROJECT, stored_scope
from coatcheck.model.findings import Spelling
from coatcheck.model.sessions import Project
from coatcheck.model.text import splice
from coatcheck.project.former_labels import FormerLabels
from coatcheck.project.media.files import MediaFiles
from coatcheck.project.permits import Permits
from coatcheck.project.sources import Sources
from coatcheck.project.surroundings import ProjectSurroundings
from coatcheck.vault.contents import Contents
from coatcheck.vault.destinations import StoredMentions
from coatcheck.vault.project_vault import ProjectVault

OWN_TOKEN = "own-token"
"""The rule of coatcheck's own key and tokens."""


class Protection:
    """All that masks and reveals for one project. Its sessions and threads share it."""

    def __init__(
        self,
        project: Project,
        loaded: LoadedSettings,
        vault: ProjectVault,
        environment: Mapping[str, str],
        notify: Callable[[str], None],
        on_learned: Callable[[], None],
    ) -> None:
        settings = loaded.settings
        self.vault = vault
        self.notify, self.on_learned = notify, on_learned
        self.sent_texts: dict[tuple[str, str], dict[int, float]] = {}
        """For the latest sessions and their providers: when each text first went out, by its hash."""
        self.detector = Detector(settings)
        self.sources = Sources(project, loaded, vault, environment, self.detector, notify)
        self.knowledge = Knowledge(vault, settings, self.detector, self.sources.weak_values, on_learned)
        self.former_labels = FormerLabels(self.knowledge.grammar, vault.relabelled())
        self.media = MediaFiles(vault, self.knowledge, self.detector)
        self.permits = Permits(vault, settings)
        self.surroundings = ProjectSurroundings(
            project.root, self.sources, self.permits, StoredMentions(vault), self.masker
        )
        self._find_names = NameFinder(settings).find if settings.ner.enabled else None
        self._unstored: list[Spelling] = []
        self._unstored_values = frozenset[str]()
        self._lock = threading.Lock()
        self._unlearned: list[Spelling] = []

    def refresh(self) -> None:
        """Learn what the sources hold now. The first call waits for the search for secret files."""
        with self._lock:
            # Kept until the vault has them, so that a failed write is tried again.
            own, foreign = self.sources.changes()
            self._unlearned += own
            self._unstored += foreign
            if self._unlearned:
                self.knowledge.learn(self.knowledge.scope(PROJECT), self._unlearned)
                # `vault forget` must not unmask a value that still stands in a file.
                self.knowledge.pin(self._unlearned)
                self._unlearned = []
            if unstored := list(self._unstored):
                self.knowledge.pin(unstored)
                self._unstored_values |= {each.secret.value for each in unstored if each.secret.rule != OWN_TOKEN}
                del self._unstored[: len(unstored)]

    def unstored_values(self) -> frozenset[str]:
        """The user's secrets that are known without being learned, such as the environment's."""
        self.refresh()
        return self._unstored_values

    def add_unstored(self, spelling: Spelling) -> None:
        """It counts from the next request, so this does not wait for the vault or the search."""
        self._unstored.append(spelling)

    def masker(self, scope: str, use: Use = Use.REQUEST) -> Masker:
        self.refresh()
        return Masker(self.knowledge, scope, self._find_names, use)

    def forget_sessions(self, scopes: Collection[str]) -> None:
        """Removes from the vault the personal data and guesses that only these sessions held."""
        Contents(self.vault).forget_scopes([*scopes, *map(stored_scope, scopes)])

    def release_quiet_sessions(self, seconds: float) -> None:
        """Frees what is held for sessions that have had no request in that time. One that goes on reads it again."""
        self.knowledge.release_quiet_sessions(seconds)
        self.vault.database.free_cache()

    def located(self, masked: str) -> list[tuple[int, int, Placeholder]]:
        """The placeholders in a text that the vault knows, whichever session they belong to."""
        matches = list(self.knowledge.grammar.exact.finditer(masked))
        known = self.knowledge.with_ids({match["id"] for match in matches}) if matches else {}
        return [(match.start(), match.end(), known[match["id"]]) for match in matches if match["id"] in known]

    def reveal(self, masked: str) -> str:
        return splice(masked, ((start, end, each.spelling.text) for start, end, each in self.located(masked)))
