import os

import pytest

from coatcheck.history.native.importing import Import
from coatcheck.model.sessions import native_session_id
from tests.agents.transcripts.writers import SESSION, write
from tests.history.recorded import Recorded


class Importing(Recorded):
    """With one transcript of Claude Code's, in a folder that only this test's settings lead to."""

    session = native_session_id("claude", SESSION)

    def write(self, rows, folder=None, name=SESSION):
        place = {"cwd": str(folder or self.folder)}
        self.file = write(self.agent_home / "projects" / "p" / f"{name}.jsonl", [row | place for row in rows])
        return self.file

    def run(self, *paths, on_progress=lambda *_: None, **options):
        return Import(self.archive, on_progress, **options).run(paths or [self.agent_home], None)

    def binding(self):
        binding = self.history.find(self.session).session.binding
        return binding.state, binding.revision


@pytest.fixture
def importing(tmp_path, monkeypatch, either_store):
    for name in [name for name in os.environ if name.startswith(("CODEX", "PI_", "GEMINI", "OPENCODE", "XDG"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    (tmp_path / "project").mkdir()
    importing = Importing(tmp_path / "project")
    importing.agent_home = tmp_path / "claude"
    yield importing
    importing.close()
